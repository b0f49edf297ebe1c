"""`manage.py rebuild_index`: rebuilds Redis from the journal."""

from typing import Any

from django.core.management.base import BaseCommand

from library.journal.catch_up import start_again
from library.management.progress import catch_up_visibly


class Command(BaseCommand):
    help = "Builds the tag index in Redis again from the journal."

    def handle(self, *args: Any, **options: Any) -> None:
        start_again()
        self.stdout.write(f"Rebuilt the index up to revision {catch_up_visibly().revision:,}.")
