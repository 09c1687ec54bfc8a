"""What must hold of a study at every moment. Each check works its answer out in a way of its own."""

from collections import Counter
from contextlib import contextmanager

from django.db import transaction

from annotation import summaries
from annotation.actions import queue
from annotation.models import Judgement, Member
from annotation.queue.counts import member_progress
from annotation.versions import version
from qc.loop.models import Loop, Remark, plan_of
from qc.loop.reporting.figures import quality_figures
from qc.loop.reporting.funnel import Funnel
from qc.loop.review import referrals
from tests.support.loop import labels


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def present(study):
    return list(Member.objects.filter(study=study).exclude(status="removed").select_related("study"))


def counted(study):
    annotations = study.judgements.filter(level="annotation", standing__in=["current", "pending"])
    return Counter(annotations.values_list("item", flat=True))


def claimable(member):
    """The level and item of all that the queue gives the member, if nobody else takes any."""
    with rolled_back():
        queue.lock_member(member)
        while queue.take(member):
            pass
        in_hand = member.leases.filter(outcome="live", replaces=None)
        return list(in_hand.values_list("slot__level", "item"))


def assert_what_is_left_can_be_claimed(study):
    for member in present(study):
        said = member_progress(member)
        assert said["left"] == len(claimable(member))
        if said["skipped"]:
            with rolled_back():
                skipped = set(member.leases.filter(outcome="skipped").values_list("item", flat=True))
                queue.revisit_skipped(member)
                assert said["skipped"] == len(skipped & {item for _, item in claimable(member)})


def assert_the_funnel_adds_up(study):
    have, steps = counted(study), [stage.steps[0] for stage in Funnel(study, plan_of(study)).stages()]
    assert sum(step.done for step in steps) == have.total()
    wanted = sum(max(study.replicas, have[item]) for item in study.items.values_list("pk", flat=True))
    assert sum(step.wanted for step in steps) == wanted


def assert_no_question_is_dropped(study):
    """Each dispute and differing final check has a ruling, someone to give one, or the manager's notice."""
    current = study.judgements.filter(standing="current")
    rulings = current.filter(level="adjudication")
    disputed = Remark.objects.filter(judgement__level="annotation").values_list("judgement__item", flat=True)
    unsettled = {item for item in disputed if not rulings.filter(item=item).exists()}
    if Loop.objects.get(study=study).finished:
        finals = dict(
            zip(study.items.order_by("pk").values_list("pk", flat=True), labels(study), strict=True)
        )
        for check in current.filter(level="final_check"):
            differs = finals[check.item_id] and finals[check.item_id][0] != check.answers["relation"]
            if differs and not rulings.filter(item=check.item_id, pk__gt=check.pk).exists():
                unsettled.add(check.item_id)
    if not unsettled:
        return
    unsettled -= set(referrals.unowned(study).values_list("item", flat=True))
    unsettled -= set(
        Judgement.objects.filter(level="adjudication", standing="pending").values_list("item", flat=True)
    )
    for member in present(study):
        unsettled -= {item for _, item in claimable(member)}
    assert not unsettled or any("Adjudication" in wait.label and not wait.on for wait in waits(study))


def waits(study):
    return Funnel(study, plan_of(study)).waits()


def assert_the_stored_report_is_current(study):
    """Or known to be outdated. It is stored anew for the next check."""
    stored = study.summaries.filter(key="report?", fingerprint=version(study)).first()
    fresh = summaries.refresh(study, "report")
    assert stored is None or stored.data["markdown"] == fresh["markdown"]


def results(study):
    figures = quality_figures(study)
    return labels(study), figures["first_pass"], figures["final"]
