"""`manage.py backup`: writes a backup file."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.backups.backup import back_up, described


class Command(BaseCommand):
    help = "Writes the books, the journal and the accounts to one file. The app can stay in use."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        counts, kept = back_up(file)
        if kept:
            self.stdout.write(f"Kept the last backup that the older release can read as {kept}.")
        self.stdout.write(f"Saved {described(counts)} to {file}.")
        if not counts.total():
            self.stderr.write("This installation has never been used: check BOOKTAGS_DATA_DIR and DATABASE_URL.")
