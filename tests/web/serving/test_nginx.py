"""The block in docs/deploying.md, run by a real nginx."""

import os
import re
import shutil
import subprocess
from http.client import IncompleteRead
from types import SimpleNamespace

import pytest
from django.conf import settings

from tests.support.connections import get
from tests.support.installation import ROOT, eventually, free_port
from tests.web.serving.conftest import BOOKS
from tests.web.serving.test_long_addresses import check_the_longest_search

pytestmark = pytest.mark.skipif(not settings.POSTGRES, reason="Runs with TEST_DATABASE=postgresql")


@pytest.fixture
def proxy(server, tmp_path):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nginx, "Install nginx, or use ./run test"
    port = free_port()
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)[1]
    block = re.sub("# Your listen.*", f"listen 127.0.0.1:{port};", block).replace("http://127.0.0.1:8000", server.url)
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {block} }}")
    proxy = SimpleNamespace(url=f"http://127.0.0.1:{port}")
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf"]) as process:
        try:
            eventually(lambda: get(proxy, "/healthz").status == 200)
            yield proxy
        finally:
            process.terminate()


def test_a_failed_export_does_not_look_complete(proxy, server):
    eventually(lambda: get(proxy, "/export/?q=tag:old", server.session).read().count(b"\n") == BOOKS)
    with pytest.raises(IncompleteRead):
        get(proxy, "/export/?q=tag:old&fail", server.session).read()


def test_the_longest_search_gets_through(proxy, server):
    check_the_longest_search(proxy, "\U00020000", server.session)
