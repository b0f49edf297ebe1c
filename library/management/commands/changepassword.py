"""`manage.py changepassword`: sets an account's password."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.management.commands import changepassword

from library.models import Account


class Command(changepassword.Command):
    """Takes the name in any case, where Django's own command wants it exact."""

    def handle(self, *args: Any, **options: Any) -> Any:
        with suppress(Account.DoesNotExist):
            options["username"] = Account.objects.get_by_natural_key(options["username"]).username
        return super().handle(*args, **options)
