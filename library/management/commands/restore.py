"""`manage.py restore`: loads a backup into an empty installation."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.backups.backup import described, restore
from library.management.progress import catch_up_visibly


class Command(BaseCommand):
    help = "Reads a backup into an empty installation."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace all that this installation holds")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        self.stdout.write(f"Restored {described(restore(file, overwrite=overwrite))}.")
        catch_up_visibly()
