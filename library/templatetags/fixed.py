"""Parts of a page that are rendered once and remembered: fixed addresses, and blocks that depend on little."""

from collections.abc import Sequence

from django import template
from django.template import defaulttags
from django.template.base import FilterExpression, Parser, Token
from django.templatetags.static import do_static

register = template.Library()


class RenderedOnce(template.Node):
    child_nodelists = ()

    def __init__(self, part: template.Node | template.NodeList, depends_on: Sequence[FilterExpression] = ()) -> None:
        self.part, self.depends_on = part, depends_on
        self.texts: dict[tuple[object, ...], str] = {}

    def render(self, context: template.Context) -> str:
        key = tuple(each.resolve(context) for each in self.depends_on) if self.depends_on else ()
        if key not in self.texts:
            self.texts[key] = self.part.render(context)
        return self.texts[key]


@register.tag
def once(parser: Parser, token: Token) -> template.Node:
    """Renders a block once for each set of the given values. Name all that it reads, and nothing that people type."""
    block = parser.parse(["endonce"])
    parser.delete_first_token()
    return RenderedOnce(block, [parser.compile_filter(each) for each in token.split_contents()[1:]])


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
