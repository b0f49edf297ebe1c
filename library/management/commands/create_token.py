"""`manage.py create_token`: makes an API token."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library import text
from library.errors import NotFound
from library.models import Account
from library.web.tokens import create_token


class Command(BaseCommand):
    help = "Prints a new API token for an account."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        try:
            account = Account.objects.get_by_natural_key(username)
        except Account.DoesNotExist:
            raise NotFound(
                f"There is no account {text.quoted(username)}: make one with createsuperuser or in the admin."
            ) from None
        self.stdout.write(create_token(account, "Command line"))
