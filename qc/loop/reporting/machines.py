"""What machines did in a study: which labels they made, voted on or suggested, and with what effect."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.actions.machine_uses import machines_of
from annotation.models import Item, Judgement, Member, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT, FIRST_ROUND, MACHINE, RULINGS, WAITING
from annotation.protocols import Answers
from annotation.records import StudyRecords
from annotation.sql import bulk
from annotation.suggesting import SUGGESTED, UNSUGGESTED
from qc.final_labels import REVIEWS, settler
from qc.loop.models import plan_of
from qc.loop.review.bounds import interval
from qc.machine_part import answer_of, voter_of
from qc.stats.suggestions import Trial, effect
from qc.weighing import refit

Json = dict[str, Any]
MOST_DOUBTS = 2000


def machine_figures(study: Study) -> Json:
    """Machines go by their pseudonyms. A part is None where no machine has that use."""
    machines = list(machines_of(study))
    given = Judgement.objects.filter(member__in=machines, standing=MACHINE, item__withdrawn="")
    counts = dict(given.values_list("member").annotate(Count("pk"))) if machines else {}
    # Imported labels may name a machine that is no member here.
    marked = study.judgements.filter(notes__has_any_keys=["machine", SUGGESTED, UNSUGGESTED]).exists()
    aimed = study.aiming_machine if study.plan == Study.Plan.EDER else None
    return {
        "machines": [{"name": one.pseudonym, "judgements": counts.get(one.pk, 0)} for one in machines],
        "aiming": aimed and {"name": aimed.pseudonym},
        "voting": _voting(study),
        "labelling": _labelling(study),
        "imported_votes": _imported_votes(study) if marked else [],
        "suggesting": _suggesting(study) if marked else [],
    }


def _without_review(study: Study) -> QuerySet[Item]:
    reviews = Judgement.objects.filter(item=OuterRef("pk"), standing=CURRENT, level__in=REVIEWS)
    return study.items.filter(IN_USE, ~Exists(reviews), gold=None)


def _has(**conditions: Any) -> Exists:
    return Exists(Judgement.objects.filter(FIRST_ROUND, item=OuterRef("pk"), **conditions))


def _voting(study: Study) -> Json | None:
    """How many final labels it had a vote in."""
    if not (voter := voter_of(study)):
        return None
    led = _has(standing=CURRENT, notes__has_key=SUGGESTED)
    voted = _without_review(study).filter(_has(standing=CURRENT), _has(member=voter, standing=MACHINE), ~led)
    return {"name": voter.pseudonym, "labels": voted.count()}


def _imported_votes(study: Study) -> list[Json]:
    """For each machine that had a vote in an imported label: how many final labels rest on one."""
    voted = study.judgements.filter(
        FIRST_ROUND, standing=CURRENT, notes__has_key="machine", item__in=_without_review(study)
    )
    labels = Counter(str(notes["machine"]) for notes in voted.values_list("notes", flat=True).iterator(5000))
    return [{"name": name, "labels": count} for name, count in sorted(labels.items())]


def _labelling(study: Study) -> Json | None:
    """The accuracy of its labels is their agreement with people's, on the random sample that is finished."""
    if not (machine := study.labelling_machine):
        return None
    handed = study.items.filter(IN_USE, _has(member=machine, standing=MACHINE), handover__isnull=False)
    its_own = _without_review(study).filter(
        ~_has(standing=CURRENT), pk__in=handed.filter(handover__checked=False)
    )
    drawn = handed.filter(handover__checked=True)
    waiting = Slot.stored.filter(FIRST_ROUND, item=OuterRef("pk"), state__in=WAITING)
    finished, plan = drawn.filter(~Exists(waiting)), plan_of(study)
    outcomes = Counter(
        "tied" if final is None else "right" if plan.agree(study.protocol, its, final) else "wrong"
        for _, its, final in _beside_people(machine, finished)
    )
    found: Json = {"name": machine.pseudonym, "labels": its_own.count(), "drawn": drawn.count()}
    found |= {"checked": (checked := outcomes.total()), "tied": outcomes["tied"]}
    if not (decided := checked - outcomes["tied"]):
        return found | dict.fromkeys(("accuracy", "low", "high"))
    # Where people are tied the machine may be right or wrong, so the interval allows for both.
    low, high = interval(outcomes["right"], checked)[0], interval(checked - outcomes["wrong"], checked)[1]
    return found | {"accuracy": outcomes["right"] / decided, "low": low, "high": high}


def _beside_people(machine: Member, items: QuerySet[Item]) -> Iterator[tuple[int, Answers, Answers | None]]:
    """Of the items that people have labelled: the id, the machine's answers, and theirs unless tied."""
    study = machine.study
    refit(study)
    settle, records = settler(study, people_only=True), StudyRecords(study)
    for ids in bulk.chunks(list(items.order_by("pk").values_list("pk", flat=True))):
        for pk, item in records.items(ids).items():
            if (its := answer_of(item, machine)) and (final := settle(item)):
                yield pk, its.answers, None if final.ties else final.answers


def _suggesting(study: Study) -> list[Json]:
    """For each machine whose answers were ever shown, whether or not they still are."""
    noted = study.judgements.filter(
        FIRST_ROUND, notes__has_any_keys=[SUGGESTED, UNSUGGESTED], standing=CURRENT
    )
    trials: dict[str, list[Trial]] = defaultdict(list)
    shown, plan = Counter[str](), plan_of(study)
    for rows in bulk.chunks(
        noted.order_by("pk").values_list("item", "answers", "notes", "seconds").iterator(5000)
    ):
        own = Judgement.objects.filter(FIRST_ROUND, item__in=[row[0] for row in rows], standing=MACHINE)
        its = {row[:2]: row[2] for row in own.values_list("item", "member__pseudonym", "answers")}
        for item, answers, notes, seconds in rows:
            name = str(notes.get(SUGGESTED) or notes.get(UNSUGGESTED))
            shown[name] += SUGGESTED in notes
            if (item, name) in its:
                agrees = plan.agree(study.protocol, answers, its[item, name])
                trials[name].append(Trial(item, SUGGESTED in notes, agrees, seconds))
    return [{"name": name, "judgements": shown[name], **effect(trials[name])} for name in sorted(shown)]


def doubted_labels(study: Study) -> list[int]:
    """The first items whose final label the aiming machine disagrees with, and no expert has settled."""
    if not (machine := study.aiming_machine):
        return []
    ruled = Judgement.objects.filter(item=OuterRef("pk"), standing=CURRENT, level__in=RULINGS)
    both = Item.objects.filter(
        IN_USE, _has(standing=CURRENT), _has(member=machine, standing=MACHINE), study=study
    )
    plan = plan_of(study)
    doubted = (
        pk
        for pk, its, final in _beside_people(machine, both.filter(~Exists(ruled), gold=None))
        if final is not None and not plan.agree(study.protocol, its, final)
    )
    return list(islice(doubted, MOST_DOUBTS))
