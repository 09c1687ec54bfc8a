from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django import forms

from learning.prelabelling.options import BOUNDS, Options


def _number(field: Any, key: str, label: str, help_text: str = "", **more: Any) -> Any:
    least, most = BOUNDS[key]
    initial = getattr(Options, key)
    return field(label=label, min_value=least, max_value=most, initial=initial, help_text=help_text, **more)


class OptionsForm(forms.Form):
    model = forms.CharField(label="Model", max_length=150, help_text="As the server names it.")
    name = forms.CharField(
        label="Name of the machine",
        max_length=150,
        required=False,
        help_text="If left empty, the model's. Give each prompt that you compare a name of its own.",
    )
    examples = _number(
        forms.IntegerField, "examples", "Gold items to show as examples", "The model is not scored on these."
    )
    temperature = _number(
        forms.FloatField, "temperature", "Temperature", "If left empty, the server's.", required=False
    )
    max_tokens = _number(
        forms.IntegerField,
        "max_tokens",
        "Most tokens in a reply",
        "If left empty, the server's.",
        required=False,
    )
    concurrency = _number(forms.IntegerField, "concurrency", "Requests at a time")
    timeout = _number(forms.FloatField, "timeout", "Seconds to wait for a reply")
    retries = _number(forms.IntegerField, "retries", "Retries of a request")

    def seldom_changed(self) -> list[forms.BoundField]:
        return list(self)[3:]

    def has_rare_errors(self) -> bool:
        return any(field.errors for field in self.seldom_changed())


def query_of(options: Options) -> str:
    """The form, filled in, as a query string."""
    values = asdict(options) | ({"name": ""} if options.name == options.model else {})
    return urlencode({key: _typed(values[key]) for key in OptionsForm.base_fields})


def _typed(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)
