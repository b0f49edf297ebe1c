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
    alike = [each for each in Account.objects.order_by("id") if text.caseless(each.username) == text.caseless(name)]
    if not alike:
        raise InvalidInput(f"There is no account named {text.quoted(name)}.")
    return next((each for each in alike if each.username == name), alike[0])
