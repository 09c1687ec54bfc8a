from collections.abc import Iterable
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.templatetags.static import static
from django.utils.datastructures import MultiValueDict
from django.utils.html import format_html

from annotation.actions.studies import MAX_TITLE, check_certainty
from annotation.actions.uploads import pasted_file, protocol_from_uploads
from annotation.errors import InputError
from annotation.formats import jsonl
from annotation.formats.options import Reading
from annotation.formats.records import Report
from annotation.formats.registry import READERS, serves, sort_by_format
from annotation.formats.sources import UTF8, Source, check_encoding
from annotation.formats.text.installed import check_language, how_to_install, installed_parsers
from annotation.formats.text.pipelines import check_parser_given
from annotation.models import Role, Study
from annotation.models.studies import MAX_REPLICAS
from annotation.protocols import Protocol, builtin_names, builtin_protocol, parse_protocol
from annotation.protocols.loading import MAX_BYTES
from frontend.forms import SeveralFilesField
from frontend.posted import shown_at
from qc.loop.actions.managing import PLANS

OWN, IMPLIED = "own", "implied"
FIRST_CARDS = ("eder", "triggers", "arguments", "temporal", "causal")
# At four bytes each, they still fit the 1 MB that a form may have.
MAX_PASTED = 200_000


def protocol_cards(names: Iterable[str], *others: tuple[str, str, str]) -> list[tuple[str, str]]:
    """Built-in protocols, then `others`, each of which is a value, a title and a summary."""
    cards = [*((name, (p := builtin_protocol(name)).title, p.summary) for name in names), *others]
    return [(name, format_html("<strong>{}</strong> <span>{}</span>", *texts)) for name, *texts in cards]


def _protocol_choices() -> list[tuple[str, str]]:
    names = sorted(
        builtin_names(), key=lambda name: FIRST_CARDS.index(name) if name in FIRST_CARDS else len(FIRST_CARDS)
    )
    own = "Questions from a TOML file, or a whole study from its JSONL export."
    implied = "Go on with work from brat, Label Studio or Prodigy. The files below give the questions."
    return protocol_cards(
        names, (OWN, "Your own, or an export", own), (IMPLIED, "From another tool", implied)
    )


def replicas_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Judgements per item",
        min_value=1,
        max_value=MAX_REPLICAS,
        initial=1,
        help_text="Each comes from a different person. Agreement needs two or more.",
    )


def _certainty_field() -> forms.FloatField:
    return forms.FloatField(
        label="Stop early at this certainty",
        required=False,
        min_value=0.01,
        max_value=1,
        widget=forms.NumberInput({"step": "any", "placeholder": "Off"}),
        help_text="Such as 0.95. The number above is then the most that an item gets, and clear items get "
        "fewer. Final labels then go by each person's record (Dawid-Skene).",
    )


def _check_certainty(form: forms.Form) -> None:
    if {"certainty", "replicas"} <= form.cleaned_data.keys():
        with shown_at(form, "replicas"):
            check_certainty(form.cleaned_data["certainty"], form.cleaned_data["replicas"])


def _export_header(file: UploadedFile) -> Source | None:
    """The checked first line of a JSONL export, or None for another file."""
    name = file.name or ""
    header = Source.of(name, file.readline(jsonl.MAX_LINE))
    file.seek(max((file.size or 0) - 1000, 0))
    tail = file.read()
    file.seek(0)
    if not (name.lower().endswith(".jsonl") or jsonl.recognises(name, header.head())):
        return None
    jsonl.study_settings(header)
    if not jsonl.is_whole(tail):
        raise InputError("the file is truncated: its end line is missing.", name)
    return header


