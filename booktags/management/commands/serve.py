import sys
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection
from django.urls import reverse

from booktags import static_files
from booktags.serving import server
from library.accounts.operations import setup_token
from library.errors import Rebuilding
from library.journal.catch_up import catch_up, patience


class Command(BaseCommand):
    help = "Serves Booktags with gunicorn."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT")

    def handle(self, *args: Any, bind: str, **options: Any) -> None:
        with server.listen(bind) as listener:
            static_files.collect()
            # A Redis that cannot be used stops the start, but a long rebuild goes on while pages show its progress.
            patience.set(1.0)
            with suppress(Rebuilding):
                catch_up()
            address = settings.PUBLIC_URL or server.address(listener)
            self.stdout.write(f"Booktags is at {address}/ (Ctrl-C stops it).")
            if token := setup_token():
                link = address + reverse("setup", args=[token])
                self.stdout.write(f"Create the owner's account with this one-time link:\n\n    {link}\n")
            self.stdout.flush()
            connection.close()
            sys.exit(server.serve(listener))
