"""Merges one row into its book three ways: what the source says now, what it said last time, and what is here.

    The source, since last time    Here                Result
    the same                       anything            nothing, so edits and removals stand
    changed                        still as it said    the new value
    changed                        changed too         ours stays, and the report lists it

All three are in the flat form of `library.operations.sources`. Start with `Merge`.
"""

from collections.abc import Callable, Collection
from typing import Any

from library import fields, text
from library.errors import InvalidInput
from library.fields.field import Kind
from library.importing.files.records import Record
from library.importing.two_way import sent_identity
from library.models import Source
from library.operations.sources import ITEMS, SENT, Memory, Said, field_of, is_personal
from library.text.tags import PRIVATE, STATUS_LABELS

Values = dict[str, Any]
# A row always has a title, and an undated one is added today. A cover is only ever filled in.
_NEVER_TAKEN_AWAY = ("title", "added", "cover", "source_id")
_NOT_SHOWN = {"cover", *(each.name for each in fields.FIELDS if each.kind is Kind.TEXT)}


class Merge:
    """Decides which of a row's keys the book takes, which it drops, and what there is to remember and to report."""

    def __init__(
        self,
        last: Memory,
        here: Said,
        others: list[Memory],
        reader: str,
        kind: str,
        resolve: Callable[[str], str],
        was_removed: Callable[[str], bool],
        sent: Collection[str] = (),
        is_mirrored: bool = False,
    ) -> None:
        """Takes what is known of one book.

        last: what this row said last time
        here: the book as it is
        others: what other rows, of any source, have said of it
        reader, kind: whose source this is, and of which format
        resolve: gives the identity of the tag that a name means here
        was_removed: whether someone took a shared tag off the book by hand. A private one counts as removed if
            another of the reader's sources gave it and the book lacks it.
        sent: the tags that Booktags itself changed at the source. Those changes are only remembered.
        is_mirrored: whether we send this source our tags. Its changes to tags then count whatever happened here
            before, since we would otherwise send the opposite back.
        """
        self._sent, self._is_mirrored = sent, is_mirrored
        self._last, self._here, self._others = last, here, others
        self._reader, self._kind, self._resolve, self._was_removed = reader, kind, resolve, was_removed
        self.taken: list[str] = []
        self.dropped: list[str] = []  # as keys of `here`
        self.to_remember: Said = {}
        self.unsaid: list[str] = []  # the keys that the row now lacks, but may not take away
        self.events: dict[str, str] = {}  # each with an example, such as "3 → 5"

    def run(self, row: Said, may_take_away: Callable[[str], bool]) -> "Merge":
        """Compares what the row says now. `may_take_away` tells whether its lacking a key means that it dropped it."""
        last = self._last.said
        absent = dict.fromkeys(key for key in last if key not in row)
        if new_items := [key for key in row if key not in last and field_of(key) in ITEMS]:
            known = {self._held_as(key): given for key, given in last.items()}
            for key in new_items:
                if self._was_sent_by_us(key):
                    self.to_remember[key] = SENT
                # The source may only have respelled a tag, or used another that was merged with it here.
                elif (held := self._held_as(key)) in known:
                    self.to_remember[key] = known[held]
                elif (other := _shared_or_private(key)) in absent and not {
                    held,
                    self._held_as(other),
                } & self._here.keys():
                    self.to_remember[key] = (
                        1  # A shelf that was removed here stays so when it is shared or made private.
                    )
                else:
                    self.to_remember[key] = self._take_item(key, held)
        for key, value in row.items():
            if field_of(key) not in ITEMS and value != last.get(key):
                self.to_remember[key] = value
                self._take_value(key, value)
        if absent:
            still_said = set(map(self._held_as, row))
            for key in absent:
                if (
                    self._held_as(key) in still_said
                    or self._was_sent_by_us(key)
                    or self._is_an_earlier_reading(key, row)
                ):
                    self.to_remember[key] = None
                elif _shared_or_private(key) in new_items or (key not in _NEVER_TAKEN_AWAY and may_take_away(key)):
                    self.to_remember[key] = None
                    self._take_away(key)
                else:
                    self.unsaid.append(key)
        return self

    def _was_sent_by_us(self, key: str) -> bool:
        return bool(self._sent) and field_of(key) == "tags" and sent_identity(key[5:]) in self._sent

    def _take_item(self, key: str, held: str) -> int:
        """Adds a tag, a subject or a day unless it was removed here. Returns 1 if the book owes it only to sources."""
        name, _, item = held.partition(":")
        givers = [given for _, given in self._others_on(held)]
        if held in self._here:
            return int(bool(givers) and all(givers))
        if self._was_removed(item) and not self._is_mirrored if name == "tags" and not is_personal(held) else givers:
            self._note("kept", key)
        else:
            self.taken.append(key)
            self._note("added", key)
        return 1

    def _take_value(self, key: str, new: object) -> None:
        """Takes a single value that the source has changed, unless it was changed or emptied here."""
        old, held = self._last.said.get(key), self._here.get(key)
        if held == new or key == "source_id":
            return
        agreeing = [other for other, value in self._others_on(key) if value == (new if held is None else held)]
        is_known = old is not None and self._last.origins[key] is not None
        if held is None:
            may_change = old is None and not agreeing  # Otherwise it was emptied here.
        elif agreeing and all(other.kind == Source.LOOK_UPS for other in agreeing):
            may_change = True
        else:
            # 0.2.0 kept a column's first cell, though some, such as an average rating, differ in every export.
            is_its_own = held == old or (field_of(key) == "extra" and held == self._last.inferred.get(key))
            # Another file of the same kind is someone else's list, where another kind is the same list elsewhere.
            may_change = is_known and (is_its_own or any(other.kind != self._kind for other in agreeing))
        if may_change:
            self.taken.append(key)
            self._note("added" if held is None else "changed", key, held, new)
        elif key not in ("added", "cover"):
            self._note("both" if is_known and not agreeing else "kept", key, held, new)

    def _take_away(self, key: str) -> None:
        held, old = self._held_as(key), self._last.said[key]
        name, _, item = held.partition(":")
        is_mirrored = self._is_mirrored and name == "tags" and not is_personal(held)
        is_said_elsewhere = any(name in ITEMS or value == old for _, value in self._others_on(held))
        if held not in self._here or (is_said_elsewhere and not is_mirrored):
            return
        if name not in ITEMS and self._here[held] != old:
            self._note("both", key, self._here[held])
        # A tag that was removed by hand and is there again was put back by hand.
        elif name not in ITEMS or is_mirrored or (old == 1 and not (name == "tags" and self._was_removed(item))):
            self.dropped.append(held)
            self._note("removed", key)

    def _is_an_earlier_reading(self, key: str, row: Said) -> bool:
        """Whether a day is gone only because the book was read again, of which Goodreads gives the last day alone."""
        if field_of(key) != "read":
            return False
        last = self._last.said
        counts = [(str(last.get(name)), str(row[name])) for name in row if name.startswith("extra:Read Count")]
        has_grown = any(old.isdecimal() and new.isdecimal() and int(old) < int(new) for old, new in counts)
        # It counts a reading when that begins, and moves the day when it ends.
        return has_grown or "currently-reading" in (last.get("status"), row.get("status"))

    def _others_on(self, held: str) -> list[tuple[Memory, Any]]:
        """The other rows that say something of this key of `here`, each with what it says."""
        is_tag = field_of(held) == "tags"
        return [
            (other, other.said[key])
            for other in self._others
            if not is_personal(held) or (other.imported and other.imported.source.reader == self._reader)
            for key in (other.said if is_tag else other.said.keys() & {held})
            if self._held_as(key) == held and not (is_tag and other.said[key] == SENT)
        ]

    def _held_as(self, key: str) -> str:
        """The key that `here` has for a row's: "tags:SciFi" is "tags:science fiction" once the two are merged."""
        return f"tags:{self._resolve(key[5:])}" if key.startswith("tags:") else key

    def _note(self, what: str, key: str, held: object = None, new: object = None) -> None:
        name, _, item = key.partition(":")
        values = [_shown(name, each) for each in (held, new) if each is not None and name not in _NOT_SHOWN]
        example = item or (" → " if what == "changed" else " here, not ").join(values)
        event = f"{what} {name}"
        self.events[event] = text.shortened(", ".join(filter(None, [self.events.get(event), example])), 100)


