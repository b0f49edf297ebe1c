"""Booktags' own settings, plus a trivial signed-in view to compare cached pages with."""

from booktags.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.urls"
