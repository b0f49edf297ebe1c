from typing import Any

from django import forms

from library.forms.fields import TagsField


class BulkTagsForm(forms.Form):
    add = TagsField(label="Tags to add")
    remove = TagsField(label="Tags to remove", help_text="Other tags are left alone.")

    def clean(self) -> dict[str, Any]:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Name a tag to add or to remove.")
        return self.cleaned_data
