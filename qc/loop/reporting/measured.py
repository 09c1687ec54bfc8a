"""How often a study's people have been right so far, from the best evidence that it has."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import Count

from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT, FIRST_ROUND
from annotation.protocols import Protocol
from qc.loop.models import plan_of
from qc.loop.reporting.figures import quality_figures
from qc.loop.review.cases import load_cases

# With fewer, a guess is likely to be nearer the truth.
FEWEST_CHECKS = 30
MOST_PAIRS = 5000
# How many wrong answers are taken to be tempting where a question has no scale, and at most.
OPEN_RIVALS, MOST_RIVALS = 3, 9


class Accuracy(NamedTuple):
    share: float
    # "inspection", "gold", "agreement" or "expert". The planner adds "guess" and "assumed".
    source: str
    checked: int = 0


def measured(study: Study) -> tuple[Accuracy | None, Accuracy | None]:
    """The annotators' and the inspectors'. None where there are too few checks."""
    figures = quality_figures(study)
    first = figures["first_pass"]
    if first and first["checked"] >= FEWEST_CHECKS:
        annotators: Accuracy | None = Accuracy(first["estimate"], "inspection", first["checked"])
    else:
        annotators = _pooled(figures["people"], "gold") or _from_agreement(study)
    return annotators, _pooled(figures["people"], "expert")


def rivals(protocol: Protocol) -> int:
    """Among how many wrong answers the mistakes on an item are spread."""
    asked = (q.rules for q in protocol.questions if q.rules.is_voted and q.is_asked({}))
    count = sum(len(rules.values) - 1 if rules.values else OPEN_RIVALS for rules in asked)
    return min(max(count, 1), MOST_RIVALS)


def _pooled(people: Mapping[str, Mapping[str, Any]], source: str) -> Accuracy | None:
    records = [person[source] for person in people.values() if source in person]
    agreed, checked = (sum(record[key] for record in records) for key in ("agreed", "checked"))
    return Accuracy(agreed / checked, source, checked) if checked >= FEWEST_CHECKS else None


def _from_agreement(study: Study) -> Accuracy | None:
    """Two annotators agree if both are right, or if both pick the same wrong answer.

    Only an item's first two count, since it may get others because these differ.
    """
    counts = Judgement.objects.filter(FIRST_ROUND, study=study, standing=CURRENT).values("item")
    shared = counts.annotate(given=Count("pk")).filter(given__gt=1).order_by("item")
    cases = load_cases(study.protocol, plan_of(study), shared.values_list("item", flat=True)[:MOST_PAIRS])
    pairs = ((case, case.at(Level.ANNOTATION)) for case in cases.values())
    agreed = [case.same(given[0].answers, given[1].answers) for case, given in pairs if len(given) > 1]
    if len(agreed) < FEWEST_CHECKS:
        return None
    share, alike = sum(agreed) / len(agreed), 1 / rivals(study.protocol)
    accuracy = (alike + math.sqrt(max(share * (1 + alike) - alike, 0))) / (1 + alike)
    return Accuracy(min(accuracy, 1), "agreement", len(agreed))
