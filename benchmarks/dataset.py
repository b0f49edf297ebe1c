"""A JSON Lines file as plain rows for the peers, and the ten queries to ask of it."""

import json
from array import array
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from library import text
from library.fields import filing
from library.importing.files.opening import lines
from library.query.tree import And, Not, Or, Query, Tag, Words
from library.text import tags


class Answer(NamedTuple):
    matches: int
    page: list[int]
    top_tags: list[tuple[str, int]]

    def agrees_with(self, other: "Answer") -> bool:
        """Tags that tie for the last place may differ."""
        counts, other_counts = ([count for _, count in answer.top_tags] for answer in (self, other))
        last = min(counts, default=0)
        above, other_above = ({(tag, n) for tag, n in answer.top_tags if n > last} for answer in (self, other))
        return (self.matches, self.page, counts, above) == (other.matches, other.page, other_counts, other_above)


@dataclass
class Dataset:
    books: list[tuple[int, str, str, int | None, float | None, bytes, str]] = field(default_factory=list)
    nesting: list[tuple[str, str]] = field(default_factory=list)  # child, parent
    tag_ids: dict[str, int] = field(default_factory=dict)
    tagged_books: "array[int]" = field(default_factory=lambda: array("i"))
    tagged_tags: "array[int]" = field(default_factory=lambda: array("i"))

    @classmethod
    def read(cls, path: Path) -> "Dataset":
        """Nests 100 middling tags under 10 large ones, and one of those under the largest."""
        data, held = cls(), []
        for number, line in enumerate(lines(path, "utf-8"), 1):
            book = json.loads(line)
            title = text.one_line(book["title"])
            fields = (json.dumps(book.get("authors", [])), book.get("year"), book.get("rating"))
            title_key = text.sort_key(filing.without_article(title, book.get("language") or ""))
            data.books.append((number, title, *fields, title_key, " ".join(text.words(title))))
            named = dict.fromkeys(map(tags.identity, book.get("tags", ())))
            identities = (tag for tag in named if tag not in tags.STATUSES)
            held.append(array("i", (data.tag_ids.setdefault(tag, len(data.tag_ids) + 1) for tag in identities)))

        ranked = [tag for tag, _ in Counter(chain(*held)).most_common(300)]
        parents = {child: ranked[10 + n % 10] for n, child in enumerate(ranked[200:])} | {ranked[19]: ranked[0]}
        names = ["", *data.tag_ids]
        data.nesting = [(names[child], names[parent]) for child, parent in parents.items()]
        # The peers get each book's ancestors as rows of their own, which is the fastest way for them.
        for number, own in enumerate(held, 1):
            above = [parents[tag] for tag in own if tag in parents]
            every = dict.fromkeys([*own, *above, *(parents[tag] for tag in above if tag in parents)])
            data.tagged_books.extend([number] * len(every))
            data.tagged_tags.extend(every)
        return data

    def shapes(self) -> dict[str, Query]:
        names = list(self.tag_ids)
        counts = Counter({names[tag - 1]: count for tag, count in Counter(self.tagged_tags).items()})
        first, second, third = (Tag(name) for name, _ in counts.most_common(3))
        medium, other_medium, rare = (Tag(self._nearest(counts, share)) for share in (0.008, 0.025, 0.0001))
        word = self._nearest(Counter(word for book in self.books for word in set(book[-1].split())), 0.01)
        return {
            "one large tag": first,
            "large OR large": Or((first, second)),
            "large AND large": And((first, second)),
            "three large, AND": And((first, second, third)),
            "large AND medium": And((first, other_medium)),
            "one medium tag": medium,
            "large NOT large": And((first, Not(second))),
            "one rare tag": rare,
            "nested": And((Or((first, second)), Or((medium, other_medium)), Not(third))),
            "text AND large": And((Words(word, "title"), first)),
        }

    def _nearest(self, counts: Counter[str], share: float) -> str:
        return min(counts, key=lambda name: (abs(counts[name] - share * len(self.books)), name))
