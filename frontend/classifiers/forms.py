from typing import Any

from django import forms

from annotation.models import Study
from learning.classifiers.schedule import offered_models


class ScheduleForm(forms.Form):
    every = forms.IntegerField(
        label="Retrain after this many new final labels",
        min_value=0,
        max_value=1_000_000,
        help_text="0 turns it off. After a slow run there is a pause, so a large study retrains less often.",
    )
    model = forms.ChoiceField(label="Model to retrain")
    uncertain_first = forms.BooleanField(
        label="Hand out the items that the model is least sure of first",
        required=False,
        help_text="Annotators see no prediction. Until all are done, the labels are no random sample.",
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["model"].choices = [(name, name) for name in offered_models(study)]  # type: ignore[attr-defined]
