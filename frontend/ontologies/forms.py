from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.models import Study
from learning.induction.settings import MOST_TYPES

# By a protocol's selector: the kind of type that is induced for such items.
KIND_OF = {"predicates": "event", "arguments": "role", "pairs": "relation"}
MAX_NAME = 60


class StartForm(forms.Form):
    studies = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="Studies made from the same text inform each other’s types.",
        error_messages={"required": "Choose at least one study."},
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, initial=0, required=False)

    def __init__(self, current: Study, usable: Sequence[Study], data: Any = None) -> None:
        super().__init__(data, initial={"studies": [current.slug]})
        self.usable = {study.slug: study for study in usable}
        choices = [(study.slug, f"{study.title} ({KIND_OF[study.protocol.items]} types)") for study in usable]
        self.fields["studies"].choices = choices  # type: ignore[attr-defined]
        selectors = {study.protocol.items for study in usable}
        self.kinds = [kind for selector, kind in KIND_OF.items() if selector in selectors]
        for kind in self.kinds:
            self.fields[kind] = forms.IntegerField(
                label=f"{kind.capitalize()} types",
                min_value=1,
                max_value=MOST_TYPES,
                required=False,
                widget=forms.NumberInput({"placeholder": "Automatic"}),
            )

    def numbers(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self.kinds, "seed")]

    def choices(self) -> tuple[list[Study], dict[str, int], int]:
        given = self.cleaned_data
        studies = [self.usable[slug] for slug in given["studies"]]
        kinds = {KIND_OF[study.protocol.items] for study in studies}
        return studies, {kind: given[kind] for kind in kinds if given[kind]}, given["seed"] or 0


class NamesForm(forms.Form):
    def __init__(self, summary: dict[str, Any], data: Any = None) -> None:
        super().__init__(data)
        for kind, types in summary["types"].items():
            for number, found in enumerate(types, 1):
                label = f"Name of {kind} type {number}"
                self.fields[f"{kind}-{number}"] = forms.CharField(
                    label=label,
                    max_length=MAX_NAME,
                    required=False,
                    initial=found["name"],
                    # So that `changed_data` is what this person edited, whatever was saved meanwhile.
                    show_hidden_initial=True,
                    widget=forms.TextInput({"placeholder": "Name this type", "aria-label": label}),
                )
