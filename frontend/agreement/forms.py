"""The options of `vendler agreement TABLE`. Labels give the flags, since warnings and errors name them."""

from typing import Any

from django import forms

from annotation.protocols import builtin_names
from qc.stats.options import entries, joined

LEVELS = [
    ("", "As the table suggests"),
    ("nominal", "Nominal: labels are equal or not"),
    ("ordinal", "Ordinal: values have an order"),
    ("interval", "Interval: differences count"),
    ("ratio", "Ratio: numbers from a true zero"),
    ("masi", "MASI: sets of labels"),
]


def _text(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=2000)


class OptionsForm(forms.Form):
    level = forms.ChoiceField(label="Level of measurement (--level)", choices=LEVELS, required=False)
    machine = _text(
        "Machines (--machine)", "Annotators to keep out of alpha and test, such as model-a,model-b."
    )
    scale = _text("Values in their order (--scale)", "Such as low,middle,high. Any other value is an error.")
    missing = _text("Marks for no answer (--missing)", "Such as -,None,99. They replace NA and the like.")
    no_missing = forms.BooleanField(label="No marks at all (--no-missing)", required=False)
    coders = _text("Coders' columns (--coders)", "Their headers, such as Coder1,Coder2.")
    ignore = _text("Columns not to read (--ignore)", "Their headers, such as notes,confidence.")
    column = _text("Other headers (--column)", "Such as annotator=WorkerId,value=Label.")
    sets = _text("Between labels in a cell (--sets)", "Such as ; or |. With none, each cell is one label.")
    encoding = _text("Encoding (--encoding)", "Such as cp1252 or utf-16. Empty means UTF-8.")
    # Only built-in ones: any other name would be a path on the server.
    protocol = forms.ChoiceField(
        label="Scales of a protocol (--protocol)",
        choices=lambda: [("", "None"), *((name, name) for name in builtin_names())],
        required=False,
    )
    rework = forms.BooleanField(label="Include an export's rework (--rework)", required=False)

    @classmethod
    def showing(cls, options: dict[str, Any]) -> "OptionsForm":
        lists = {"column": ",".join(options.get("column", ())), "machine": joined(options.get("machine", ()))}
        return cls(initial=options | lists)

    def clean_machine(self) -> list[str]:
        return entries(self.cleaned_data["machine"])

    def clean_column(self) -> list[str]:
        return [pair for pair in self.cleaned_data["column"].split(",") if pair.strip()]

    def clean_sets(self) -> str:
        # Warnings show the separator in quotes, as a shell needs it.
        return self.cleaned_data["sets"].strip("'\"")

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value and name != "table"}


class TableForm(OptionsForm):
    table = forms.FileField(label="Table", help_text="CSV, TSV, Excel (.xlsx), JSONL or a JSON array.")
