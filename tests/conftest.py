import gc
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jinja2
import pytest
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.management.commands import flush
from django.core.management.sql import sql_flush
from django.db import connections
from django.test import Client
from django.test.signals import template_rendered
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from booktags import private_redis
from library.index.connection import client
from library.models import Account, Catalogue, Role
from library.proposals import store
from library.proposals.model.encoder import PINS, REPOSITORY, REVISION, can_run_here
from library.search import word_index
from tests.support.installation import PASSWORD, Installation
from tests.support.proposals import work_out

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# Their installations convert or lock the database, which SQLite and PostgreSQL do differently.
FOLDERS_ABOUT_SQL = {"fields", "jobs", "upgrading"}


def pytest_configure(config):
    config.addinivalue_line("markers", "sql: could end differently on PostgreSQL, so CI runs it there too")


def pytest_xdist_auto_num_workers():
    return os.cpu_count() + 1  # One is usually waiting for a server.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_about_sql, items):
        item.add_marker("sql")
    # The slow ones go first, so that no process is left alone with them at the end.
    items.sort(key=lambda item: {"install", "open_page"}.isdisjoint(item.fixturenames))


def is_about_sql(test):
    """Whether it needs PostgreSQL or uses a database in this process. One seed of a random test will do."""
    if any("TEST_DATABASE" in mark.kwargs["reason"] for mark in test.iter_markers("skipif")):
        return True
    if hasattr(test, "callspec") and test.callspec.params.get("seed"):
        return False
    return "transactional_db" in test.fixturenames or test.path.parent.name in FOLDERS_ABOUT_SQL


def pytest_collection_finish():
    """Keeps the garbage collector from walking through every module and test again and again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_flush():
    """After emptying the tables, puts back only what Booktags needs. Django's permissions take longer than a test."""

    def refill(*_):
        ContentType.objects.clear_cache()
        Catalogue.objects.create(pk=1)
        if not word_index.is_current():
            word_index.repair()

    def delete_rows(style, database, reset_sequences, allow_cascade):
        """PostgreSQL's TRUNCATE makes new files for every table and index."""
        if reset_sequences:
            return sql_flush(style, database, reset_sequences, allow_cascade)
        return [f"DELETE FROM {table}" for table in database.introspection.django_table_names(only_existing=True)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flush, "emit_post_migrate_signal", refill)
        patch.setattr(flush, "sql_flush", delete_rows)
        yield


@pytest.fixture(scope="session", autouse=True)
def jinja_contexts():
    """Gives `response.context` for Jinja2's templates. Django's test client does so only for its own."""
    render = jinja2.Template.render

    def announcing(template, context):
        template_rendered.send(sender=template, template=template, context=context)
        return render(template, context)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Template, "render", announcing)
        yield


@pytest.fixture(scope="session")
def redis_server():
    with private_redis.running(settings.DATA_DIR):
        yield client()


@pytest.fixture
def catalogue(transactional_db, redis_server):
    """An empty catalogue in this process."""
    redis_server.flushall()


@pytest.fixture
def redis(catalogue, redis_server):
    return redis_server


@pytest.fixture
def sign_in(catalogue):
    def signed_in(role, name=None):
        browser = Client()
        browser.account = Account.objects.create_user(name or role.label.lower(), password=PASSWORD, role=role)
        browser.force_login(browser.account, "django.contrib.auth.backends.ModelBackend")
        return browser

    return signed_in


@pytest.fixture
def reader(sign_in):
    return sign_in(Role.READER)


@pytest.fixture
def editor(sign_in):
    return sign_in(Role.EDITOR)


@pytest.fixture
def owner(sign_in):
    return sign_in(Role.ADMINISTRATOR)


@pytest.fixture
def install(tmp_path):
    """Makes separate installations, driven from outside by their commands."""
    made = []

    def make(folder="data", **environment):
        made.append(Installation(tmp_path / folder, **environment))
        return made[-1]

    yield make
    for installation in made:
        installation.stop()


@pytest.fixture
def installation(install):
    return install()


@pytest.fixture
def in_another_thread():
    """Runs work on a database connection of its own, and waits for it."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda work: pool.submit(work).result()
        pool.submit(connections.close_all).result()


@pytest.fixture(scope="session")
def model_folder():
    """The real sentence model, which is fetched once into Hugging Face's cache."""
    from huggingface_hub import hf_hub_download

    if not can_run_here():
        pytest.skip("onnxruntime has no build for this system")
    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, token=False) for name in PINS]
    except OSError as error:
        pytest.skip(f"The sentence model cannot be fetched: {error}")
    return Path(paths[1]).parent


@pytest.fixture
def with_model(catalogue, model_folder, settings):
    settings.MODEL_DIR = model_folder


@pytest.fixture
def api_works_out_proposals(monkeypatch):
    """No job worker runs in this process, so the API would wait for it in vain."""
    monkeypatch.setattr(store, "wait_for", work_out)
