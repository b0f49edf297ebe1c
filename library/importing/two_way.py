"""What an import must know of a source that Booktags also sends tags to. `library.calibre` fills it in."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from library.text.tags import identity


class TwoWay(NamedTuple):
    is_sending: bool
    sent: Mapping[str, Collection[str]]  # by source id, the `sent_identity` of each tag that we have just changed there
    with_commas: Mapping[str, str]  # our tags that have a comma, by `sent_identity`

    def spelling(self, name: str) -> str:
        """Our name for a tag of the source's."""
        return self.with_commas.get(identity(name), name) if self.with_commas else name


ONE_WAY = TwoWay(is_sending=False, sent={}, with_commas={})


def sent_identity(name: str) -> str:
    """What a tag has in common with its copy in Calibre, which turns a comma into a semicolon."""
    return identity(name).replace(",", ";")
