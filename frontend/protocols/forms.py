from typing import Any

from django import forms

from annotation.actions.studies import MAX_TITLE
from annotation.errors import InputError
from annotation.protocols import Protocol, parse_protocol


class ProtocolField(forms.CharField):
    """Typed as TOML, and cleaned to a Protocol. Each mistake is an error of its own, with its line."""

    widget = forms.Textarea({"rows": 30, "wrap": "off", "spellcheck": "false", "autocapitalize": "none"})

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, label="Protocol in TOML", **options)

    def clean(self, value: Any) -> Protocol | None:
        if not (text := super().clean(value)):
            return None
        try:
            return parse_protocol(text.replace("\r\n", "\n").encode(), "")
        except InputError as error:
            raise forms.ValidationError(str(error).splitlines()) from error


class EditorForm(forms.Form):
    protocol = ProtocolField()
    # The version that the editor was opened on.
    version = forms.IntegerField(required=False, widget=forms.HiddenInput)


class CheckForm(forms.Form):
    protocol = ProtocolField()
    # Which of the study's first items the preview shows.
    at = forms.IntegerField(required=False)


class WriteForm(forms.Form):
    title = forms.CharField(label="Title of the study", max_length=MAX_TITLE)
    protocol = ProtocolField()
