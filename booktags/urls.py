from django.contrib import admin
from django.urls import include, path

from library.api.site import api

urlpatterns = [
    path("", include("library.urls")),
    path("api/", api.urls),
    path("admin/", admin.site.urls),
]

handler400 = "library.views.problems.bad_request"
handler403 = "library.views.problems.forbidden"
handler500 = "library.views.problems.server_error"
handler404 = "library.views.problems.not_found"
