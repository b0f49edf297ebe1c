"""The accounts that a query names, as in `@ann:to-read`."""

from collections.abc import Collection

from library import sql, text
from library.journal.reading import acting_now, read
from library.journal.vocabulary import vocabulary_at
from library.models.accounts import folded_name
from library.query.parser import QueryError, parse
from library.query.tree import Query, accounts_in


def readers_named(names: Collection[str]) -> dict[str, str]:
    """The reader of each name that an account has, in any case. Between "Ann" and "ann", the exact name decides."""
    exact = dict(sql.rows("SELECT username, reader FROM library_account ORDER BY id DESC") if names else ())
    caseless = {folded_name(name): reader for name, reader in exact.items()}
    return {name: reader for name in names if (reader := exact.get(name) or caseless.get(folded_name(name)))}


def check_names(typed: str, query: Query) -> None:
    """Refuses a name that no account has. The public is not told, and a shelf that outlived its account still opens."""
    names = accounts_in(query)
    if not names or not acting_now():
        return
    known = readers_named(names)
    if unknown := [name for name in names if name not in known]:
        shelves = read(vocabulary_at).shelves.values()
        on_shelves = {name for shelf in shelves for name in accounts_in(parse(shelf.target))}
        for name in unknown:
            if name not in on_shelves:
                raise QueryError(
                    f"There is no account named {text.quoted(name)}", typed.find(f"@{name}:"), len(name) + 1
                )
