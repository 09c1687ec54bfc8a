"""A study's first-pass and final accuracy, from its blind random checks alone."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT, RULINGS
from annotation.protocols import Answers
from annotation.sql import bulk
from qc.final_labels import REVIEWS
from qc.loop.models import Draw, Entry, plan_of
from qc.loop.reporting.estimator import Estimate, Stratum, estimate
from qc.loop.reporting.evidence import Basis, Check, Evidence, Finding, Label
from qc.loop.review.cases import Case, load_cases
from qc.loop.review.final_check import Outcome, final_draws, outcomes
from qc.loop.review.referrals import unruled


@dataclass
class Inspected:
    """A lot's first random sample: whether each first answer, before any feedback, met the reference."""

    member: int
    outcomes: list[bool] = field(default_factory=list)
    # By the inspectors' word where they have one, and without the items that the model suspected, since the
    # lot's unchecked items hold no suspects either.
    confirmed: list[bool] = field(default_factory=list)
    # Hits that rest on one inspector, who may share the mistake.
    single: int = 0
    # Misses whose item waits for a ruling.
    in_doubt: int = 0


def inspected_lots(study: Study) -> dict[int, Inspected]:
    draws = Draw.objects.filter(
        sample__study=study, sample__level=Level.INSPECTION, sample__guided=False, sample__round=1
    )
    rows = list(
        draws.filter(missed=False).values_list("item", "suspect", "sample__lot", "sample__lot__member")
    )
    plan, lots = plan_of(study), dict[int, Inspected]()
    waiting = set(unruled(study).values_list("item", flat=True))
    borrowing, unfinished = set[int](), set[int]()
    for chunk in bulk.chunks(rows, 2000):
        cases = load_cases(study.protocol, plan, ids := [row[0] for row in chunk])
        reviews = Judgement.objects.filter(item__in=bulk.ids(ids), level__in=REVIEWS, standing=CURRENT)
        imported = set(reviews.exclude(intake=None).values_list("item", flat=True))
        for item, suspect, lot_id, member in chunk:
            case = cases[item]
            if item in imported:
                borrowing.add(lot_id)
            elif case.work_of(member) and case.reference() is None:
                unfinished.add(lot_id)
            if (work := case.work_of(member)) and (agreed := case.agrees(work[0])) is not None:
                lot = lots.setdefault(lot_id, Inspected(member))
                lot.outcomes.append(agreed)
                lot.in_doubt += not agreed and item in waiting
                lot.single += agreed and [given.level for given in case.at(*REVIEWS)] == [Level.INSPECTION]
                if not suspect:
                    theirs = case.only(Level.INSPECTION).agrees(work[0]) if case.at(*RULINGS) else agreed
                    lot.confirmed.append(agreed if theirs is None else theirs)
    # Imported reviews may have been aimed at mistakes, so they are a random sample only with the rest of it.
    return {pk: lot for pk, lot in lots.items() if pk not in borrowing or pk not in unfinished}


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
    """The accuracy of the final labels, gold aside. None until the final check has begun."""
    current = Judgement.objects.filter(standing=CURRENT)
    made = current.filter(item=OuterRef("item"), level=Level.FINAL_CHECK)
    finals = _weights(final_draws(study).filter(Exists(made)))
    if not finals:
        return None
    reviews = _weights(Draw.objects.filter(sample__study=study, sample__level=Level.EXPERT))
    reviewed = current.filter(study=study, level__in=REVIEWS, item__gold=None).values_list("item", flat=True)
    entries = Entry.objects.filter(lot__study=study, judgement__standing=CURRENT, judgement__item__gold=None)
    plan, evidence = plan_of(study), Evidence()
    for chunk in bulk.chunks(sorted(finals.keys() | set(reviewed))):
        checked = [item for item in chunk if item in finals]
        found = outcomes(study, checked) if checked else {}
        lot_of = dict(entries.filter(judgement__item__in=checked).values_list("judgement__item", "lot"))
        for item, case in load_cases(study.protocol, plan, chunk).items():
            if item in found or case.at(*REVIEWS):
                label = _label(case, reviews.get(item))._replace(lot=lot_of.get(item, 0))
                evidence.add(_checked(label, case, found[item], finals[item]) if item in found else label)
                evidence.add_inspections(
                    _answers(case, Level.ANNOTATION), _answers(case, Level.INSPECTION), case.same
                )

    labels = current.filter(level__in=[Level.ANNOTATION, *REVIEWS])
    others = labels.filter(item=OuterRef("judgement__item")).exclude(pk=OuterRef("judgement"))
    alone = entries.filter(~Exists(others)).values_list("lot", "judgement__item")
    for lot, count in Counter(lot for lot, item in alone if item not in finals).items():
        evidence.add_unchecked(Basis.ALONE, count, lot)
    labelled = study.items.filter(Exists(labels.filter(item=OuterRef("pk"))), gold=None).count()
    evidence.add_unchecked(Basis.OTHER, max(labelled - evidence.labels, 0))
    return evidence.estimate({pk: lot.confirmed for pk, lot in lots.items()})


