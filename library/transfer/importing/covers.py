"""Makes covers from the pictures that a file's records hold or point to."""

from io import BytesIO
from pathlib import Path

from library import sql
from library.errors import InvalidInput
from library.formats.images import as_cover
from library.formats.records import Record
from library.models import SourceId


def load_covers(records: list[Record]) -> None:
    """Gives records their covers, except where the book has one. It is slow: call it outside the write lock."""
    if not (pictured := [record for record in records if record.picture and record.values]):
        return
    known = SourceId.objects.filter(name__in=sql.any_of(record.source_id for record in pictured))
    covered = set(known.exclude(book__cover="").values_list("name", flat=True))
    for record in pictured:
        if record.picture and record.source_id not in covered:
            try:
                with record.picture.open("rb") if isinstance(record.picture, Path) else BytesIO(record.picture) as file:
                    record.cover = as_cover(file)
            except OSError as error:
                record.problems.append(f"The cover cannot be read: {error.strerror}. It was left out.")
            except InvalidInput as error:
                record.problems.append(f"The cover was left out. {error}")
        if not record.cover:
            record.picture = None
