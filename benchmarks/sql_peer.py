"""The same work in well-indexed SQL. Each step is written in several ways, and only the fastest counts."""

import sqlite3
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from benchmarks import timing
from benchmarks.dataset import Answer, Dataset
from library.query.tree import And, Not, Or, Query, Tag, Words

BOOK = "book (id integer PRIMARY KEY, title text, authors text, year integer, rating real, title_key bytea, words text)"
TAG = "tag (id integer PRIMARY KEY, name text)"
INDEXES = (
    "CREATE INDEX tags_of_book ON tagging (book, tag)",
    "CREATE INDEX book_by_title ON book (title_key, id)",
)
POSTGRES_SETTINGS = (
    *("shared_buffers=2GB", "work_mem=256MB", "maintenance_work_mem=1GB", "random_page_cost=1.1"),
    *("jit=off", "fsync=off", "wal_level=minimal", "max_wal_senders=0", "max_wal_size=4GB"),
)


class Timed(NamedTuple):
    answer: Answer
    milliseconds: float
    facets_milliseconds: float


class SqlPeer:
    connection: Any
    with_word: str

    def __init__(self, data: Dataset) -> None:
        self.tag_ids = data.tag_ids
        self.sizes = Counter(data.tagged_tags)

    def time(self, query: Query) -> Timed:
        matches = list(dict.fromkeys([self._by_set_operations(query), self._from_smallest(query)]))
        listed = "SELECT id, title, authors, year, rating FROM book WHERE {} ORDER BY title_key, id LIMIT 50"
        top = """SELECT name, n FROM (SELECT tag, count(*) AS n FROM {} GROUP BY tag ORDER BY n DESC LIMIT 20) top
                 JOIN tag ON tag.id = top.tag ORDER BY n DESC"""
        count, count_time = self._fastest([f"SELECT count(*) FROM ({ids}) m" for ids in matches])
        conditions = [self._holds(query, "book.id"), *(f"id IN ({ids})" for ids in matches)]
        page, page_time = self._fastest([listed.format(condition) for condition in conditions])
        sources = [f"({ids}) m CROSS JOIN tagging WHERE tagging.book = m.book" for ids in matches]
        tags, tags_time = self._fastest([top.format(source) for source in sources])
        return Timed(Answer(count[0][0], [row[0] for row in page], tags), count_time + page_time + tags_time, tags_time)

    def _fastest(self, statements: list[str]) -> tuple[list[Any], float]:
        works = [partial(self._rows, statement) for statement in statements]
        rows = [work() for work in works]
        return rows[0], timing.median(min(works, key=timing.once), seconds=0.2)

    def _rows(self, statement: str) -> list[Any]:
        return list(self.connection.execute(statement).fetchall())

    def _by_set_operations(self, query: Query) -> str:
        if isinstance(query, Tag):
            return f"SELECT book FROM tagging WHERE tag = {self.tag_ids[query.name]}"
        if isinstance(query, Words):
            return self.with_word.format(query.text)
        assert isinstance(query, And | Or)
        statement = ""
        for part in query.parts:
            operator = "UNION" if isinstance(query, Or) else "EXCEPT" if isinstance(part, Not) else "INTERSECT"
            inner = self._by_set_operations(part.part if isinstance(part, Not) else part)
            inner = f"SELECT book FROM ({inner}) s" if isinstance(part, And | Or) else inner
            statement = f"{statement} {operator} {inner}" if statement else inner
        return statement

    def _from_smallest(self, query: Query) -> str:
        """Starts from the part with the fewest books, and probes the others."""
        if not isinstance(query, And):
            return self._by_set_operations(query)
        start, *others = sorted(query.parts, key=self._size)
        conditions = self._holds(And(tuple(others)), "start.book")
        return f"SELECT book FROM ({self._by_set_operations(start)}) start WHERE {conditions}"

    def _holds(self, query: Query, book: str) -> str:
        if isinstance(query, Tag):
            return f"EXISTS (SELECT 1 FROM tagging t WHERE t.tag = {self.tag_ids[query.name]} AND t.book = {book})"
        if isinstance(query, Not):
            return f"NOT {self._holds(query.part, book)}"
        if isinstance(query, And | Or):
            return f"({f' {type(query).__name__} '.join(self._holds(part, book) for part in query.parts)})"
        return f"{book} IN ({self._by_set_operations(query)})"

    def _size(self, query: Query) -> float:
        if isinstance(query, Tag):
            return self.sizes[self.tag_ids[query.name]]
        if isinstance(query, Or):
            return sum(map(self._size, query.parts))
        return 0 if isinstance(query, Words) else float("inf")


class SqlitePeer(SqlPeer):
    with_word = "SELECT rowid AS book FROM word WHERE word MATCH '\"{}\"'"

    def __init__(self, data: Dataset, path: Path) -> None:
        super().__init__(data)
        self.connection = db = sqlite3.connect(path)
        db.executescript(f"""
            PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000; PRAGMA temp_store = MEMORY;
            CREATE TABLE {BOOK}; CREATE TABLE {TAG};
            CREATE TABLE tagging (tag integer, book integer, PRIMARY KEY (tag, book)) WITHOUT ROWID;
            CREATE VIRTUAL TABLE word USING fts5(words, content=book, content_rowid=id, tokenize=ascii)""")
        db.executemany("INSERT INTO book VALUES (?, ?, ?, ?, ?, ?, ?)", data.books)
        db.executemany("INSERT INTO tag (name, id) VALUES (?, ?)", data.tag_ids.items())
        db.executemany("INSERT INTO tagging VALUES (?, ?)", zip(data.tagged_tags, data.tagged_books, strict=True))
        db.executescript(";".join([*INDEXES, "INSERT INTO word (word) VALUES ('rebuild')", "ANALYZE"]))


class PostgresPeer(SqlPeer):
    with_word = "SELECT id AS book FROM book WHERE string_to_array(words, ' ') @> ARRAY['{}']"

    def __init__(self, data: Dataset, url: str) -> None:
        super().__init__(data)
        self.connection = db = psycopg.connect(url, autocommit=True, prepare_threshold=0)
        for table, rows in (
            (BOOK, data.books),
            (TAG, ((number, name) for name, number in data.tag_ids.items())),
            ("tagging (tag integer, book integer)", zip(data.tagged_tags, data.tagged_books, strict=True)),
        ):
            db.execute(f"CREATE TABLE {table}")
            with db.cursor().copy(f"COPY {table.split()[0]} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        word_index = "CREATE INDEX ON book USING gin (string_to_array(words, ' '))"
        for statement in ("ALTER TABLE tagging ADD PRIMARY KEY (tag, book)", *INDEXES, word_index, "VACUUM ANALYZE"):
            db.execute(statement)
