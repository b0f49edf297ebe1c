"""Settings with room for few silent clients, and exports that `fail` or are `endless` if their address says so."""

from itertools import repeat

from booktags.serving import connections
from booktags.settings import *  # noqa: F403
from booktags.settings import MIDDLEWARE

connections.MOST_WAITING = 60
MIDDLEWARE = [*MIDDLEWARE, f"{__name__}.spoil_exports"]


def spoil_exports(get_response):
    def cut_short(parts):
        yield next(parts)
        raise OSError("The planted failure")

    def respond(request):
        response = get_response(request)
        if "fail" in request.GET:
            response.streaming_content = cut_short(response.streaming_content)
        if "endless" in request.GET:
            response.streaming_content = repeat(next(response.streaming_content))
        return response

    return respond
