"""The JSON API: joins each feature's routes, and gives every error the same shape."""

import json
from typing import Any

from csp.decorators import csp_update
from django.conf import settings
from django.core.exceptions import PermissionDenied, TooManyFieldsSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser

from library import text
from library.books import api as books
from library.errors import BooktagsError
from library.history import api as history
from library.proposals import api as proposals
from library.query.parser import QueryError
from library.text import json_text
from library.tidying import api as tidying
from library.tidying.rules import api as rules
from library.web.error_pages import SECONDS_BETWEEN_TRIES, as_plain_error, status_of


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json_text.parse(request.body.decode(json.detect_encoding(request.body), "surrogatepass"))


class _Reference(Swagger):
    # Ninja takes this template when it is not an installed app, and the usual one would load from a CDN.
    template_cdn = str(settings.NINJA_DIR / "templates" / Swagger.template)


api = NinjaAPI(
    title="Booktags",
    version="1",
    description="Make a token on your account page, and send it as `Authorization: Bearer TOKEN`.",
    parser=_Parser(),
    docs=_Reference(settings={"validatorUrl": None}),
    # Swagger UI draws its icons from data: URLs.
    docs_decorator=csp_update({"img-src": ["'self'", "data:"]}),
)
for module in (books, tidying, proposals, rules, history):
    api.add_router("", module.router)


def _error_response(request: HttpRequest, raised: Any) -> HttpResponse:
    error = as_plain_error(raised)
    body: dict[str, object]
    match error:
        case ValidationError(errors=[first, *_]):
            place = [text.shortened(str(part)) for part in first["loc"][2 if first["loc"][0] == "body" else 1 :]]
            status, body = 400, {"error": first["msg"].removeprefix("Value error, "), "field": ".".join(place) or None}
        case AuthenticationError():
            status, body = 401, {"error": "Send a valid token in the header Authorization: Bearer TOKEN."}
        case HttpError():
            status = error.status_code
            body = {"error": f"The body must be JSON, of at most 20 MB and {json_text.MOST_VALUES:,} values."}
        case TooManyFieldsSent():
            status, body = 400, {"error": f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} parameters."}
        case _:
            status = status_of(error)
            body = {"error": str(error), "field": getattr(error, "field", None)}
            if isinstance(error, QueryError):
                body |= {"field": "q", "position": error.position}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(SECONDS_BETWEEN_TRIES)}}.get(status)
    return JsonResponse(body, status=status, headers=headers)


for kind in (BooktagsError, PermissionDenied, ValidationError, HttpError, TooManyFieldsSent, OperationalError):
    api.add_exception_handler(kind, _error_response)