class ProtocolForm(forms.Form):
    protocol = forms.ChoiceField(
        label="What will people be asked?",
        choices=_protocol_choices,
        initial="eder",
        widget=forms.RadioSelect({"class": "cards"}),
    )
    protocol_file = forms.FileField(
        label="Protocol file or JSONL export",
        required=False,
        widget=forms.FileInput({"accept": ".toml,.jsonl"}),
        help_text=format_html(
            'Start from <a href="{}" download>an example protocol</a> and <a href="{}" download>its items'
            "</a>. An export brings its protocol, guidelines, aggregation method, items and judgements.",
            static("vendler/examples/factuality.toml"),
            static("vendler/examples/factuality.csv"),
        ),
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("protocol") == OWN:
            with shown_at(self, "protocol_file"):
                if not (file := data.get("protocol_file")):
                    raise InputError("Choose your protocol's TOML file, or an export.")
                if header := _export_header(file):
                    data["protocol"], data["export"] = jsonl.protocol_of(header), (header, file)
                else:
                    data["protocol"] = parse_protocol(file.read(MAX_BYTES + 1), file.name)
        elif data.get("protocol") == IMPLIED:
            with shown_at(self, "corpus" if "corpus" in self.fields else "protocol"):
                files = cast(MultiValueDict, self.files).getlist("corpus") if self.files else []
                if not files:
                    raise InputError("Choose the other tool's files, or a zip of their folder.")
                data["protocol"] = protocol_from_uploads(files)
        elif "protocol" in data:
            data["protocol"] = builtin_protocol(data["protocol"])
        return data


def _parser_choices() -> list[tuple[str, str]]:
    return [("", "None"), *((name, name) for name in installed_parsers())]


class CorpusForm(forms.Form):
    """What a study's items come from, and how running text is read."""

    corpus = SeveralFilesField(label="Files", required=False, allow_empty_file=True)
    pasted = forms.CharField(
        label="Or paste text",
        required=False,
        max_length=MAX_PASTED,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    parser = forms.ChoiceField(required=False, choices=_parser_choices)
    language = forms.CharField(
        required=False,
        max_length=20,
        widget=forms.TextInput({"autocapitalize": "none"}),
        help_text="For text without a parser: a code such as de or zh. A table’s text is split into "
        "sentences only if you give a parser or a language.",
    )

    sample = forms.IntegerField(
        label="Only a random sample of this many items",
        required=False,
        min_value=1,
        max_value=10**9,
        widget=forms.NumberInput({"placeholder": "All"}),
        help_text="For a pilot. Importing the same files later adds the rest.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        none = f"None is installed: for English, run “{how_to_install()}” on the server."
        rest = "Marked corpora and tables need none." if installed_parsers() else none
        self.fields["parser"].help_text = f"Finds the events in plain text. {rest}"

    def clean_language(self) -> str:
        with shown_at(self, "language"):
            return (code := self.cleaned_data["language"]) and check_language(code)
        return ""

    def gather_corpus(self, protocol: Protocol) -> None:
        """Pasted text becomes one more file. If it lacks its parser, say so while it is still in the form."""
        if pasted := self.cleaned_data.pop("pasted", ""):
            if self.cleaned_data.get("encoding", UTF8) != UTF8:
                self.add_error("encoding", "An encoding is for files. Leave it empty for pasted text.")
            file = pasted_file(pasted)
            self.cleaned_data.setdefault("corpus", []).append(file)
            with shown_at(self, "parser"):
                if "text" in sort_by_format([Source.of(file.name or "", pasted)], None, Report()):
                    check_parser_given(protocol, self.cleaned_data.get("parser"))


class NewStudyForm(ProtocolForm, CorpusForm):
    title = forms.CharField(max_length=MAX_TITLE, widget=forms.TextInput({"autofocus": True}))
    replicas = replicas_field()
    certainty = _certainty_field()
    plan = forms.ChoiceField(label="Quality plan", choices=PLANS, help_text="You can add one later.")

    def clean(self) -> dict[str, Any]:
        _check_certainty(self)
        data = super().clean()
        if isinstance(protocol := data.get("protocol"), Protocol):
            self.gather_corpus(protocol)
        if wrong := next((name for name in self.errors if name in self.fields), None):
            # The form is longer than the window, and the focus brings its error into view.
            self.fields["title"].widget.attrs["autofocus"] = False
            self.fields[wrong].widget.attrs["autofocus"] = True
        return data


class SettingsForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE)
    replicas = replicas_field()
    certainty = _certainty_field()
    least_replicas = forms.IntegerField(
        label="Judgements before stopping early",
        required=False,
        min_value=1,
        max_value=MAX_REPLICAS,
        help_text="Every item gets this many, and agreement is measured on them.",
    )
    in_order = forms.TypedChoiceField(
        label="Order of the items",
        required=False,
        choices=[(False, "Shuffled"), (True, "Document by document")],
        coerce=lambda value: value == "True",
        empty_value=None,
        help_text="In order, each person works through one document, and then takes the next that is free.",
    )
    fault_reports = forms.IntegerField(
        label="Reports that take a faulty item out",
        required=False,
        min_value=1,
        max_value=MAX_REPLICAS,
        help_text="It then waits on the Items page, for you to restore or withdraw it.",
    )
    lease_minutes = forms.IntegerField(
        label="Minutes to answer",
        min_value=1,
        max_value=7 * 24 * 60,  # Against slips of the hand. A script may set more.
        help_text="After this, an item that someone left open goes back to the queue.",
    )

    def clean(self) -> dict[str, Any]:
        """A setting that is left out stays as it is. An empty certainty turns early stopping off."""
        _check_certainty(self)
        given = self.cleaned_data.items()
        return {n: value for n, value in given if value is not None or (n == "certainty" and n in self.data)}


class GuidelinesForm(forms.Form):
    text = forms.CharField(
        label="Guidelines in Markdown",
        max_length=100_000,
        widget=forms.Textarea({"rows": 26, "class": "code"}),
        help_text="Saving makes a new version. Each judgement records the version that it was made under.",
    )


class InviteForm(forms.Form):
    names = forms.CharField(
        widget=forms.Textarea({"rows": 2}), max_length=20_000, help_text="One name on each line."
    )
    role = forms.ChoiceField(choices=Role)

    def clean_names(self) -> list[str]:
        names = (" ".join(line.split()) for line in self.cleaned_data["names"].splitlines())
        return list(dict.fromkeys(name for name in names if name))


class UploadForm(CorpusForm):
    SIDE_FILES = ("text", "documents", "time", "wordsense")

    # The page sends it. A script that leaves it out imports at once.
    preview = forms.BooleanField(required=False, widget=forms.HiddenInput)
    labels = forms.ChoiceField(
        label="Labels in the files",
        choices=[
            ("judgements", "Keep as judgements"),
            ("gold", "Keep as gold answers"),
            ("ignore", "Leave out"),
        ],
    )
    machine = forms.CharField(
        label="The labels are a machine’s, called",
        required=False,
        max_length=150,
        empty_value=None,
        help_text="They then fill no quota, and stay out of agreement and final labels. If the files have "
        "several annotators, name the one that is the machine.",
    )
    format = forms.ChoiceField(required=False)
    encoding = forms.CharField(
        required=False,
        max_length=40,
        widget=forms.TextInput({"placeholder": "utf-8", "list": "encodings", "autocapitalize": "none"}),
        help_text="Of text files. Excel in Western Europe and the Americas saves plain CSV as cp1252.",
    )
    text = SeveralFilesField(
        label="CoNLL-U text",
        required=False,
        help_text="The files that UDS ids point into, or a corpus's parses.",
    )
    documents = SeveralFilesField(required=False, help_text="ud_ids.json, for CoNLL-U without newdoc lines.")
    time = SeveralFilesField(
        label="UDS-Time", required=False, help_text="Pairs events where one contains the other."
    )
    wordsense = SeveralFilesField(
        label="UDS wordsense", required=False, help_text="Also pairs eventive arguments."
    )
    pairs_per_sentence = forms.IntegerField(min_value=1, max_value=1000, initial=Reading.pairs_per_sentence)
    columns = forms.CharField(
        label="Column names",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2, "placeholder": "sentence=Input.text"}),
        help_text="For a table with other headers: FIELD=HEADER, one on each line.",
    )

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self.protocol = study.protocol
        self.formats = {key: r.label for key, r in READERS.items() if serves(r, study.protocol)}
        self.fields["format"].choices = [("", "Tell from the file"), *self.formats.items()]  # type: ignore[attr-defined]
        unused = () if study.protocol.items == "pairs" else ("time", "wordsense", "pairs_per_sentence")
        for field in unused + (() if "uds-raw" in self.formats else ("documents",)):
            del self.fields[field]

    def clean(self) -> dict[str, Any]:
        self.gather_corpus(self.protocol)
        if not self.errors and not self.cleaned_data["corpus"]:
            self.add_error("corpus", "Choose a file, or paste some text.")
        return self.cleaned_data

    def further_fields(self) -> list[forms.BoundField]:
        return [
            field
            for field in self.visible_fields()
            if field.name not in (*CorpusForm.base_fields, "labels", "machine")
        ]

    def clean_encoding(self) -> str:
        try:
            return check_encoding(self.cleaned_data["encoding"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean_columns(self) -> dict[str, str]:
        pairs = [line.partition("=") for line in self.cleaned_data["columns"].splitlines() if line.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise forms.ValidationError("Write each line as FIELD=HEADER.")
        return {field.strip(): header.strip() for field, _, header in pairs}
