"""The --account option of the commands that read or write someone's readings."""

from django.core.management.base import CommandParser

from library import text
from library.errors import InvalidInput
from library.models import Account


def add_account_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--account", metavar="NAME", help="whose statuses, ratings, reviews and days read; by default the owner's"
    )


def account_named(name: str | None) -> Account | None:
    """Finds the account, ignoring case. No name gives none, which stands for the owner."""
    if name is None:
        return None
    try:
        return Account.objects.get_by_natural_key(name.strip())
    except Account.DoesNotExist:
        raise InvalidInput(f"There is no account named {text.quoted(name)}.") from None
