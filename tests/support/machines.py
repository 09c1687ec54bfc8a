"""Studies in which a machine has answered beside the people."""

from annotation.models import Judgement, Member
from tests.support.agreement import answered_study, judged


def add_machine(study, answers, name="model", notes=None):
    """`answers` has one for each item in turn, and `notes` those of some by their place."""
    machine = Member.objects.create(study=study, name=name, origin=Member.Origin.IMPORTED)
    Judgement.objects.bulk_create(
        Judgement(
            study=study,
            item=item,
            member=machine,
            answers=given,
            notes=(notes or {}).get(place, {}),
            standing=Judgement.Standing.MACHINE,
        )
        for place, (item, given) in enumerate(zip(study.items.order_by("pk"), answers, strict=False))
    )
    return machine


def borderline_study():
    """Three people who always agree, and a machine that is wrong on 3 of 60 items."""
    truths = [{"distributive": n % 2} for n in range(60)]
    study = answered_study([[judged(name, truth) for name in ("ann", "bob", "cy")] for truth in truths])
    return study, add_machine(study, truths[1:4] + truths[3:])
