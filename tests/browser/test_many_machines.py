import subprocess
from contextlib import ExitStack

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.faults.traffic import Traffic, starting_books
from tests.support.installation import eventually
from tests.support.redis_server import RedisServer


@pytest.fixture
def certificate(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return key, certificate


@pytest.mark.skipif(not settings.POSTGRES, reason="Runs with TEST_DATABASE=postgresql")
def test_two_servers_on_postgresql_and_sentinel_survive_the_loss_of_the_primary(
    install, tmp_path, certificate, open_page
):
    single = install("single", DATABASE_URL="")
    single.add_books(starting_books())
    single.add_owner()
    token = single.run("create_token", "owner").strip()
    single.run("backup", tmp_path / "backup")

    with ExitStack() as stack:

        def start(name, *options, password="data secret"):
            return stack.enter_context(RedisServer(tmp_path / name, *options, password=password, tls=certificate))

        primary = start("primary", "--repl-diskless-sync-delay", "0")
        replica = start("replica", "--replicaof", "127.0.0.1", str(primary.port))
        eventually(lambda: replica.client.info()["master_link_status"] == "up")
        sentinels = []
        for number in range(3):
            (configuration := tmp_path / f"sentinel-{number}.conf").write_text(
                f"sentinel monitor books 127.0.0.1 {primary.port} 2\nsentinel auth-pass books 'data secret'\n"
                "sentinel down-after-milliseconds books 2000\nsentinel failover-timeout books 5000\n"
            )
            sentinels.append(start(f"sentinel-{number}", configuration, "--sentinel", password="watch secret"))
        for sentinel in sentinels:
            eventually(lambda s=sentinel: s.client.sentinel_master("books")["num-other-sentinels"] == 2)
        shared = {
            "DATABASE_URL": settings.POSTGRES.create_database(f"shared_{primary.port}"),
            "REDIS_URL": f"rediss://:data%20secret@books/0?ssl_ca_certs={certificate[1]}",
            "BOOKTAGS_SENTINELS": ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in sentinels),
            "BOOKTAGS_SENTINEL_PASSWORD": "watch secret",
            "BOOKTAGS_SECRET_KEY": "the same on both " * 4,
        }
        one, other = install("one", **shared), install("other", **shared)
        one.run("restore", tmp_path / "backup")
        assert other.books() == single.books()
        traffic = Traffic([one.serve(), other.serve()], token, seed=1)
        page = open_page(other)
        page.goto("/tags/?q=across")

        with traffic.running():
            traffic.wait_for_writes(50)
            replica.client.config_set("masterauth", "cut off")
            primary.client.client_kill_filter(_type="replica")
            traffic.wait_for_writes(30)
            revisions = [int(s.client.hget("booktags:index:state", "revision")) for s in (replica, primary)]
            assert revisions[0] < revisions[1]
            primary.kill()
            traffic.wait_for_writes(50, seconds=90)
        assert replica.client.info()["role"] == "master"
        traffic.audit(other)

        eventually(lambda: traffic.call("/api/books/retag", {"ids": [1], "add": ["across"]}, one.url)[0] == 200)
        expect(page.locator("h1")).to_have_text("1 tag")
        page.goto("/?q=tag:across")
        expect(page.locator(".books .title")).to_have_text(["Book 1"])

        page.goto(f"{one.url}/import/")
        page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"Title\nUbik\n"})
        expect(page.locator(".figures")).to_be_visible()
        one.stop()
        page.goto(page.url.replace(one.url, other.url))
        page.get_by_role("button", name="Import").click()
        expect(page.locator(".books .title")).to_have_text(["Ubik"])
        assert "secret" not in one.output.read_text() + other.output.read_text()
        other.stop()
