"""How every form is drawn, and the fields that several share."""

from typing import Any

from django import forms
from django.db.models import BigIntegerField
from django.forms.renderers import DjangoTemplates


class Renderer(DjangoTemplates):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


class RowNumberField(forms.IntegerField):
    """A row's id. SQLite refuses even to look for one of more than 64 bits."""

    widget = forms.HiddenInput

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=BigIntegerField.MAX_BIGINT, **options)


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [file for file in (clean_one(one, initial) for one in data or [None]) if file]
