import jinja2
import pytest
from django.conf import settings
from django.template import engines
from django.template.loader import get_template

from tests.support.catalogue import add


def test_every_template_compiles():
    for path in settings.TEMPLATES_DIR.rglob("*.html"):
        name = path.relative_to(settings.TEMPLATES_DIR).as_posix()
        assert get_template(name).backend.name == ("django" if name.startswith("admin/") else "jinja2")


def test_a_missing_name_may_be_asked_about_but_not_printed():
    assert engines["jinja2"].from_string("{% if refusal %}{{ refusal }}{% endif %}").render() == ""
    with pytest.raises(jinja2.UndefinedError):
        engines["jinja2"].from_string("{{ refusal }}").render()


def test_the_browser_restores_no_tick_in_the_list_of_tags(editor):
    add("Dune", "sf")
    assert 'name="tag" value="sf" autocomplete="off"' in editor.get("/tags/").text
