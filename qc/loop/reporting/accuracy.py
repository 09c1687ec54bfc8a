"""A study's first-pass and final accuracy, from its blind random checks alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, Exists, OuterRef

from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT
from annotation.sql import bulk
from qc.final_labels import REVIEWS
from qc.loop.models import Draw, Entry, plan_of
from qc.loop.reporting.estimator import Estimate, Stratum, estimate
from qc.loop.review.cases import load_cases
from qc.loop.review.final_check import final_draws, outcomes
from qc.loop.review.referrals import unruled


@dataclass
class Inspected:
    """A lot's first random sample: whether each first answer, before any feedback, met the reference."""

    member: int
    outcomes: list[bool] = field(default_factory=list)
    # Without the items that the model suspected. The lot's unchecked items hold no suspects either.
    ordinary: list[bool] = field(default_factory=list)
    inspections: int = 0
    # Misses whose item waits for a ruling.
    in_doubt: int = 0

    @property
    def trusted(self) -> bool:
        """Whether items had several inspectors. A lone one's mistakes would be taken for the annotator's."""
        return bool(self.ordinary) and self.inspections >= 1.5 * len(self.outcomes)


def inspected_lots(study: Study) -> dict[int, Inspected]:
    draws = Draw.objects.filter(
        sample__study=study, sample__level=Level.INSPECTION, sample__guided=False, sample__round=1
    )
    rows = list(draws.values_list("item", "suspect", "sample__lot", "sample__lot__member"))
    plan, lots = plan_of(study), dict[int, Inspected]()
    waiting = set(unruled(study).values_list("item", flat=True))
    for chunk in bulk.chunks(rows, 2000):
        cases = load_cases(study.protocol, plan, [row[0] for row in chunk])
        for item, suspect, lot_id, member in chunk:
            work = cases[item].work_of(member)
            if work and (agreed := cases[item].agrees(work[0])) is not None:
                lot = lots.setdefault(lot_id, Inspected(member))
                lot.outcomes.append(agreed)
                lot.in_doubt += not agreed and item in waiting
                lot.ordinary += [] if suspect else [agreed]
                lot.inspections += len(cases[item].at(Level.INSPECTION))
    return lots


def first_pass(study: Study, lots: dict[int, Inspected]) -> Estimate | None:
    """The accuracy of first answers, in the inspected lots that still count."""
    entries = Entry.objects.filter(lot__study=study, judgement__standing=CURRENT)
    sizes = dict(entries.values_list("lot").annotate(Count("pk")))
    strata = [
        Stratum(max(sizes.get(pk, 0) - len(lot.outcomes), 0), len(lot.outcomes), sum(lot.outcomes))
        for pk, lot in lots.items()
    ]
    right, checked = sum(s.right for s in strata), sum(s.checked for s in strata)
    in_doubt = sum(lot.in_doubt for lot in lots.values())
    return estimate(strata, known_right=right, known_wrong=checked - right - in_doubt, in_doubt=in_doubt)


def final_accuracy(study: Study, lots: dict[int, Inspected]) -> Estimate | None:
    """The accuracy of the final labels, gold aside. None until the final check has begun.

    Labels that rest on one annotator are judged, lot by lot, by that lot's random inspection and the final
    checks that fall in it. All others are judged by the final check alone.
    """
    checks = _final_checks(study)
    if not checks:
        return None
    current = Judgement.objects.filter(standing=CURRENT, level__in=[Level.ANNOTATION, *REVIEWS])
    labelled = study.items.filter(Exists(current.filter(item=OuterRef("pk"))), gold=None).count()
    others = current.filter(item=OuterRef("judgement__item")).exclude(pk=OuterRef("judgement"))
    entries = Entry.objects.filter(lot__study=study, judgement__standing=CURRENT, judgement__item__gold=None)
    unchecked = Counter(
        lot
        for lot, item in entries.filter(~Exists(others)).values_list("lot", "judgement__item")
        if item not in checks
    )
    evidence = {pk: list(lot.ordinary) for pk, lot in lots.items() if lot.trusted}
    if all(check.lot in evidence for check in checks.values()):
        evidence = {}  # No check would be left to speak for the other labels.
    by_weight: dict[float, list[bool]] = defaultdict(list)
    for check in checks.values():
        (evidence[check.lot] if check.lot in evidence else by_weight[check.weight]).append(check.right)
    strata = [Stratum(unchecked[pk], len(found), sum(found)) for pk, found in evidence.items()]
    rest = max(labelled - len(checks) - sum(stratum.unchecked for stratum in strata), 0)
    spread = sum(weight * len(found) for weight, found in by_weight.items())
    strata += [
        Stratum(rest * weight * len(found) / spread, len(found), sum(found))
        for weight, found in by_weight.items()
    ]
    settled = sum(check.right or check.ruled for check in checks.values())
    return estimate(strata, known_right=settled, in_doubt=len(checks) - settled)


@dataclass
class _Check:
    # Whether the label, as it stood before the check, was right.
    right: bool
    # The expert has ruled since, so the label is now taken to be right either way.
    ruled: bool
    # One over its chance of being drawn.
    weight: float
    # The lot of the one annotator on whom the label rested, or 0.
    lot: int


def _final_checks(study: Study) -> dict[int, _Check]:
    rows = (
        final_draws(study).filter(item__gold=None).values_list("item", "sample__population", "sample__size")
    )
    weights = {item: population / size for item, population, size in rows}
    checks = {}
    for chunk in bulk.chunks(weights):
        entries = Entry.objects.filter(judgement__item__in=chunk, judgement__standing=CURRENT)
        lot_of = dict(entries.values_list("judgement__item", "lot"))
        for item, found in outcomes(study, chunk).items():
            lot = lot_of.get(item, 0) if found.alone else 0
            checks[item] = _Check(found.agreed, found.ruled, weights[item], lot)
    return checks
