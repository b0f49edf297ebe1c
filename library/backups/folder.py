"""The backups that Booktags makes by itself in `BACKUP_DIR`: listing them, adding one, and deleting the old ones.

Each has its own name in its first line. So a file that someone else wrote, copied or renamed is never taken for one.
"""

import gzip
import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from library.backups.backup import DAMAGE, HEAD, LONGEST_FIRST_LINE, TABLES, back_up
from library.backups.files import installation_id, prepare_folder, reporting_failure
from library.errors import InvalidInput
from library.journal.head import is_on_this_history, latest
from library.models import Catalogue

LATEST_KEPT = 3
DAYS_KEPT = 7
WEEKS_KEPT = 4
LEAST_ROOM = 10**6
# For `fingerprint`, which reads every other table whole.
IN_THE_JOURNAL = {"books", "covers", "readings", "source_ids", "changes", "entries", "links"}
KNOWN_BY_LAST_ROW = {"llm_answers", "imports", "source_rows", "calibre_books"}
# Signing in sets one, and every sync with Calibre the other.
NOT_A_CHANGE = {"last_login", "reached"}


class Backup(NamedTuple):
    made: datetime
    path: Path
    size: int
    fingerprint: str
    has_other_changes: bool  # The journal lacks some of its entries, as after a restore of an older backup.


def listed() -> list[Backup]:
    """This installation's backups, the newest first."""
    found = []
    with suppress(OSError):  # The next backup will say what is wrong with the folder.
        found = list(_read(list(settings.BACKUP_DIR.glob(_name("*")))))
    return sorted(found, reverse=True)


def in_rotation() -> list[Backup]:
    """Those that count as this library's past, the newest first. A wrong clock may have dated others in the future."""
    return [each for each in listed() if not each.has_other_changes and each.made <= timezone.now()]


def add() -> None:
    """Writes a backup under a name that no file has."""
    made = timezone.localtime()
    times = (f"{made + timedelta(seconds=later):%Y-%m-%d-%H%M%S}" for later in count())
    with reporting_failure(settings.BACKUP_DIR):
        prepare_folder(settings.BACKUP_DIR, _name("*"))
        path = next(each for each in (settings.BACKUP_DIR / _name(time) for time in times) if not each.exists())
    # The fingerprint comes first, so that a write in between is backed up twice rather than never.
    back_up(path, automatic={"name": path.name, "made": made.isoformat(), "fingerprint": fingerprint()})


def delete_old() -> None:
    backups = in_rotation()
    kept = worth_keeping([each.made for each in backups])
    for path in (each.path for each in backups if each.made not in kept):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InvalidInput(f"It was saved, but the old {path} cannot be deleted: {error.strerror}.") from error


def worth_keeping(times: list[datetime]) -> set[datetime]:
    """The latest few, the last of each of 7 days, and the last of each of 4 weeks before those.

    Only days and weeks that have a backup count, so time alone deletes nothing.
    """
    times = sorted(times)
    daily = list({time.date(): time for time in times}.values())[-DAYS_KEPT:]
    weekly = [last for last in {time.isocalendar()[:2]: time for time in times}.values() if last not in daily]
    return {*times[-LATEST_KEPT:], *daily, *weekly[-WEEKS_KEPT:]}


def fingerprint() -> str:
    """A hash that changes with what a backup would hold, and takes milliseconds however many books there are."""
    parts: list[object] = [Catalogue.objects.values_list("name", *HEAD).get()]
    for table, (model, columns) in TABLES.items():
        if table not in IN_THE_JOURNAL:
            rows = model._default_manager.order_by("-pk").values_list(*(c for c in columns if c not in NOT_A_CHANGE))
            parts.append(list(rows[:1] if table in KNOWN_BY_LAST_ROW else rows))
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()


def lacks_room(backups: list[Backup]) -> bool:
    """Whether the disk is too full for another. If it holds the database too, no job could even record its failure."""
    for folder in (settings.BACKUP_DIR, settings.BACKUP_DIR.parent):
        with suppress(OSError):
            disk = shutil.disk_usage(folder)
            return disk.total > 0 and disk.free < (backups[0].size if backups else LEAST_ROOM)
    return False


def _name(time: str) -> str:
    return f"booktags-{time}-{installation_id()}.backup"


def _read(paths: list[Path]) -> Iterator[Backup]:
    head = latest()
    for path in paths:
        with suppress(OSError, *DAMAGE), gzip.open(path) as file:
            line = json.loads(file.readline(LONGEST_FIRST_LINE))
            if (about := line["automatic"])["name"] == path.name:
                made = timezone.localtime(datetime.fromisoformat(about["made"]))
                has_others = line["revision"] > 0 and not is_on_this_history(line["revision"], line["stamp"], head)
                yield Backup(made, path, path.stat().st_size, about["fingerprint"], has_others)
