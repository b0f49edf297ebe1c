import os
import shutil
import subprocess
import sys

import pytest

from library.journal.reads import read
from library.models import Job
from library.proposals import store
from library.proposals.model import encoder
from library.proposals.model import views as model_status
from library.proposals.model.encoder import NETWORK, PINS, TOKENIZER
from tests.jobs.workers import run_all
from tests.support.catalogue import add
from tests.support.hub import serving
from tests.support.installation import ROOT, free_port
from tests.support.proposals import work_out


@pytest.fixture
def hub(model_folder, monkeypatch):
    with serving(model_folder) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture
def folder(tmp_path, settings):
    settings.MODEL_DIR = tmp_path / "model"
    return settings.MODEL_DIR


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def fetched_by(browser):
    browser.post("/model/fetch/")
    run_all()
    return browser.get("/model/").text


def test_an_administrator_is_told_what_is_contacted_and_fetches_with_one_click(owner, hub, folder):
    assert f"24 MB from 127.0.0.1:{hub.server_port}" in owner.get("/model/").text
    assert not hub.requests
    hub.open.clear()
    for _ in range(2):
        assert owner.post("/model/fetch/", {"next": "/tags/"}).url == "/tags/"
    assert Job.objects.count() == 1 and "Fetching the sentence model" in owner.get("/model/").text
    hub.open.set()
    run_all()
    assert files_in(folder) == set(PINS) and 'id="model-status"' not in owner.get("/model/").text


def test_an_editor_is_told_whom_to_ask(owner, editor, hub, folder):
    page = editor.get("/model/").text
    assert "Ask an administrator (administrator)" in page and "Fetch the model" not in page
    assert editor.post("/model/fetch/").status_code == 403 and not run_all()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda hub: hub.files.update({TOKENIZER: b"{}"}), "does not have the expected hash"),
        (lambda hub: setattr(hub, "cuts_off", True), "broke off"),
        (lambda hub: setattr(hub, "status", 403), "answered with error 403"),
    ],
)
def test_a_failed_fetch_installs_nothing_and_can_be_tried_again(owner, hub, folder, fault, message):
    sound = {"files": dict(hub.files), "cuts_off": False, "status": 200}
    fault(hub)
    page = fetched_by(owner)
    assert message in page and "Try again" in page and not files_in(folder)
    vars(hub).update(sound)
    assert 'id="model-status"' not in fetched_by(owner)


def test_a_hub_that_cannot_be_reached_is_named(owner, hub, folder, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{(port := free_port())}")
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    assert f"127.0.0.1:{port} could not be reached" in fetched_by(owner)


@pytest.mark.parametrize("obstacle", ["read-only", "a file"])
def test_a_folder_that_cannot_be_written_is_named_before_anything_is_fetched(owner, hub, folder, obstacle):
    if obstacle == "a file":
        folder.touch()
    else:
        folder.mkdir(0o500)
        if os.access(folder, os.W_OK):
            pytest.skip("root writes anywhere")
    assert f"cannot write in {folder}" in fetched_by(owner) and not hub.requests


@pytest.mark.parametrize(
    ("name", "content"), [(NETWORK, b"no model"), (NETWORK, b""), (TOKENIZER, b"{"), (NETWORK, None)]
)
def test_a_damaged_folder_is_explained_harms_nothing_and_is_mended(owner, hub, folder, model_folder, name, content):
    shutil.copytree(model_folder, folder)
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    book = add("Dragons", subjects=["Fantasy fiction"])
    assert f"The sentence model in {folder} cannot be used" in owner.get("/model/").text
    work_out()
    assert read(store.proposed)["fantasy"].ids.tolist() == [book]
    assert "Reading your books" in fetched_by(owner)


def test_a_system_without_onnxruntime_is_not_offered_the_model(owner, folder, monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    assert model_status.current_status().step == "unsupported" and "Fetch the model" not in owner.get("/model/").text


def test_the_command_fetches_once_with_no_token_or_telemetry_and_reads_every_book(install, hub, tmp_path):
    home = tmp_path / "hugging-face"
    installation = install(HF_TOKEN="hf_secret", HF_HOME=str(home), HF_HUB_DISABLE_TELEMETRY="0")
    installation.add_books([{"title": "Emma"}, {"title": "Dune"}])
    assert "has read 2 books" in installation.run("prepare_proposals")
    assert {path.split("/", 5)[-1] for path, _ in hub.requests} == set(PINS) and not home.exists()
    assert not any("Authorization" in headers or "agent/" in headers["User-Agent"] for _, headers in hub.requests)

    hub.requests.clear()
    (installation.folder / "model" / NETWORK).write_bytes(b"someone's own")
    result = installation.attempt("prepare_proposals")
    assert (result.returncode, result.stderr.count("\n"), hub.requests) == (1, 1, [])
    assert "cannot be used" in result.stderr


def in_a_new_process(installation, script):
    environment = installation.environment | {"DJANGO_SETTINGS_MODULE": "booktags.settings"}
    script = f"import django, os, sys\ndjango.setup()\n{script}"
    result = subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_onnxruntime_is_told_not_to_report_before_it_is_imported(install, model_folder):
    script = """
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
        os._exit(0)
sys.addaudithook(note)
from library.proposals.model.encoder import sentence_model
sentence_model()
"""
    assert in_a_new_process(install(BOOKTAGS_MODEL_DIR=str(model_folder), ORT_DISABLE_TELEMETRY="0"), script) == "1"


def test_browsing_and_an_idle_worker_import_nothing_heavy(install, model_folder):
    script = """
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from booktags import private_redis
from library.jobs.worker import Worker
from library.proposals.model.embedding_job import EmbeddingTrigger
from library.journal.reads import read
from library.proposals import store
from library.proposals.model.views import current_status
call_command("migrate", verbosity=0)
with private_redis.running(settings.DATA_DIR):
    EmbeddingTrigger("one").check(), store.ProposalTrigger().check(), Worker("one", {}).run_next()
    read(store.proposed), read(lambda snapshot: store.candidates(snapshot, "zq")), store.ask_for(), current_status()
    print(Client(SERVER_NAME="localhost").get("/").status_code)
print(*{"onnxruntime", "tokenizers", "huggingface_hub", "scipy"} & sys.modules.keys())
"""
    assert in_a_new_process(install(BOOKTAGS_MODEL_DIR=str(model_folder), BOOKTAGS_PUBLIC="true"), script) == "200"
