from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse


class AdminSite(admin.AdminSite):
    site_header = site_title = "Booktags admin"
    index_title = "Books and accounts"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        if request.method == "POST" and not request.user.is_authenticated:
            raise PermissionDenied  # A redirect would lose what was typed.
        return super().has_permission(request)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("Only editors and administrators can use the admin.")
        return redirect_to_login(request.GET.get("next", "/admin/"))
