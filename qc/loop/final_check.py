"""A last blind look at a random share of the final labels."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation import bulk
from annotation.actions.studies import lock_study
from annotation.models import Judgement, Level, Study
from annotation.records import StudyRecords
from qc.final_labels import settler
from qc.loop.models import Draw, Referral
from qc.loop.run import Run, lock_answers, refer, share_of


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
    current = Judgement.objects.filter(item=OuterRef("item"), standing=Judgement.Standing.CURRENT)
    labelled = final_draws(study).filter(Exists(current.filter(level=Level.ANNOTATION)))
    items = list(labelled.values_list("item", flat=True))
    if run.staff.ask(Level.FINAL_CHECK, items):
        return True
    settle = settler(study)
    for chunk in bulk.chunks(items):
        lock_answers(Level.FINAL_CHECK, chunk)
        differing = []
        for item, record in StudyRecords(study).items(chunk).items():
            checks = [j for j in record.judgements if (j.level, j.standing) == (Level.FINAL_CHECK, "current")]
            label = settle(record)
            if checks and label and not run.plan.agree(study.protocol, label.answers, checks[0].answers):
                differing.append(item)
        refer(study, differing, Referral.Reason.FINAL_CHECK)
    return False
