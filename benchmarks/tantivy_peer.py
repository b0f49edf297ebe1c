"""The same work in tantivy, an embedded search engine. Each step is written in two ways, and only the faster counts.

The index is one segment, which makes the top tags exact, with the books in title order and no scores or positions.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import tantivy
from tantivy import Occur

from benchmarks import timing
from benchmarks.dataset import Answer, Dataset
from library.query.tree import And, Not, Or, Query, Tag, Words


class TantivyPeer:
    def __init__(self, data: Dataset, folder: Path, rows: sqlite3.Connection) -> None:
        """`rows` is the SQLite peer's database, where reading a page's books can be faster than in tantivy's store."""
        self.names, self.rows = ["", *data.tag_ids], rows
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("tag", fast=True, tokenizer_name="raw", index_option="basic")
        builder.add_text_field("word", tokenizer_name="raw", index_option="basic")
        for name in ("tag_id", "id", "place"):
            builder.add_unsigned_field(name, fast=True)
        builder.add_bytes_field("row", stored=True)
        self.schema = builder.build()
        folder.mkdir()
        index, tags_of = tantivy.Index(self.schema, str(folder)), defaultdict(list)
        for book, tag in zip(data.tagged_books, data.tagged_tags, strict=True):
            tags_of[book].append(tag)
        with index.writer(heap_size=3_000_000_000, num_threads=1) as writer:
            for place, (book, *row, _, words) in enumerate(sorted(data.books, key=lambda book: (book[-2], book[0]))):
                tags = {"tag_id": tags_of[book], "tag": [self.names[tag] for tag in tags_of[book]]}
                fields = {"id": book, "place": place, "word": words.split(), "row": repr(row).encode(), **tags}
                writer.add_document(tantivy.Document.from_dict(fields, self.schema))
        index.reload()
        self.searcher = index.searcher()
        assert self.searcher.num_segments == 1

    def fastest(self, query: Query) -> Callable[[], Answer]:
        """The quickest way to answer the query, which is built beforehand."""
        built = self._built(query)
        briefly = partial(timing.median, seconds=0.05)
        page = min((partial(self._page, built, from_store) for from_store in (True, False)), key=briefly)
        top_tags = min((partial(self._top_tags, built, field) for field in ("tag", "tag_id")), key=briefly)
        return lambda: Answer(*page(), top_tags())

    def _page(self, query: tantivy.Query, from_store: bool) -> tuple[int, list[int]]:
        found: Any = self.searcher.search(query, 50, order_by_field="place", order=tantivy.Order.Asc)
        addresses = [address for _, address in found.hits]
        ids: Any = self.searcher.fast_field_values("id", addresses)
        if from_store:
            rows = [self.searcher.doc(address)["row"] for address in addresses]
        else:
            statement = f"SELECT id, title, authors, year, rating FROM book WHERE id IN ({','.join('?' * len(ids))})"
            rows = self.rows.execute(statement, ids).fetchall()
        assert len(rows) == len(ids)
        return found.count, ids

    def _top_tags(self, query: tantivy.Query, field: str) -> list[tuple[str, int]]:
        found = self.searcher.aggregate(query, {"top": {"terms": {"field": field, "size": 20, "segment_size": 20}}})
        top = ((bucket["key"], bucket["doc_count"]) for bucket in found["top"]["buckets"])
        return [(tag if field == "tag" else self.names[int(tag)], count) for tag, count in top]

    def _built(self, query: Query) -> tantivy.Query:
        match query:
            case Tag(name):
                return tantivy.Query.term_query(self.schema, "tag", name, "basic")
            case Words(word):
                return tantivy.Query.term_query(self.schema, "word", word, "basic")
            case Or(parts):
                return tantivy.Query.boolean_query([(Occur.Should, self._built(part)) for part in parts])
        assert isinstance(query, And)
        clauses = [(Occur.MustNot, part.part) if isinstance(part, Not) else (Occur.Must, part) for part in query.parts]
        return tantivy.Query.boolean_query([(occur, self._built(part)) for occur, part in clauses])
