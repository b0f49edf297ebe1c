"""The block that offers the sentence model, and shows how far it has read."""

from typing import Any

from django import template

from library.models import Account, Role
from library.proposals.model import fetching
from library.proposals.model.views import current_status
from library.web.access import account_of, allows

register = template.Library()
MOST_NAMED = 3


@register.inclusion_tag("model/status.html", takes_context=True)
def model_status(context: template.RequestContext) -> dict[str, Any]:
    """Holds a form, so it must stand outside any other. A page with it must not be cached."""
    account = account_of(context.request)
    if not allows(account, Role.EDITOR):
        return {}
    administrators = Account.objects.filter(is_active=True, role=Role.ADMINISTRATOR).order_by("id")
    return {
        "status": current_status(),
        "may_fetch": allows(account, Role.ADMINISTRATOR),
        "administrators": administrators.values_list("username", flat=True)[:MOST_NAMED],
        "hub": fetching.hub_name(),
        "megabytes": fetching.MEGABYTES,
        "here": context.request.get_full_path(),
    }
