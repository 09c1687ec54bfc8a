from typing import Any

from django import forms

from annotation.actions.machine_uses import FEWEST_CHECKS, MOST_CHECKS, machines_of
from annotation.models import Member, Study
from frontend.quality.forms import PercentField

USUAL_CHECKS = 200


class MachineField(forms.ModelChoiceField):
    def __init__(self, *, required: bool = False, **options: Any) -> None:
        off = None if required else "Off"
        super().__init__(Member.objects.none(), required=required, empty_label=off, **options)

    def label_from_instance(self, machine: Any) -> str:
        return machine.name


class MachinesForm(forms.Form):
    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if isinstance(field, MachineField):
                field.queryset = machines_of(study)


class UsesForm(MachinesForm):
    aiming_machine = MachineField(
        label="Aim inspection",
        help_text="Labels that it disagrees with are listed as likely mistakes and, if the plan has "
        "inspectors, inspected first.",
    )
    voting_machine = MachineField(
        label="Count as one answer",
        help_text="In asking until sure, weighted by its record. An item still gets its first judgements "
        "from people: to save the most, lower “Judgements before stopping early” to 1.",
    )
    suggesting_machine = MachineField(
        label="Suggest to annotators",
        help_text="Its answer is filled in for them to correct. It pulls people toward it, which raises "
        "their agreement. Reviews and tests never show it.",
    )
    unsuggested_share = PercentField(
        label="% of the items shown without",
        min_value=5,
        max_value=95,
        help_text="Drawn at random, to measure the time saved and the pull.",
    )


class RestForm(MachinesForm):
    machine = MachineField(required=True)
    checks = forms.IntegerField(
        label="Random items for people to check",
        min_value=FEWEST_CHECKS,
        max_value=MOST_CHECKS,
        help_text="With 200, an accuracy near 90% is known to about 4 points either way.",
    )
