"""`manage.py prepare_proposals`: fetches the sentence model and embeds every book."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from library import text
from library.jobs.runs import Run
from library.management.progress import catch_up_visibly, run_visibly
from library.models import Embedding
from library.proposals.model.embedding_job import embed_books
from library.proposals.model.encoder import can_run_here, load_model
from library.proposals.model.fetching import MEGABYTES, fetch_model, hub_name


class Command(BaseCommand):
    help = "Fetches the sentence model if it is missing, and has it read every book."

    def handle(self, *args: Any, **options: Any) -> None:
        if not load_model():
            if can_run_here():
                self.stdout.write(f"Fetching {MEGABYTES} MB from {hub_name()} into {settings.MODEL_DIR}.")
            run_visibly("Fetching the model", fetch_model(Run()))
            load_model()  # Says so if it does not work here.
        catch_up_visibly()
        run_visibly("Reading books", embed_books(Run()))
        self.stdout.write(f"Proposals are ready: the model has read {text.counted(Embedding.objects.count(), 'book')}.")
