"""The test that candidates take, and the gold items hidden among annotators' work."""

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation import versions
from annotation.actions.queue import give_back
from annotation.actions.slots import cancel, reserve
from annotation.actions.studies import lock_study
from annotation.errors import InvalidAnswer
from annotation.models import Gold, Item, Judgement, Lease, Level, Member, Role, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import COUNTED, CURRENT, UNFILLED
from annotation.protocols import Subject
from annotation.queue.order import shuffled_position
from qc.loop.models import Feedback, Verdict, plan_of
from qc.loop.plan import Plan

Decision = Verdict.Decision
# A test is drawn from this many of the oldest gold items.
POOL = 2000
# The round in which those who passed go through their misses.
TRAINING = 2


def gold_of(study: Study) -> QuerySet[Gold]:
    # With a join, SQLite would go through the study's items rather than through the gold.
    return Gold.objects.filter(Exists(Item.stored.filter(IN_USE, pk=OuterRef("item"), study=study)))


def results(study: Study) -> QuerySet[Verdict]:
    return Verdict.objects.filter(member__study=study, level=Level.SCREENING)


def untested(study: Study) -> QuerySet[Member]:
    return study.members.filter(status=Member.Status.CANDIDATE).exclude(
        pk__in=results(study).values("member")
    )


def drawn_test(study: Study, plan: Plan) -> list[int]:
    """The test's items, the same for everyone. Empty while gold is still being made one item at a time."""
    gold = list(gold_of(study).order_by("pk").values_list("item", "item__key", "intake")[:POOL])
    if len(gold) < plan.test_items and not any(intake for _, _, intake in gold):
        return []
    gold.sort(key=lambda row: shuffled_position(study, f"test:{row[1]}"))
    return [item for item, _, _ in gold[: plan.test_items]]


@transaction.atomic
def screen(member: Member) -> str:
    """Give a candidate the test if they have none, or grade it once all is answered. Safe to repeat.

    Takes no lock but the member's, and keeps `member.status` up to date. Returns "passed", "failed",
    "testing" (the slots are reserved), "ranked" (graded, but places are not yet given out) or "no_test".
    """
    row = Member.objects.select_for_update(no_key=True).values_list("status", flat=True)
    member.status = row.get(pk=member.pk)
    if member.status != Member.Status.CANDIDATE:
        return "passed" if member.status == Member.Status.ACTIVE else "failed"
    slots = member.reserved.filter(level=Level.SCREENING, round=1)
    if slots.filter(state__in=UNFILLED).exists():
        return "testing"
    if verdict := member.verdicts.filter(level=Level.SCREENING).first():
        return "ranked" if verdict.decision == Decision.RANKED else "failed"
    study, plan = member.study, plan_of(member.study)
    if study.plan == Study.Plan.NONE or not plan.test_items:
        _activate(member)
        return "passed"
    # A test that was broken off goes on with the items that have no answer that counts.
    answered = _test_answers(member).values_list("item", flat=True)
    owed = slots.filter(item__gold__isnull=False, item__withdrawn="").exclude(item__in=answered)
    wanted = set(owed.values_list("item", flat=True)) if answered else drawn_test(study, plan)
    if wanted:
        order = sorted(wanted, key=lambda item: shuffled_position(study, f"{member.pk}:{item}"))
        reserve(member, Level.SCREENING, order)
        return "testing"
    return _grade(member, plan) if answered else "no_test"


def screen_all(study: Study, candidates: QuerySet[Member]) -> None:
    """Crowd workers are left out: they are screened when they come."""
    if invited := list(candidates.exclude(Member.is_screened_on_arrival.q())):
        plan = plan_of(study)
        for candidate in invited if not plan.test_items or drawn_test(study, plan) else []:
            screen(candidate)


def _test_answers(member: Member) -> QuerySet[Judgement]:
    answers = member.judgements.filter(level=Level.SCREENING, round=1, standing__in=COUNTED)
    return answers.filter(item__gold__isnull=False, item__withdrawn="")


def _credits(member: Member, plan: Plan) -> dict[tuple[int, int], float]:
    """The credit for each test answer, by the ids of its judgement and item."""
    rows = _test_answers(member).order_by("pk").values_list("pk", "item", "answers", "item__gold__answers")
    return {(pk, item): plan.credit(member.study.protocol, given, gold) for pk, item, given, gold in rows}


def _grade(member: Member, plan: Plan) -> str:
    _test_answers(member).update(locked=True)
    credits = list(_credits(member, plan).values())
    verdict = Verdict(member=member, level=Level.SCREENING, checked=len(credits), threshold=plan.pass_mark)
    verdict.agreed = sum(credits) if plan.places else credits.count(1)
    if verdict.share < plan.pass_mark:
        verdict.decision = Decision.FAILED
    else:
        verdict.decision = Decision.RANKED if plan.places else Decision.PASSED
    verdict.save()
    versions.count_write(member)
    if verdict.decision == Decision.PASSED:
        _admit(member, plan)
    return str(verdict.decision)


def _admit(member: Member, plan: Plan) -> None:
    _activate(member)
    if member.is_shown_gold:
        misses = [key for key, credit in _credits(member, plan).items() if credit < 1]
        reserve(member, Level.SCREENING, [item for _, item in misses], round=TRAINING)
        Feedback.objects.bulk_create(Feedback(judgement_id=pk, member=member, read=True) for pk, _ in misses)


