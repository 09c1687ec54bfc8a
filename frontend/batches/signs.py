"""Taking a worker's counts, and showing them to the manager beside time and gold accuracy."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import BigIntegerField
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from annotation.errors import InputError, VendlerError
from annotation.models import Gold, Judgement
from crowd import signs
from crowd.auth import attempt_of
from crowd.models import Attempt
from qc.loop.models import plan_of


class ReportForm(forms.Form):
    """Whole numbers only, so that no text can be stored."""

    lease = forms.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    visit = forms.IntegerField(min_value=0, max_value=2**32 - 1)
    copies = forms.IntegerField(min_value=0, max_value=signs.MAX_COUNT)
    pastes = forms.IntegerField(min_value=0, max_value=signs.MAX_COUNT)
    departures = forms.IntegerField(min_value=0, max_value=signs.MAX_COUNT)


@csrf_exempt
@require_POST
def report(request: HttpRequest, token: str) -> HttpResponse:
    """Outside the API, where any request takes up a lapsed attempt again. Looking at a tab should not."""
    form = ReportForm(request.POST)
    try:
        attempt = attempt_of(token)
        if not form.is_valid():
            raise InputError(" ".join(f"{name}: {errors[0]!s}" for name, errors in form.errors.items()))
        counts = form.cleaned_data
        signs.record(attempt, counts.pop("lease"), counts.pop("visit"), counts)
    except VendlerError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", error.status)
    return HttpResponse(status=204)


def review(attempt: Attempt, judgements: Sequence[Judgement]) -> dict[str, Any]:
    """What the attempt's page shows of how the work was done."""
    study, counted = attempt.batch.study, signs.is_counted(attempt)
    counts = signs.by_item(attempt) if counted else {}
    gold = dict(Gold.objects.filter(item__in={j.item_id for j in judgements}).values_list("item", "answers"))
    plan = plan_of(study)
    right = [plan.agree(study.protocol, j.answers, gold[j.item_id]) for j in judgements if j.item_id in gold]
    return {
        "rows": [(judgement, counts.get(judgement.item_id)) for judgement in judgements],
        "counted": counted,
        "totals": signs.by_attempt([attempt]).get(attempt.pk),
        "gold": {"right": sum(right), "checked": len(right)},
    }
