"""The admin's pages for accounts."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from library.accounts.operations import delete_accounts, save_account
from library.models import Account

admin.site.unregister(Group)


@admin.register(Account)
class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username", "email"]
    filter_horizontal = []
    fieldsets = [(None, {"fields": ["username", "password", "email", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "role", "password1", "password2"]})]

    # Administrators cannot demote or delete themselves, so there is always one left.
    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["role", "is_active"] if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def save_model(self, request: Any, obj: Account, form: Any, change: bool) -> None:
        save_account(obj)

    def delete_model(self, request: Any, obj: Account) -> None:
        delete_accounts([obj])

    def delete_queryset(self, request: Any, queryset: QuerySet[Account]) -> None:
        delete_accounts(queryset)
