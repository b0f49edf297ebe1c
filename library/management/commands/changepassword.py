from contextlib import suppress
from typing import Any

from django.contrib.auth.management.commands import changepassword

from library.models import Account


class Command(changepassword.Command):
    """Django's own command, which takes a name only in its exact case."""

    def handle(self, *args: Any, **options: Any) -> Any:
        with suppress(Account.DoesNotExist):
            options["username"] = Account.objects.get_by_natural_key(options["username"]).username
        return super().handle(*args, **options)
