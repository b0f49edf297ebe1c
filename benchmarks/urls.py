from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.urls import include, path

urlpatterns = [
    path("", include("booktags.urls")),
    path("trivial/", login_required(lambda request: HttpResponse("ok"))),
]
