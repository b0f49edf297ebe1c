"""The job that scores the books for every proposed tag, or for one typed tag, and stores the result."""

from collections.abc import Iterator
from typing import Any

from library.index.snapshot import Snapshot
from library.jobs.runs import Progress, Run, Waiting
from library.journal.reads import read_in_steps
from library.models import ScoredTag
from library.proposals.feature_tables import Evidence, evidence_at
from library.proposals.learning import Answers
from library.proposals.model.embedding_job import embed_the_rest
from library.proposals.odds import LIKELY
from library.proposals.ranking import Proposals, answers_for, scored
from library.proposals.store import ID, MOST_CANDIDATES, SCORE, inputs_at
from library.proposals.topics import Topic, proposable_topic, worth_offering

MOST_TYPED_TAGS_KEPT = 50


def propose(run: Run, tag: str = "") -> Iterator[Progress]:
    yield from embed_the_rest(run)

    def look(snapshot: Snapshot) -> tuple[str, set[str], dict[Topic, Answers], Evidence]:
        offered = worth_offering(snapshot)
        topics = [proposable_topic(snapshot, tag)] if tag else offered
        answers = answers_for(snapshot, topics)
        return inputs_at(snapshot), {topic.identity for topic in offered}, answers, evidence_at(snapshot)

    inputs, offered, answers, evidence = yield from read_in_steps(look, Waiting(0, 0))
    yield Progress(0, len(answers))
    for done, proposals in enumerate(scored(evidence, answers), 1):
        identity = proposals.topic.identity
        _save(run, identity, inputs, _row(proposals, is_offered=identity in offered))
        yield Progress(done, len(answers))
    if not tag:
        with run.saving():
            others = ScoredTag.objects.exclude(tag__in=["", *offered])
            kept = others.filter(books=b"").order_by("-id").values_list("id", flat=True)[:MOST_TYPED_TAGS_KEPT]
            others.exclude(id__in=list(kept)).delete()
        _save(run, "", inputs, {"spelling": ""})


def _row(proposals: Proposals, *, is_offered: bool) -> dict[str, Any]:
    books = ((proposals.scores >= LIKELY) & is_offered).nonzero()[0]
    return {
        "spelling": proposals.topic.tag,
        "books": books.astype(ID).tobytes(),
        "scores": proposals.scores[books].astype(SCORE).tobytes(),
        "candidates": list(map(list, proposals.best(MOST_CANDIDATES))),
    }


def _save(run: Run, tag: str, inputs: str, values: dict[str, Any]) -> None:
    """Replaces the tag's row only if it differs, since that makes every web worker load its copy again."""
    row = ScoredTag.objects.filter(tag=tag)
    with run.saving():
        if row.values(*values).first() == values:
            row.exclude(inputs=inputs).update(inputs=inputs)
        else:
            row.delete()
            ScoredTag.objects.create(tag=tag, inputs=inputs, **values)
