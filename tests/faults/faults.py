"""Each public method breaks one thing. Only processes of this installation are touched."""

import os
import resource
import signal
import sqlite3
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from tests.faults.interception import intercepting
from tests.faults.traffic import check
from tests.support.catalogue import json_lines
from tests.support.connections import head, signed_in, stalled
from tests.support.installation import eventually
from tests.support.uploading import finished, start_import

NEED_SQLITE = {"fill_the_disk", "put_back_an_older_database"}
IMPORTED_BOOKS = 2500
CONNECTIONS = 24  # more than both workers have threads


def children(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()]


def is_gunicorn(pid):
    return b"gunicorn" in Path(f"/proc/{pid}/cmdline").read_bytes()


def job_worker(installation):
    def find():
        pids = children(installation.server.pid)
        return next((pid for pid in pids if b"job_worker" in Path(f"/proc/{pid}/cmdline").read_bytes()), None)

    return eventually(find)


class Faults:
    def __init__(self, installation, port, traffic, choose):
        self.installation, self.port, self.traffic, self.choose = installation, port, traffic, choose
        self.snapshot = installation.folder / "redis.rdb"
        self.imports = self.generation = 0

    @classmethod
    def names(cls):
        return [name for name in vars(cls) if not name.startswith("_") and name != "names"]

    def kill_a_worker(self):
        os.kill(self.choose.choice(children(self._gunicorn())), signal.SIGKILL)

    def kill_serve_alone(self):
        self.installation.server.kill()
        self._serve_again()

    def kill_everything(self):
        redis = self.installation.redis_pid()
        self._kill_the_server()
        os.kill(redis, signal.SIGKILL)
        self._serve_again()

    def kill_redis(self):
        pid = self.installation.redis_pid()
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: (self.installation.folder / "redis.lock").read_text().strip() not in ("", str(pid)))

    def kill_a_worker_between_commit_and_lua(self):
        self._intercept(lambda pid, request, redis: os.kill(pid, signal.SIGKILL))

    def kill_redis_between_commit_and_lua(self):
        self._intercept(lambda *_: self.kill_redis())

    def lose_a_reply(self):
        self._intercept(lambda pid, request, redis: (redis.sendall(request), redis.recv(64)))

    def kill_during_an_import(self):
        self.imports += 1
        tag, path = f"import {self.imports}", self.installation.folder.with_name("import.jsonl")
        path.write_text(
            json_lines(*({"title": f"{tag} #{n}", "tags": [tag, "imported"]} for n in range(IMPORTED_BOOKS)))
        )
        importer = self.installation.start("import_books", path)
        eventually(lambda: self.installation.redis().exists(f"tag:{tag}"), 120)
        self.choose.choice([importer.kill, self.kill_redis])()
        importer.communicate()
        self.installation.run("import_books", path)
        books = self.installation.books(f'title:"{tag}"')
        check([book["tags"] for book in books] == [[tag, "imported"]] * IMPORTED_BOOKS, "The import is not whole")

    def kill_the_job_worker_during_a_browser_import(self):
        self.imports += 1
        tag = f"import {self.imports}"
        books = [{"title": f"{tag} #{n}", "tags": [tag]} for n in range(IMPORTED_BOOKS)]
        address = start_import(self.installation, self._session, json_lines(*books, books[0]))
        eventually(lambda: self.installation.redis().exists(f"tag:{tag}"), 120)
        os.kill(job_worker(self.installation), signal.SIGKILL)
        figures, change = finished(self.installation, self._session, address)
        check(figures == [IMPORTED_BOOKS, 0, 0, 1], f"The import's counts are wrong: {figures}")
        check(len(self.installation.books(f"change:{change}")) == IMPORTED_BOOKS, "The import is not one change")

    def kill_during_a_merge(self):
        self.generation += 1
        body = {"tags": ["generation 0"], "into": f"generation {self.generation}"}
        answers = []
        merging = threading.Thread(target=lambda: answers.append(self.traffic.call("/api/tags/merge", body)[0]))
        merging.start()
        time.sleep(self.choose.uniform(0.02, 0.2))
        self.choose.choice([self.kill_everything, self.kill_redis])()
        merging.join()
        if answers == [200]:
            check(body["into"] in self.installation.books('"Book 1"')[0]["tags"], "An acknowledged merge was lost")

    def kill_during_a_rebuild(self):
        redis = self.installation.redis()
        rebuilder = self.installation.start("rebuild_index")
        eventually(lambda: not redis.exists("book:1:tags") or rebuilder.poll() is not None, 120)
        self.choose.choice([rebuilder.kill, self.kill_redis])()
        rebuilder.communicate()

    def flush_all(self):
        self.installation.redis().flushall()

    def lose_one_key(self):
        """Takes the kind of key first, or it would nearly always be a book's set."""
        redis = self.installation.redis()
        pattern = self.choose.choice(["book:*", "tag:*", "booktags:index:*", "booktags:index:own[-:]*"])
        name = self.choose.choice(sorted(eventually(lambda: redis.keys(pattern))))
        redis.delete(name)
        self.traffic.wait_for_writes(20)
        # A loss is mended when the key is next needed, which the traffic alone may never bring about.
        self.installation.books()
        for account in self.traffic.accounts:
            eventually(lambda account=account: self.traffic.read_private_tags(account) == 200, 120)
        if name.startswith((b"tag:", b"booktags:index:inherited:")):
            tag = name.decode().rpartition(":")[2]
            script = (
                f"from library.journal.reads import read; read(lambda index: index.books_tagged_directly([{tag!r}]))"
            )
            self.installation.run("shell", "-c", script)

    def flush_scripts(self):
        self.installation.redis().script_flush()

    def restart_redis_from_an_older_snapshot(self):
        self.installation.redis().save()
        self.traffic.wait_for_writes(20)
        self.kill_redis()

    def restart_redis_from_a_corrupt_snapshot(self):
        self.installation.redis().save()
        content = bytearray(self.snapshot.read_bytes())
        content[len(content) // 2] ^= 0xFF
        self.snapshot.write_bytes(content)
        self.kill_redis()

    def restart_redis_from_a_foreign_snapshot(self):
        self.installation.redis().save()
        self.snapshot.write_bytes(b"REDIS0099" + self.snapshot.read_bytes()[9:])
        self.kill_redis()

    def pause_redis(self):
        pid = self.installation.redis_pid()
        os.kill(pid, signal.SIGSTOP)
        try:
            self._wait_for_refusals()
        finally:
            os.kill(pid, signal.SIGCONT)

    def run_redis_out_of_memory(self):
        redis = self.installation.redis()
        redis.config_set("maxmemory", 1)
        self._wait_for_refusals()
        redis.config_set("maxmemory", 0)

    def fill_the_disk(self):
        """A file size limit of 0 makes the workers' writes fail as on a full disk, and needs no root."""
        workers = children(self._gunicorn())
        for pid in workers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        self._wait_for_refusals()
        for pid in workers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    def put_back_an_older_database(self):
        """What came after the copy is rightly gone, and Redis, which is ahead, must forget it."""
        database, copy = self.installation.folder / "booktags.sqlite3", self.installation.folder / "copy.sqlite3"
        with self.traffic.paused(), closing(sqlite3.connect(database)) as old, closing(sqlite3.connect(copy)) as new:
            old.backup(new)
            remembered = dict(self.traffic.tagged), dict(self.traffic.changes)
        self.traffic.wait_for_writes(20)
        with self.traffic.paused():
            self.traffic.audit(self.installation)
            self._kill_the_server()
            for ending in ("-wal", "-shm"):
                Path(f"{database}{ending}").unlink(missing_ok=True)
            copy.replace(database)
            self.traffic.tagged, self.traffic.changes = remembered
            self._serve_again()

    def cut_off_posts(self):
        """What arrives is valid by itself, so only the missing rest says that it must not be saved."""
        body = b'{"title": "Cut off"}'
        for framing, sent in (({"Content-Length": 99}, body), ({"Transfer-Encoding": "chunked"}, b"14\r\n" + body)):
            with self._connections(head("POST", "/api/books", self._token() | framing) + sent):
                self.traffic.wait_for_writes(2)
        self.traffic.wait_for_writes(5)
        check(not self.installation.books('title:"Cut off"'), "Part of a request was saved")

    def stall_posts(self):
        self._hold(head("POST", "/accounts/login/", {"Content-Length": 99, "Cookie": f"csrftoken={'a' * 32}"}) + b"u")

    def stall_headers(self):
        self._hold(b"GET / HTTP/1.1\r\nHost: local")

    def leave_exports_unread(self):
        self._hold(head("GET", "/export/", self._session))

    def cancel_exports(self):
        with self._connections(head("GET", "/export/", self._session)) as connections:
            check(b"HTTP/1.1 200" in [connection.recv(12) for connection in connections], "No export began")

    def _token(self):
        return {"Authorization": f"Bearer {self.traffic.token}"}

    @cached_property
    def _session(self):
        return signed_in(self.installation)

    @contextmanager
    def _connections(self, sent):
        with ExitStack() as stack:
            yield [stack.enter_context(stalled(self.installation, sent)) for _ in range(CONNECTIONS)]

    def _hold(self, sent):
        with self._connections(sent):
            self.traffic.wait_for_writes(10, seconds=20)
            eventually(self.installation.is_ready, 20)

    def _gunicorn(self):
        return next(filter(is_gunicorn, children(self.installation.server.pid)))

    def _kill_the_server(self):
        gunicorn = self._gunicorn()
        self.installation.server.kill()
        with suppress(ProcessLookupError):
            os.killpg(gunicorn, signal.SIGKILL)

    def _serve_again(self):
        self.installation.server.wait()
        self.installation.serve(self.port)

    def _intercept(self, act):
        with intercepting(self.installation, act) as happened:
            check(happened.wait(60), "No write reached Redis")

    def _wait_for_refusals(self):
        before = self.traffic.counts[503]
        eventually(lambda: self.traffic.counts[503] >= before + 3 or self.traffic.failure, 60)