def check_training(judgement: Judgement) -> None:
    """Refuse an answer in training that the test would mark as a miss. The right one is on the page."""
    if (judgement.level, judgement.round) != (Level.SCREENING, TRAINING) or not judgement.counts:
        return
    item, study, given = judgement.item, judgement.study, judgement.answers
    gold = Gold.objects.filter(item=item).values_list("answers", flat=True).first() or {}
    plan, subject = plan_of(study), Subject(study.protocol.marks, item.spans, item.tokens)
    for question in study.protocol.questions:
        name = question.name
        if name in gold and not (name in given and plan.same(question, given[name], gold[name])):
            cause = question.rules.difference(given.get(name, gold[name]), gold[name], subject)
            raise InvalidAnswer({name: [f"{cause} Give the answer shown, or skip the item."]})


def _activate(member: Member) -> None:
    member.status = Member.Status.ACTIVE
    Member.objects.filter(pk=member.pk, status=Member.Status.CANDIDATE).update(status=member.status)


@transaction.atomic
def fill_places(study: Study, plan: Plan, *, now: bool = False) -> None:
    """Admit the best of the ranked candidates, once there are two for each place or no more are expected."""
    if not _ranking(study, plan, now)[0]:
        return  # Before the lock, which would outdate the study's figures.
    lock_study(study)
    waiting, free = _ranking(study, plan, now)
    for place, verdict in enumerate(waiting):
        verdict.decision = Decision.PASSED if place < free else Decision.FAILED
        verdict.explanation = f"Ranked {place + 1} of {len(waiting)}, for {free} places."
        verdict.save(update_fields=["decision", "explanation"])
        if place < free:
            _admit(verdict.member, plan)


def _ranking(study: Study, plan: Plan, now: bool) -> tuple[list[Verdict], int]:
    """The results that are due for a decision, best first, and the number of free places."""
    ranked = results(study).filter(decision=Decision.RANKED, member__status=Member.Status.CANDIDATE)
    # A crowd worker's answers are pending until the platform confirms that the worker exists.
    confirmed = Judgement.objects.filter(member=OuterRef("member"), standing=CURRENT)
    ranked = ranked.filter(Exists(confirmed))
    waiting = sorted(ranked.select_related("member__study"), key=lambda verdict: (-verdict.share, verdict.pk))
    taken = results(study).filter(decision=Decision.PASSED, member__status=Member.Status.ACTIVE).count()
    free = max(plan.places - taken, 0) if plan.places else len(waiting)
    more_to_come = (
        untested(study).exists() or ranked.filter(Member.is_screened_on_arrival.q("member")).exists()
    )
    too_early = plan.places and not now and more_to_come and len(waiting) < 2 * free
    return [] if too_early else waiting, free


def waive(study: Study) -> None:
    """Without a plan, every candidate may annotate."""
    study.members.filter(status=Member.Status.CANDIDATE).update(status=Member.Status.ACTIVE, unadmitted=True)


def reinstate(study: Study) -> None:
    """Undo `waive`, but for those who have begun to annotate since."""
    waived = study.members.filter(unadmitted=True, role=Role.ANNOTATOR, status=Member.Status.ACTIVE)
    waived = waived.exclude(Member.is_machine.q())
    begun = Judgement.stored.filter(member=OuterRef("pk"), level=Level.ANNOTATION)
    idle = list(waived.filter(~Exists(begun)).values_list("pk", flat=True))
    waived.update(unadmitted=False)
    study.members.filter(pk__in=idle).update(status=Member.Status.CANDIDATE)
    give_back(Lease.objects.filter(member__in=idle))


def withdraw_tests(study: Study) -> None:
    """Cancel the test of whoever is no longer a candidate, such as someone admitted by hand."""
    tests = Slot.stored.filter(study=study, level=Level.SCREENING, state=Slot.State.OPEN, round=1)
    cancel(list(tests.exclude(reserved_for__status=Member.Status.CANDIDATE).values_list("pk", flat=True)))


def retire_test_items(study: Study) -> None:
    """Cancel the annotation of the test's items: every annotator has seen them, and they have gold."""
    tested = Slot.stored.filter(study=study, level=Level.SCREENING, state__in=[*UNFILLED, Slot.State.DONE])
    slots = Slot.objects.filter(item__in=set(tested.values_list("item", flat=True)), item__gold__isnull=False)
    waiting = slots.filter(level=Level.ANNOTATION, state__in=[Slot.State.HELD, Slot.State.OPEN])
    cancel(list(waiting.values_list("pk", flat=True)))


def hide_gold_checks(study: Study, share: float) -> None:
    """Slip gold items to those who are annotating just now, until they have had their share."""
    leases = Lease.objects.filter(
        member__study=study, outcome=Lease.Outcome.LIVE, slot__level=Level.ANNOTATION
    )
    for member in study.members.filter(role=Role.ANNOTATOR, pk__in=leases.values("member")):
        done = dict(member.judgements.filter(standing__in=COUNTED).values_list("level").annotate(Count("pk")))
        given = member.reserved.filter(level=Level.CHECK)
        if given.count() < int(done.get(Level.ANNOTATION, 0) * share):
            seen = Lease.objects.filter(item=OuterRef("item"), member=member)
            unseen = gold_of(study).filter(~Exists(seen)).exclude(item__in=given.values("item"))
            reserve(member, Level.CHECK, unseen.order_by("pk").values_list("item", flat=True)[:1])
