"""Django's `url` and `static` tags, which remember an address that cannot change. A page has about 40."""

from django import template
from django.template import defaulttags
from django.template.base import Parser, Token
from django.templatetags.static import do_static

register = template.Library()


class RenderedOnce(template.Node):
    child_nodelists = ()

    def __init__(self, node: template.Node) -> None:
        self.node, self.text = node, ""

    def render(self, context: template.Context) -> str:
        self.text = self.text or self.node.render(context)
        return self.text


@register.tag
def url(parser: Parser, token: Token) -> template.Node:
    return _once_if_fixed(defaulttags.url(parser, token), token)


@register.tag
def static(parser: Parser, token: Token) -> template.Node:
    return _once_if_fixed(do_static(parser, token), token)


def _once_if_fixed(node: template.Node, token: Token) -> template.Node:
    """A tag is fixed if all that it has is one quoted name."""
    _, name, *others = token.split_contents()
    return RenderedOnce(node) if not others and name[0] == name[-1] == "'" and "|" not in name else node
