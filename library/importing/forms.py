"""The import page's forms: the file, its options, and the decision to import or discard it."""

import hashlib
from dataclasses import replace
from typing import Any

from django import forms

from library import text
from library.importing.files.delimited import ENCODINGS, encoding_label, encoding_name
from library.importing.files.headers import is_private
from library.importing.files.mapping import DESTINATIONS, SHELVES, group_for, label
from library.importing.files.records import GROUP, NO_HEADER, Column, Options
from library.importing.files.values import SCALES
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Upload
from library.text.tags import identity

DELIMITERS = {",": "Comma", "\t": "Tab", ";": "Semicolon", "|": "Vertical bar"}
DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first"}
RATING_SCALES = {scale: f"Out of {scale}" for scale in SCALES}
MOST_MENUS = 300  # Django refuses a form of 1,000 fields.
NOWHERE = "nowhere"  # In a form, an empty value would look like a menu that was not sent.


class FileForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)  # The preview says what is wrong with a file.


class DecisionForm(forms.Form):
    """The button that was pressed on an upload's page, and the options of the preview that it showed."""

    action = forms.ChoiceField(choices=[(action, action) for action in ("preview", "import", "discard")])
    shown = forms.CharField(required=False, strip=False)


class OptionsForm(forms.Form):
    """How to read an upload, with only the settings that apply to the file. What is not chosen stays automatic."""

    def __init__(self, upload: Upload, data: Any = None) -> None:
        self.chosen = Options(**upload.options)
        super().__init__(None if data is None else data.copy(), initial=dict(upload.options))
        self.in_force = upload.findings.get("options", {})
        self.columns = [Column(*column) for column in upload.findings.get("columns", [])]
        destinations = {column.destination for column in self.columns}
        self.has_title = "title" in destinations
        first_rows, sheets = upload.findings.get("first_rows", []), upload.findings.get("sheets", {})
        self._groups = [GROUP + group.name for group in read(vocabulary_at).groups.values()]
        if self.in_force.get("shelves"):
            self._add_menu("shelves", SHELVES)
        # A file that could not be read at all may be text of any kind.
        if self.in_force.get("encoding") or not self.in_force:
            self.initial["encoding"] = self.chosen.encoding and encoding_name(self.chosen.encoding)
            self._add_menu("encoding", ENCODINGS, encoding_label(self.in_force.get("encoding") or "utf-8"))
        if self.in_force.get("delimiter") or not self.in_force:
            self._add_menu("delimiter", DELIMITERS)
        if len(sheets) > 1 or any(sheets.values()):
            self.initial["sheets"] = list(self.chosen.sheets or self.in_force.get("sheets", []))
            self.fields["sheets"] = forms.MultipleChoiceField(
                choices={name: f"{name} (hidden)" if is_hidden else name for name, is_hidden in sheets.items()},
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
        if first_rows:
            rows = {n: f"Row {n}: {_shown(cells)}" for n, cells in enumerate(first_rows, 1) if _shown(cells)}
            self._add_menu(
                "header_row",
                {NO_HEADER: "None: the first row is a book", **rows},
                f"Row {self.in_force.get('header_row')}",
            )
            self.fields["tag_separator"] = forms.CharField(max_length=5, required=False, strip=False)
            self.fields["tag_separator"].widget.attrs["placeholder"] = self._automatic("tag_separator", {})
        if "rating" in destinations:
            self._add_menu("rating_scale", RATING_SCALES)
        if destinations & {"added", "read"}:
            self._add_menu("date_order", DATE_ORDERS)
        self.settings = [self[name] for name in self.fields]
        self.menus = [(column, self._add_column(column)) for column in self.columns[:MOST_MENUS]]

    def options(self) -> Options:
        """The choices so far, with what this form changed."""
        changed = {name: self.cleaned_data[name] for name in self.changed_data}
        columns = dict(self.chosen.columns)
        for column, menu in self.menus:
            if destination := changed.pop(menu.name, ""):
                columns[column.header] = "" if destination == NOWHERE else destination
                if columns[column.header] == column.usual:
                    del columns[column.header]
        return replace(self.chosen, **changed, columns=columns)

    def _add_menu(self, name: str, choices: dict[Any, str], found: str = "") -> None:
        unset = getattr(Options(), name)
        chosen = self.initial[name] = self.initial.get(name) or unset
        # A menu cannot show what it does not offer, and would then count as changed.
        offered = {"": self._automatic(name, choices, found), **choices}
        offered.setdefault(chosen or "", str(chosen))
        self.fields[name] = forms.TypedChoiceField(
            choices=offered, coerce=int if unset == 0 else str, empty_value=unset, required=False
        )

    def _automatic(self, name: str, labels: dict[Any, str], found: str = "") -> str:
        """Labels the choice of leaving a setting to us, with what that came to."""
        value = self.in_force.get(name)
        if not value or getattr(self.chosen, name):
            return "Automatic"
        return f"Automatic: {found or labels.get(value, value)}"

    def _add_column(self, column: Column) -> forms.BoundField:
        # Named after the header, so that an old tab's menu cannot move another column.
        name = f"column-{hashlib.sha256(column.header.encode()).hexdigest()[:12]}"
        chosen = self.chosen.columns.get(column.header, column.destination)
        usual = {} if column.usual in DESTINATIONS or column.usual.startswith(GROUP) else {column.usual: column.label}
        offered = usual | DESTINATIONS | self._group_choices(group_for(column.header), column.usual, chosen)
        choices = {destination or NOWHERE: shown for destination, shown in offered.items()}
        if is_private(column.header):  # Only a field can take private notes.
            del choices["extra"]
        self.initial[name] = chosen or NOWHERE
        self.fields[name] = forms.ChoiceField(choices=choices, label=column.header)
        if self.is_bound and name not in self.data:  # The tab was showing other columns.
            self.data[name] = self.initial[name]  # type: ignore[index]
        return self[name]

    def _group_choices(self, *destinations: str) -> dict[str, str]:
        """Every group, and then any new one among these destinations."""
        existing = set(map(identity, self._groups))
        groups = {identity(each): each for each in (*self._groups, *destinations) if each.startswith(GROUP)}
        return {
            each: label(each) if key in existing else f"{each.removeprefix(GROUP)} (new group)"
            for key, each in groups.items()
        }


def _shown(cells: list[str]) -> str:
    return text.shortened(" · ".join(filter(str.strip, cells)), 60)
