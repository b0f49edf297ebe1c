"""The site of Django's admin, with the installation's name and our own sign-in page."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from library.journal import head
from library.web.redirects import redirect_to_sign_in


class AdminSite(admin.AdminSite):
    index_title = "Books and accounts"
    enable_nav_sidebar = False

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | dict.fromkeys(
            ("site_header", "site_title"), f"{head.latest().name} admin"
        )

    def has_permission(self, request: HttpRequest) -> bool:
        if request.method == "POST" and not request.user.is_authenticated:
            raise PermissionDenied  # A redirect would lose what was typed.
        return super().has_permission(request)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Leads to the one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("Only editors and administrators can use the admin.")
        return redirect_to_sign_in(request.GET.get("next", reverse("admin:index")))
