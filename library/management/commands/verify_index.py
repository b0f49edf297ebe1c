"""`manage.py verify_index`: checks Redis against the journal."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from library.journal.verifying import verify
from library.management.progress import catch_up_visibly


class Command(BaseCommand):
    help = "Compares Redis with the journal, and exits with 1 if they differ."

    def handle(self, *args: Any, **options: Any) -> None:
        catch_up_visibly()
        if differences := verify():
            self.stdout.write("\n".join(differences))
            raise CommandError("Redis differs from the journal: run rebuild_index.")
        self.stdout.write("Redis agrees with the journal.")
