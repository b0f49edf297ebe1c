from django import template
from django.conf import settings

from library.formats import isbns

register = template.Library()
register.filter("is_an_isbn", isbns.is_valid)


@register.filter
def may_look_up(user: object) -> bool:
    return bool(settings.OPENLIBRARY_URL and getattr(user, "is_editor", False))
