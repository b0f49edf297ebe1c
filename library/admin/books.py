"""The admin's pages for books. Saves and deletions go through the journal, so they can be undone."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.safestring import SafeString

from library import text
from library.admin.book_list import SORT_BY_COLUMN, BookList, TagFilter, chosen_books
from library.books.bulk import BulkDeleteForm
from library.books.forms import GROUPS, BookForm
from library.books.readings import readings_lost
from library.errors import Stale
from library.fields.parsing import stars_text
from library.journal.reads import read
from library.models import Book
from library.operations.books import delete_books
from library.web import addresses
from library.web.access import account_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm

_once = acts_once(lambda request, change: reverse("admin:library_book_changelist"))


class _TickBox(forms.Widget):
    template_name = "books/admin_tick.html"


@admin.register(Book)
@method_decorator(_once, "changeform_view")
@method_decorator(_once, "delete_view")
@method_decorator(acts_once(lambda request, change: request.get_full_path()), "changelist_view")
class BookAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = BookForm
    fieldsets = [(heading or None, {"fields": tuple(names)}) for heading, names in GROUPS.items()]
    list_display = ["short_title", "author_names", "tag_names", "year", "your_rating", "added"]
    sortable_by = list(SORT_BY_COLUMN)
    list_filter = [TagFilter]
    list_per_page = 25
    show_facets = admin.ShowFacets.NEVER
    search_fields = ["title"]
    search_help_text = 'As on the main page: dune, tag:"science fiction", author:austen -tag:read'
    actions = ["retag_selected", "delete_selected"]

    class Media:
        css = {"all": ["booktags/css/tags.css"]}

    @admin.display(description="title", ordering="title_key")
    def short_title(self, book: Book) -> str:
        return text.shortened(book.title, 120)

    @admin.display(description="authors", ordering="author_key")
    def author_names(self, book: Book) -> str:
        return text.shortened(text.author_names(book.authors), 80)

    @admin.display(description="tags")
    def tag_names(self, book: Any) -> str:
        return " · ".join(book.tags)

    # BookList does the sorting, but Django wants a column before it offers any.
    @admin.display(description="your rating", ordering="revision")
    def your_rating(self, book: Book) -> str | None:
        return stars_text(book.rating) if book.rating else None

    def action_checkbox(self, obj: Book) -> SafeString:
        """A row's tick box. Django's own takes three templates, which over all rows is a quarter of the page's cost."""
        return _TickBox().render(ACTION_CHECKBOX_NAME, obj.pk, {"title": self.short_title(obj)})

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        lost = partial(readings_lost, [addresses.whole_number(object_id) or 0])  # Called only if the page is shown.
        return super().delete_view(request, object_id, {"lost": lost})

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Leads to the book's history. Django's own log knows only what was done in the admin's form."""
        return redirect(addresses.with_parameters(reverse("history"), book=object_id))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[BookList]:
        return BookList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Book], search_term: str
    ) -> tuple[QuerySet[Book], bool]:
        return queryset, False  # BookList searches.

    def save_model(self, request: HttpRequest, obj: Book, form: Any, change: bool) -> None:
        outcome = form.submit(account_of(request))
        obj.pk = outcome.result.pk
        confirm(request, outcome)

    def delete_model(self, request: HttpRequest, obj: Book) -> None:
        confirm(request, delete_books(account_of(request), [obj.pk]))

    def message_user(
        self, request: HttpRequest, message: Any, level: Any = messages.INFO, *args: Any, **kw: Any
    ) -> None:
        if level != messages.SUCCESS:  # Ours has been sent already, with its Undo button.
            super().message_user(request, message, level, *args, **kw)

    @admin.action(description="Add or remove tags of selected books", permissions=["change"])
    def retag_selected(self, request: HttpRequest, queryset: QuerySet[Book]) -> HttpResponse:
        selection = chosen_books(request)
        which = {"book": selection} if isinstance(selection, list) else {"q": str(selection)}
        return redirect(f"{reverse('bulk-edit')}?{urlencode({**which, 'next': request.get_full_path()}, doseq=True)}")

    @admin.action(description="Delete selected books", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Book]) -> HttpResponse | None:
        """Deletes the books as one change. Django's own action lists and logs each, which cannot work for 100,000."""
        form = BulkDeleteForm(chosen_books(request), request.POST)
        if form.was_previewed():
            try:
                confirm(request, form.submit(account_of(request)))
                return None
            except Stale as error:
                messages.error(request, str(error))
        books = read(form.books)
        context = {
            **self.admin_site.each_context(request),
            "title": f"Delete {text.counted(len(books), 'book')}?",
            "ticked": request.POST.getlist(ACTION_CHECKBOX_NAME),
            "shown": form.shown(books),
            "lost": readings_lost(form.selection),
        }
        return TemplateResponse(request, "admin/library/book/confirm_action.html", context)
