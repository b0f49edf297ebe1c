from django import template
from django.conf import settings

register = template.Library()


@register.filter
def may_look_up(user: object) -> bool:
    return bool(settings.OPENLIBRARY_URL and getattr(user, "is_editor", False))
