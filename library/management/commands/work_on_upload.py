import os
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.jobs.upload_job import work_on
from library.models import Upload


class Command(BaseCommand):
    help = "Started by the import page, not by hand: previews or imports an uploaded file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("upload_id", type=int)

    def handle(self, *args: Any, upload_id: int, **options: Any) -> None:
        os.nice(5)  # Pages come first.
        if upload := Upload.objects.filter(pk=upload_id, step__in=Upload.WORKING).first():
            work_on(upload)
