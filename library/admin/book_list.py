"""The admin's list of books, answered by the same search as the pages."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.contrib.admin.views.main import ORDER_VAR, SEARCH_VAR, ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from library import fields
from library.fields.field import Kind
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.models import Book
from library.models.books import ADDED_COLUMNS
from library.operations.books import Selection
from library.query import tree
from library.query.parser import QueryError
from library.search import ordering, results
from library.search.groups import private_tags_among
from library.search.matching import understand
from library.text.tags import TagCount, identity
from library.web.addresses import whole_number

SORT_BY_COLUMN = {
    "short_title": "title",
    "author_names": "author",
    "your_rating": "rating",
    **{field.name: term for term, field in fields.SORTED.items()},
}
_LONG_TEXT = [field.name for field in fields.FIELDS if field.kind is Kind.TEXT and not field.is_personal]


def searched_query(request: HttpRequest) -> tree.Query:
    """Joins the search box and the tag filter into one query."""
    tags = [tree.Tag(tag) for tag in request.GET.getlist(TagFilter.parameter_name) if identity(tag)]
    return tree.joined(tree.And, [understand(request.GET.get(SEARCH_VAR, "")), *tags])


def chosen_books(request: HttpRequest) -> Selection:
    """The books that an action is about: the ticked ones, or with "Select all" the whole search."""
    if ActionForm.base_fields["select_across"].to_python(request.POST.get("select_across")):
        return searched_query(request)
    return [whole_number(book) or 0 for book in request.POST.getlist(ACTION_CHECKBOX_NAME)]


class BookList(ChangeList):
    facets: list[TagCount]

    def get_results(self, request: HttpRequest) -> None:
        try:
            query = searched_query(request)
        except QueryError as error:
            messages.error(request, str(error))
            query = tree.Not(tree.EVERYTHING)
        self.page_num = min(max(self.page_num, 1), results.HIGHEST_ID)
        self.result_count = read(lambda snapshot: self._load_page(snapshot, query))
        self.paginator = Paginator(range(self.result_count), self.list_per_page)
        self.page_num = min(self.page_num, self.paginator.num_pages)
        self.multi_page = self.paginator.num_pages > 1
        self.show_admin_actions = True
        self.full_result_count = None
        self.show_full_result_count = self.can_show_all = self.show_all = False

    def _load_page(self, snapshot: Snapshot, query: tree.Query) -> int:
        offset = (self.page_num - 1) * self.list_per_page
        found = results.search(snapshot, query, self._sort(), offset, self.list_per_page)
        books = Book.objects.defer(*_LONG_TEXT, *ADDED_COLUMNS).in_bulk([book.id for book in found.books])
        for book_id, tags in snapshot.tags_on(books).items():
            books[book_id].tags = tags  # type: ignore[attr-defined]
        for row in found.books:
            books[row.id].rating = row.rating
        self.result_list = [books[book.id] for book in found.books]
        self.facets = found.facets + private_tags_among(snapshot, found.matches)[: results.FACETS]
        return found.count

    def _sort(self) -> str:
        if ORDER_VAR in self.params:
            for position, direction in self.get_ordering_field_columns().items():
                if position < len(self.list_display) and self.list_display[position] in SORT_BY_COLUMN:
                    return ("-" if direction == "desc" else "") + SORT_BY_COLUMN[str(self.list_display[position])]
        return ordering.DEFAULT_SORT


class TagFilter(admin.SimpleListFilter):
    """Narrows the books listed by one of their most common tags; the search box reaches any other."""

    title = "tag"
    parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Book]) -> QuerySet[Book]:
        return queryset

    def choices(self, changelist: Any) -> Iterator[Any]:
        chosen = {identity(tag): tag for tag in self.request.GET.getlist("tag") if identity(tag)}
        yield {
            "selected": not chosen,
            "query_string": changelist.get_query_string(remove=["tag"]),
            "display": "All",
        }
        for tag, count in changelist.facets:
            yield {
                "selected": identity(tag) in chosen,
                # The count is within the tags already chosen, so the link keeps them.
                "query_string": changelist.get_query_string({"tag": [*(chosen | {identity(tag): tag}).values()]}),
                "display": f"{tag} ({count:,})",
            }
