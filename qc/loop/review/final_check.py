"""A last blind look at a random share of the final labels."""

from dataclasses import replace
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation.actions.studies import lock_study
from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.final_labels import settler
from qc.loop.models import Draw, Referral, plan_of
from qc.loop.plan import share_of
from qc.loop.review.referrals import refer_again, unruled
from qc.loop.review.run import Run, lock_answers


def final_draws(study: Study) -> QuerySet[Draw]:
    return Draw.objects.filter(sample__study=study, sample__level=Level.FINAL_CHECK)


def draw_ahead(run: Run) -> None:
    """Draw from items as they arrive, so that pages can keep their answers from managers until the end."""
    last = run.study.samples.filter(level=Level.FINAL_CHECK).order_by("round").last()
    after, round_ = (last.through, last.round + 1) if last else (0, 1)
    items = run.study.items.filter(pk__gt=after or 0)
    if run.plan.final_check and (new := list(items.values_list("pk", flat=True))):
        with transaction.atomic():
            lock_study(run.study)
            if not run.study.samples.filter(level=Level.FINAL_CHECK, round=round_).exists():
                size = share_of(len(new), run.plan.final_check)
                run.draw(Level.FINAL_CHECK, new, size, round=round_, through=max(new))


def check(run: Run) -> bool:
    """Ask for the checks, and let the expert rule on each difference. Return whether any is outstanding."""
    study = run.study
    current = Judgement.objects.filter(item=OuterRef("item"), standing=CURRENT)
    labelled = final_draws(study).filter(Exists(current.filter(level=Level.ANNOTATION)))
    items = list(labelled.values_list("item", flat=True))
    if run.staff.ask(Level.FINAL_CHECK, items):
        return True
    for chunk in bulk.chunks(items):
        lock_answers(Level.FINAL_CHECK, chunk)
        waiting = set(unruled(study).filter(item__in=chunk).values_list("item", flat=True))
        for item, found in outcomes(study, chunk).items():
            if not found.agreed and not found.ruled and item not in waiting:
                refer_again(study, item, Referral.Reason.FINAL_CHECK)
    return False


class Outcome(NamedTuple):
    # Whether the label that was checked met the ruling that followed or, without one, the check.
    agreed: bool
    ruled: bool


def outcomes(study: Study, item_ids: list[int]) -> dict[int, Outcome]:
    """For those of a few hundred items that have a final check, and a label other than gold."""
    plan, settle, found = plan_of(study), settler(study), {}
    for item, record in StudyRecords(study).items(item_ids).items():
        given = [j for j in record.judgements if j.standing == CURRENT]
        at = next((n for n, j in enumerate(given) if j.level == Level.FINAL_CHECK), None)
        if at is None or record.gold:
            continue
        # The label under test leaves out later rulings, which saw the check. Later annotations did not.
        rulings = [j for j in given[at:] if j.level == Level.ADJUDICATION]
        checked = given[:at] + [
            j for j in given[at:] if j.level not in (Level.ADJUDICATION, Level.FINAL_CHECK)
        ]
        if label := settle(replace(record, judgements=checked)):
            truth = (rulings or [given[at]])[-1].answers
            agreed = not label.ties and plan.agree(study.protocol, label.answers, truth)
            found[item] = Outcome(agreed, bool(rulings))
    return found
