"""The health check, /healthz."""

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from library.errors import DatabaseUnavailable, Unavailable
from library.journal.catch_up import catch_up


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Tells a probe how the app is. Any answer means alive; 200 means ready. `?alive` asks only the first."""
    if "alive" in request.GET:
        return JsonResponse({"alive": True})
    try:
        catch_up()
    except (Unavailable, OperationalError) as error:
        reason = str(error if isinstance(error, Unavailable) else DatabaseUnavailable())
        return JsonResponse({"alive": True, "ready": False, "reason": reason}, status=503)
    return JsonResponse({"alive": True, "ready": True})