def _weights(draws: QuerySet[Draw]) -> dict[int, float]:
    rows = draws.filter(item__gold=None).order_by("pk")
    return {
        item: n / size for item, n, size in rows.values_list("item", "sample__population", "sample__size")
    }


def _answers(case: Case, level: str) -> list[Answers]:
    return [given.answers for given in case.at(level)]


def _before_the_check(case: Case) -> Case:
    """Without the rulings that followed the final check."""
    end = min((given.id for given in case.at(Level.FINAL_CHECK)), default=math.inf)
    earlier = [given for given in case.judgements if given.id < end or given.level != Level.ADJUDICATION]
    return replace(case, judgements=earlier)


def _label(case: Case, weight: float | None) -> Label:
    """`weight` is the item's in the expert's sample, if it was drawn for that."""
    before, annotations = _before_the_check(case), _answers(case, Level.ANNOTATION)
    if not before.at(*REVIEWS):
        return Label(Basis.ALONE if len(annotations) == 1 else Basis.OTHER)
    first, ruling = before.only(Level.INSPECTION, Level.AUDIT).reference(), before.only(*RULINGS).reference()
    if not annotations or first is None or first.ties:
        return Label(Basis.OTHER)
    review = None
    if ruling:
        if not (weight and before.at(Level.EXPERT)):
            return Label(Basis.OTHER)
        review = Check(Finding.RIGHT if case.same(first.answers, ruling.answers) else Finding.DISSENT, weight)
    if all(case.same(own, first.answers) for own in annotations):
        return Label(Basis.CONFIRMED, review=review)
    if first.level != Level.INSPECTION:
        return Label(Basis.OTHER)
    last = case.at(*RULINGS, Level.FINAL_CHECK)
    overruled = next(own for own in annotations if not case.same(own, first.answers))
    return Label(
        Basis.CORRECTED, review=review, restored=bool(last) and case.same(overruled, last[-1].answers)
    )


def _checked(label: Label, case: Case, outcome: Outcome, weight: float) -> Label:
    """With its final check. A ruling settles a difference only if it comes from a third person."""
    check, last = case.at(Level.FINAL_CHECK)[0], case.at(Level.FINAL_CHECK, Level.ADJUDICATION)[-1]
    if outcome.agreed:
        authors = {given.member for given in _before_the_check(case).at(*REVIEWS)}
        upheld_own = last.member in authors and not case.same(check.answers, last.answers)
        finding = Finding.STANDOFF if upheld_own else Finding.RIGHT
    else:
        finding = Finding.DISSENT if last.member == check.member else Finding.WRONG
    return label._replace(final=Check(finding, weight), in_doubt=not (outcome.agreed or outcome.ruled))
