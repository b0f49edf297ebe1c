"""The Jinja2 environment of our pages, with every filter and function that a template may use.

Each is defined in the feature that it belongs to, and gives plain values: markup is written only in templates/, where
every value is escaped. templates/admin/ extends Django's admin, so it is in Django's own language.
"""

from collections.abc import MutableMapping
from functools import cache, lru_cache
from typing import Any

import jinja2
from django.conf import settings
from django.template import defaultfilters
from django.templatetags.static import static
from django.urls import reverse

from library import text
from library.accounts import single_sign_on
from library.books import book_page, jackets, readings
from library.browsing import rows, search_help, wording
from library.browsing.comparing import MOST_COMPARED
from library.calibre.addresses import address_in_calibre
from library.fields import isbns
from library.fields.parsing import year_text
from library.lookup.open_library.works import cover_number
from library.lookup.views import may_look_up, unfinished_look_ups
from library.text import tags
from library.web import addresses, filters, frame, paging
from library.web.access import is_in_background


class Missing(jinja2.StrictUndefined):
    """A name that the view left out. A template may ask `{% if refusal %}`, but any other use is an error."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Gives a plain dictionary. Every include and import copies it, which is slow with Jinja's own ChainMap."""
        return {**self.globals, **(d or {})}


@lru_cache(maxsize=1024)
def url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)


FILTERS: dict[str, Any] = {
    # Django's own
    "capfirst": defaultfilters.capfirst,
    "pluralize": defaultfilters.pluralize,
    "timesince": defaultfilters.timesince_filter,
    "truncatechars": defaultfilters.truncatechars,
    "urlencode": defaultfilters.urlencode,
    # Words and numbers
    "author_names": text.author_names,
    "compact": filters.compact,
    "counted": text.counted,
    "date": filters.local_date,
    "days_text": readings.days_text,
    "field_text": filters.field_text,
    "in_words": wording.in_words,
    "number_text": filters.number_text,
    "shortened": text.shortened,
    "thousands": filters.thousands,
    "year_text": year_text,
    # Addresses
    "author_url": addresses.author,
    "book_url": addresses.book,
    "nearby_pages": paging.nearby_pages,
    "page_url": paging.page_address,
    "proposals_url": addresses.proposals,
    "search_url": addresses.browse,
    "series_url": addresses.series,
    "sign_in_url": frame.sign_in_address,
    "tag_page_url": addresses.tag_page,
    "tag_url": addresses.tag,
    # Books and their lists
    "facts": book_page.facts,
    "is_an_isbn": isbns.is_valid,
    "lettering": jackets.lettering,
    "long_texts": book_page.long_texts,
    "open_library_number": cover_number,
    "order_of": rows.order_of,
    "sort_after": rows.sort_after,
    "split_at_fold": rows.split_at_fold,
    "without_series": rows.without_series,
}
GLOBALS: dict[str, Any] = {
    "MOST_COMPARED": MOST_COMPARED,
    "STATUS_LABELS": tags.STATUS_LABELS,
    "address_in_calibre": address_in_calibre,
    "cached_row": rows.cached_row,
    "exactly_url": addresses.exactly,
    "frame_of": frame.frame_of,
    "has_single_sign_on": single_sign_on.is_on,
    "is_in_background": is_in_background,
    "may_look_up": may_look_up,
    "other_range_terms": search_help.other_range_terms,
    "other_text_terms": search_help.other_text_terms,
    "querystring": filters.querystring,
    "readings_lost": readings.readings_lost,
    "shelf_url": addresses.shelf,
    "static": cache(static),
    "terms_other_than_tag": search_help.terms_other_than_tag,
    "unfinished_look_ups": unfinished_look_ups,
    "url": url,
    "with_parameters": addresses.with_parameters,
}


def environment(**options: Any) -> jinja2.Environment:
    """Makes the environment for Django's Jinja2 backend, whose options turn escaping on."""
    folders = [folder for folder in settings.TEMPLATES_DIR.iterdir() if folder.name != "admin"]
    loader = jinja2.PrefixLoader({folder.name: jinja2.FileSystemLoader(folder) for folder in folders})
    options.update(loader=loader, undefined=Missing)
    made = Environment(**options)
    made.filters.update(FILTERS)
    made.globals.update(GLOBALS)
    return made
