from typing import Any

from django import forms

from library import book_fields
from library.formats.delimited import ENCODINGS
from library.formats.records import Options
from library.formats.sources.spreadsheet import HEADERS, format_for
from library.models import Upload

LABELS = {field.name: field.label for field in book_fields.FIELDS} | {
    "tags": "Tags",
    "status": "Reading status",
    "added": "Date added",
    "read": "Date read",
}


class FileForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)  # The preview says what is wrong with a file.


class DecisionForm(forms.Form):
    """The button that was pressed on an upload's page, and the options of the preview that it showed."""

    action = forms.ChoiceField(choices=[(action, action) for action in ("preview", "import", "discard")])
    shown = forms.CharField(required=False, strip=False)


class OptionsForm(forms.Form):
    """How to read an upload. It starts from what was detected, with only the fields that apply to the file."""

    encoding = forms.ChoiceField(choices={"": "Detect", **ENCODINGS}, required=False)
    date_order = forms.ChoiceField(choices={"": "Detect", "dmy": "Day first", "mdy": "Month first"}, required=False)

    def __init__(self, upload: Upload, data: Any = None) -> None:
        detected = upload.findings.get("options", {})
        header = upload.findings.get("header")
        # A file that was refused for its title column has its other ones matched, or they would pass for unwanted.
        columns = detected.get("columns", {}) if detected else format_for(header or [], {}).mapping
        super().__init__(data, initial={**detected, **columns})
        if header and (detected.get("columns") or not detected):
            self.fields["tag_separator"] = forms.CharField(max_length=5, required=False, strip=False)
            choices = [("", "(none)"), *((name, name) for name in header)]
            for field in HEADERS:
                label = f"{LABELS[field]} column"
                self.fields[field] = forms.ChoiceField(choices=choices, label=label, required=field == "title")
        for name, choice in self.fields.items():
            # A menu cannot show what it does not offer, and would then count as changed.
            if isinstance(choice, forms.ChoiceField) and not choice.valid_value(self.initial.get(name)):
                self.initial[name] = ""

    def options(self) -> Options:
        data = self.cleaned_data
        columns = {field: data[field] for field in HEADERS if field in data}
        return Options(data["encoding"], data.get("tag_separator", ""), data["date_order"] or None, columns)
