from typing import Any

from django import forms

from annotation.actions.studies import MAX_TITLE
from annotation.context import MOST_APART
from annotation.errors import InputError
from annotation.models import Study
from annotation.protocols import builtin_names, builtin_protocol, parse_protocol
from annotation.protocols.loading import MAX_BYTES
from frontend.forms import RowNumberField
from frontend.posted import shown_at
from frontend.studies.forms import OWN, protocol_cards, replicas_field
from qc.deriving.actions import labels_of
from qc.deriving.items import check_protocol, selector_for
from qc.loop.actions.managing import PLANS

# More labels than this are a list that scrolls.
MOST_BOXES = 12


def _protocol_choices() -> list[tuple[str, str]]:
    fitting = [name for name in builtin_names() if selector_for(builtin_protocol(name))]
    # Pairs first.
    fitting.sort(key=lambda name: (name != "temporal", -len(builtin_protocol(name).marks)))
    return protocol_cards(fitting, (OWN, "Your own", "Questions about one mark or two, from a TOML file."))


class SpansForm(forms.Form):
    """Which spans make items."""

    window = forms.IntegerField(
        label="Sentences apart",
        required=False,
        initial=0,
        min_value=0,
        max_value=MOST_APART,
        help_text="For pairs. With 0, both spans are in one sentence; with 1, also in neighbouring ones.",
    )
    labels = forms.MultipleChoiceField(
        label="Only these labels", required=False, help_text="With none chosen, every span counts."
    )

    def __init__(self, source: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels, field = labels_of(source), self.fields["labels"]
        assert isinstance(field, forms.MultipleChoiceField)
        if len(labels) <= MOST_BOXES:
            field.widget = forms.CheckboxSelectMultiple({"class": "row"})
        field.choices = list(labels.items())
        self.has_labels = len(labels) > 1

    def clean_window(self) -> int:
        return self.cleaned_data["window"] or 0


class MoreForm(SpansForm):
    study = RowNumberField()


class NewForm(SpansForm):
    title = forms.CharField(max_length=MAX_TITLE)
    protocol = forms.ChoiceField(
        label="What will people be asked?",
        choices=_protocol_choices,
        initial="temporal",
        widget=forms.RadioSelect({"class": "cards"}),
    )
    protocol_file = forms.FileField(required=False, widget=forms.FileInput({"accept": ".toml"}))
    replicas = replicas_field()
    plan = forms.ChoiceField(label="Quality plan", choices=PLANS, help_text="You can add one later.")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        file = data.pop("protocol_file", None)
        if data.get("protocol") == OWN:
            with shown_at(self, "protocol_file"):
                if not file:
                    raise InputError("Choose your protocol's TOML file.")
                data["protocol"] = parse_protocol(file.read(MAX_BYTES + 1), file.name)
                check_protocol(data["protocol"])
        elif "protocol" in data:
            data["protocol"] = builtin_protocol(data["protocol"])
        if "protocol" in data and not self.errors and len(data["protocol"].marks) == 1:
            data["window"] = 0
        if wrong := next((name for name in self.errors if name in self.fields), None):
            self.fields[wrong].widget.attrs["autofocus"] = True
        return data
