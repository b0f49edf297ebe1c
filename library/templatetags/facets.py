"""The rows of the sidebar. A page has about fifty, so no template loops over them."""

from html import escape

from django import template
from django.utils.safestring import SafeString

from library.browsing.sidebar import Facet
from library.templatetags.readings import LABELS

register = template.Library()


@register.filter
def facet_rows(facets: list[Facet], prefix: str = "") -> SafeString:
    return SafeString("".join(_row(facet, escape(prefix + facet.name)) for facet in facets))


@register.filter
def status_rows(facets: list[Facet]) -> SafeString:
    return SafeString("".join(_row(facet, LABELS[facet.name]) for facet in facets))


def _row(facet: Facet, label: str) -> str:
    current = ' aria-current="true"' if facet.is_current else ""
    exclude = facet.exclude_url and (
        f'<a class="exclude" href="{escape(facet.exclude_url)}" aria-label="Exclude {label}" title="Exclude">−</a>'
    )
    return (
        f'<li><a class="include"{current} href="{escape(facet.url)}"><span>{label}</span> '
        f'<span class="count">{facet.books:,}</span></a>{exclude}</li>'
    )
