"""The forms that merge books, and that dismiss a pair."""

from typing import Any

from django import forms

from library.errors import InvalidInput
from library.forms.actions import ActionForm, Text, Texts
from library.journal.conditions import only_if
from library.journal.writing import Outcome
from library.models import Account
from library.operations.as_shown import same_in_all
from library.operations.merging_books import check_mergeable, keep_books_apart, merge_books
from library.web.paging import whole_number


def book_ids(typed: list[str]) -> list[int]:
    if None in map(whole_number, typed):
        raise InvalidInput("Those are not numbers of books.")
    books = list(dict.fromkeys(map(int, typed)))
    check_mergeable(len(books))
    return books


class MergeBooksForm(ActionForm):
    book = Texts()
    keep = forms.IntegerField(required=False)
    shown = Text()

    def act(self, account: Account | None, book: list[str], keep: int | None, shown: str) -> Outcome[Any]:
        books = book_ids(book)
        if keep is None or keep not in books:
            raise InvalidInput("Choose which of the books stays.")
        with only_if(same_in_all(books, shown)):
            return merge_books(account, keep, books)


class DismissBooksForm(ActionForm):
    book = Texts()

    def act(self, account: Account | None, book: list[str]) -> Outcome[Any]:
        if len(books := book_ids(book)) != 2:
            raise InvalidInput("Books are dismissed two at a time.")
        return keep_books_apart(account, *books)
