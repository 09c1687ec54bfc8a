"""The part of the Export page that only a dataset needs."""

from typing import Any

from django import forms

from annotation.errors import InputError
from annotation.formats.dataset.licences import ADDRESSES
from annotation.formats.dataset.publication import LONGEST, Publication
from annotation.models import Study


def _text(name: str, help_text: str, rows: int = 0, **attrs: str) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, **attrs}) if rows else forms.TextInput(attrs)
    return forms.CharField(required=False, max_length=LONGEST[name], help_text=help_text, widget=widget)


class PublicationForm(forms.Form):
    licences = list(ADDRESSES)

    licence = _text(
        "licence", "Choose one, or name any other. The text’s own licence must allow it.", list="licences"
    )
    authors = _text("authors", "With semicolons between them.")
    homepage = _text("homepage", "An address that begins with https://.", inputmode="url")
    splits = _text(
        "splits",
        "Shares of train, dev and test. If empty: the source’s own splits, or else 80,10,10.",
    )
    citation = _text("citation", "BibTeX, or a reference in words.", rows=3)
    no_text = forms.BooleanField(
        required=False,
        label="Leave the text out",
        help_text="For a corpus that you may not pass on. Ids and offsets stay.",
    )
    comments = forms.BooleanField(
        required=False,
        label="Include comments and free text",
        help_text="Typed answers, explanations and flags. Read them first: they may name people.",
    )

    @classmethod
    def as_last_time(cls, study: Study) -> "PublicationForm":
        """Comments are asked for anew each time, as names are."""
        last = study.jobs.filter(kind="export", arguments__format="dataset").order_by("pk").last()
        return cls(initial=last.arguments["options"] | {"comments": False} if last else {})

    def clean(self) -> dict[str, Any]:
        options = self.cleaned_data
        # One by one and then together, so that each message stands beside its field.
        checks = [(name, {name: value}) for name, value in options.items()]
        for name, chosen in [*checks, ("comments", options)]:
            try:
                Publication.checked(chosen)
            except InputError as error:
                self.add_error(name, str(error))
        return options
