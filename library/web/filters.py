"""Template filters for numbers, dates, field values and query strings."""

from datetime import date, datetime

from django.template import Context as DjangoContext
from django.template import defaultfilters, defaulttags
from django.utils.timezone import localtime
from jinja2 import pass_context
from jinja2.runtime import Context

from library import text
from library.fields.parsing import plain_text


def thousands(number: int) -> str:
    return f"{number:,}"


def compact(number: int) -> str:
    """The number in at most four characters, for a narrow column."""
    if number < 1000:
        return str(number)
    scaled, unit = (number / 1000, "k") if number < 999_500 else (number / 1e6, "M")
    return f"{scaled:.2g}{unit}" if scaled < 10 else f"{scaled:.0f}{unit}"


def number_text(number: float) -> str:
    """Writes 4.0 as 4, and 4.5 as it is."""
    return f"{number:g}"


def local_date(moment: date, layout: str) -> str:
    """Django's `date` filter. Outside Django's templates it would not move a time into the local zone."""
    return defaultfilters.date(localtime(moment) if isinstance(moment, datetime) else moment, layout)


def field_text(value: object) -> str:
    return text.shortened("" if value is None else plain_text(value), 300) or "(empty)"


@pass_context
def querystring(context: Context, **changes: object) -> str:
    """This page's query string with some parameters changed. None takes one out."""
    return defaulttags.querystring(DjangoContext(), context["request"].GET, **changes)
