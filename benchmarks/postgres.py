"""A throwaway PostgreSQL server on a unix socket, for benchmarks and tests."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def url(self, database: str) -> str:
        return f"postgres://postgres@/{database}?host={quote(str(self.folder))}"

    def create_database(self, name: str) -> str:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def run(self, program: str, *arguments: str) -> None:
        # Debian keeps the server's programs off the PATH.
        folders = [
            *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
            os.environ["PATH"],
        ]
        if not (path := shutil.which(program, path=os.pathsep.join(folders))):
            raise SystemExit("PostgreSQL is not installed: run 'sudo apt-get install postgresql'.")
        subprocess.run(
            [path, "--pgdata", str(self.folder / "data"), *arguments],
            check=True,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            user=self.folder.owner() if os.getuid() == 0 else None,
        )


@contextmanager
def running_postgres(*settings: str) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="booktags-pg-") as folder:
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
        server = Postgres(Path(folder))
        server.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = " ".join(f"-c {s}" for s in ("listen_addresses=", f"unix_socket_directories={folder}", *settings))
        server.run("pg_ctl", "start", "--wait", f"--log={folder}/log", f"--options={options}")
        try:
            yield server
        finally:
            server.run("pg_ctl", "stop", "--mode=immediate")
