from django.contrib import admin
from django.urls import include, path

from library.api import api

admin.autodiscover()

urlpatterns = [
    path("", include("library.urls")),
    path("api/", api.urls),
    path("admin/", admin.site.urls),
]

handler400 = "library.web.error_pages.bad_request"
handler403 = "library.web.error_pages.forbidden"
handler500 = "library.web.error_pages.server_error"
handler404 = "library.web.error_pages.not_found"
