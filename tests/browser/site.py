"""One running installation with the demo and an owner, which tests use in turn, since starting it takes seconds."""

import secrets
import sqlite3
from contextlib import closing

from library.importing import demo
from tests.support.installation import Installation, eventually


class Site(Installation):
    def __init__(self, folder):
        super().__init__(folder, DJANGO_SETTINGS_MODULE="tests.browser.site_settings")
        self.set_up_once(_add_demo_and_owner)
        self.serve()
        self.first_server, self.first_environment = self.server, dict(self.environment)
        if self._is_on_sqlite():
            self.as_it_began = sqlite3.connect(":memory:", isolation_level=None)
            with self._database() as database:
                database.backup(self.as_it_began)

    def can_be_used_again(self):
        """Whether putting the database back undoes all that a test did. A job could still be writing."""
        if not self._is_on_sqlite() or self.first_server.poll() is not None:
            return False
        with self._database() as database:
            has_jobs = database.execute("SELECT 1 FROM library_job").fetchone()
        return not has_jobs and self.environment == self.first_environment

    def start_afresh(self):
        """Puts the first database back, as another catalogue, so that nothing kept in memory is believed."""
        self.as_it_began.execute("UPDATE library_catalogue SET token = ?", [secrets.token_hex(12)])
        with self._database() as database:
            self.as_it_began.backup(database)
        with self.redis() as redis:
            redis.flushall()
        eventually(self.is_ready)

    def _is_on_sqlite(self):
        return "DATABASE_URL" not in self.environment

    def _database(self):
        return closing(sqlite3.connect(self.folder / "booktags.sqlite3", timeout=30))


def _add_demo_and_owner(installation):
    installation.environment["DJANGO_SETTINGS_MODULE"] = "tests.browser.site_settings"
    installation.run("import_books", demo.FILE)
    installation.add_owner()
