"""Settings with room for few silent clients, and where an export with `fail` in its address breaks halfway."""

from booktags import connections
from booktags.settings import *  # noqa: F403
from booktags.settings import MIDDLEWARE

connections.MOST_WAITING = 60
MIDDLEWARE = [*MIDDLEWARE, f"{__name__}.failing"]


def failing(get_response):
    def cut_short(parts):
        yield next(parts)
        raise OSError("The planted failure")

    def respond(request):
        response = get_response(request)
        if "fail" in request.GET:
            response.streaming_content = cut_short(response.streaming_content)
        return response

    return respond
