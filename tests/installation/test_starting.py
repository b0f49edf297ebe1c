"""What a command loads, which is nearly all the time that a short one takes."""

import re

import pytest
from django.core.management import call_command
from django.urls import get_resolver

ONLY_FOR_PAGES = {"booktags.urls", "library.urls", "library.api", "library.admin.books", "ninja.main", "jinja2"}
SELDOM_NEEDED = {"rich", "scipy", "onnxruntime", "rapidfuzz", "pydantic.fields", "django.test", "httpx", "jwt"}


@pytest.mark.parametrize("command", ["verify_index", "export_books"])
def test_a_short_command_loads_no_page_and_no_large_library_that_it_does_not_use(install, command):
    installation = install(PYTHONPROFILEIMPORTTIME="1")
    installation.add_books([{"title": "Dune"}])
    result = installation.attempt(command)
    loaded = set(re.findall(r"^import time:.*\| +(\S+)$", result.stderr, re.MULTILINE))
    assert result.returncode == 0
    assert "library.journal.catch_up" in loaded
    assert loaded & (ONLY_FOR_PAGES | SELDOM_NEEDED) == set()


def test_the_checks_that_commands_skip_find_nothing():
    assert get_resolver().url_patterns  # They bring in the admin's models, which are checked too.
    call_command("check", fail_level="WARNING")