def _shared_or_private(key: str) -> str:
    """Turns "tags:sf" into "tags:my:sf", and back. Any other key gives nothing."""
    name, _, tag = key.partition(":")
    if name != "tags":
        return ""
    return f"tags:{tag.removeprefix(PRIVATE)}" if tag.startswith(PRIVATE) else f"tags:{PRIVATE}{tag}"


def _shown(name: str, value: object) -> str:
    if name == "status":
        return STATUS_LABELS[str(value)]
    return f"{value:g}" if isinstance(value, float) else text.shortened(str(value).replace("\n", "; "), 40)


def merged_values(held: Values, record: Record, merge: Merge) -> Values:
    """The new values of the fields that a merge changes, but for the tags and the cover."""
    values: Values = {}
    dropped = set(merge.dropped)
    for key in (*merge.dropped, *merge.taken):
        name, _, item = key.partition(":")
        is_taken = key not in dropped
        if name == "status":
            values[name] = record.status if is_taken else ""
        elif name == "extra":
            cells = values.setdefault(name, dict(held[name]))
            cells[item] = record.values[name][item] if is_taken else ""
        elif name in ("subjects", "read"):
            values.setdefault(name, [each for each in held[name] if f"{name}:{each}" not in dropped])
            values[name] += [item] * is_taken
        elif name not in ("tags", "cover"):
            values[name] = record.values[name] if is_taken else fields.BY_NAME[name].empty()
    # A number means nothing in another series than its own.
    series = text.caseless(record.values.get("series", ""))
    if "series_number" in merge.taken and series and series != text.caseless((held | values)["series"]):
        del values["series_number"]
        del merge.events[next(event for event in merge.events if event.endswith(" series_number"))]
    for name in values.keys() & {"extra", "subjects", "read"}:
        values |= checked(record, name, values.pop(name))
    return values


def checked(record: Record, name: str, grown: object) -> Values:
    """The field with its new value, or nothing if that has outgrown its rule."""
    try:
        return {name: fields.BY_NAME[name].rule(grown)}
    except InvalidInput as error:
        record.problems.append(f"{error} The new ones were left out.")
        return {}
