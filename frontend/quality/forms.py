"""The plan's settings as a form. Limits and defaults come from `qc.loop.plan.Plan`."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from django import forms
from django.template.defaultfilters import pluralize

from annotation.models import Study
from annotation.protocols.kinds import Tolerance
from frontend.forms import RowNumberField
from qc.loop.plan import Plan

# By group, then setting: the label, and the help. A label that ends in "%" is a share.
GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Screening": {
        "test_items": ("Gold items in the test", "0 admits everyone without a test."),
        "pass_mark": ("Pass mark, %", ""),
        "places": ("Places", "Admit only this many of the best. Leave it empty to admit all who pass."),
        "proposed_inspectors": ("Inspectors to propose", "From the best candidates."),
    },
    "Stages": {
        "stages": ("Stages", "Items are split evenly."),
        "release_dates": (
            "Release dates",
            "One for each stage from the first, such as 2027-03-01, 2027-03-08. Without, you release them.",
        ),
        "lot_size": (
            "Largest lot",
            "An annotator's work goes to review when the stage ends, or at this size.",
        ),
    },
    "Inspection": {
        "inspect": ("Share of each annotator's work, %", ""),
        "inspectors": (
            "Inspectors for each item",
            "Their majority is the reference. Fewer do if there are fewer.",
        ),
        "sequential": (
            "Sequential: ask one inspector, and the others only after a disagreement",
            "It checks as many items for less than half of the inspections.",
        ),
        "expert": ("Share of that for the expert, %", "The paper: 15 to 25."),
        "guided_share": (
            "Guided part of the inspection, %",
            "Only the random part feeds gates and estimates.",
        ),
        "guided": ("Guided: aim that part at the likeliest mistakes", ""),
    },
    "Gate": {
        "gate": ("Agreement that passes, %", "Below it, the annotator reworks the differing items."),
        "rounds": ("Rounds of rework", "What remains then goes to the expert."),
        "fresh_samples": (
            "Draw a fresh sample for each further round",
            "Rework alone leaves the rest as it was.",
        ),
    },
    "Audit and final check": {
        "audit": ("Share to audit, %", "Of the uninspected work. 0 turns audits off."),
        "audit_minimum": ("Fewest items in an audit", ""),
        "audit_mark": ("Accuracy that passes, %", "Below it, the annotator is flagged and more is drawn."),
        "audit_draws": ("Most draws in an audit", "Each doubles the sample."),
        "final_check": ("Share of the final labels to check, %", "The accuracy estimate needs this."),
        "strict_audit": (
            "Propose removal as soon as an audit is under the mark",
            "The paper's rule. On so few items it also catches many careful people.",
        ),
    },
    "What counts as agreeing": {
        "tolerance": ("Steps apart on a scale", "For ordinal answers, and each bound of a duration."),
        "revision_tolerance": (
            "Tokens by which revisions may differ",
            "In the test, at the gate and in audits.",
        ),
        "span_overlap": (
            "Words that two spans must share, %",
            "Of the words in either. Spans that are this close, with the same label, count as one.",
        ),
        "set_overlap": (
            "Spans or options that two answers must share, %",
            "Of those in either. In the test, at the gate and in audits.",
        ),
        "compare_revisions": ("Compare revisions as well as labels", ""),
    },
    "Watching the work": {
        "gold_checks": ("Hidden gold checks, %", "Of the items annotated. 0 turns them off."),
        "too_fast": ("Too fast, in seconds", "Five such answers in a row bring a warning. 0 turns it off."),
    },
}
UDS_GROUPS = ("Screening", "What counts as agreeing", "Watching the work")


class PercentField(forms.FloatField):
    """Typed as a percentage, kept as a fraction."""

    def clean(self, value: Any) -> float:
        return round(super().clean(value) / 100, 8)


class DatesField(forms.CharField):
    def clean(self, value: Any) -> list[date]:
        try:
            return [date.fromisoformat(part) for part in re.split(r"[\s,;]+", super().clean(value)) if part]
        except ValueError:
            raise forms.ValidationError("Write each date as year-month-day, such as 2027-03-01.") from None


class PlanForm(forms.Form):
    def __init__(self, study: Study, plan: Plan, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        unused = Tolerance.__annotations__.keys() - study.protocol.tolerances
        self._groups = {
            title: [name for name in GROUPS[title] if name not in unused]
            for title in (GROUPS if study.plan == Study.Plan.EDER else UDS_GROUPS)
        }
        for title, names in self._groups.items():
            self.fields |= {name: _field(name, getattr(plan, name), *GROUPS[title][name]) for name in names}

        self.fields["pass_mark"].help_text = marking_rule(study, plan)

    def groups(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        return ((title, [self[name] for name in names]) for title, names in self._groups.items() if names)


def marking_rule(study: Study, plan: Plan) -> str:
    """How the test treats revisions, which is stricter than people expect. Empty if the protocol has none."""
    if "compare_revisions" not in study.protocol.tolerances:
        return ""
    if not plan.compare_revisions:
        return "Revisions are not compared: the label alone decides."
    most = plan.revision_tolerance
    gap = f"more than {most} word{pluralize(most)}" if most else "one word"
    outcome = "earns only part of the credit" if plan.places else "is a miss"
    return f"The right label with a cut that differs by {gap} {outcome}."


def _field(name: str, value: Any, label: str, help_text: str) -> forms.Field:
    words: dict[str, Any] = {"label": label, "help_text": help_text}
    declared = Plan.model_fields[name]
    if declared.annotation is bool:
        return forms.BooleanField(required=False, initial=value, **words)
    if name == "release_dates":
        return DatesField(required=False, initial=", ".join(map(str, value)), max_length=200, **words)
    least, most = declared.metadata[0].ge, declared.metadata[1].le
    if label.endswith("%"):
        return PercentField(
            min_value=round(least * 100), max_value=round(most * 100), initial=f"{value * 100:g}", **words
        )
    if declared.annotation is float:
        return forms.FloatField(min_value=least, max_value=most, initial=f"{value:g}", **words)
    required = declared.annotation is int
    return forms.IntegerField(min_value=least, max_value=most, initial=value, required=required, **words)


class PanelForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=1000, initial=60, label="Items")


class ExplanationForm(forms.Form):
    item = RowNumberField()
    explanation = forms.CharField(required=False, max_length=2000)
