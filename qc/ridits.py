"""A study's ridit scales, counted by the database."""

from collections import Counter, defaultdict

from django.db.models import Count

from annotation.models import Judgement, Study
from annotation.models.work import CURRENT
from qc.stats.ridit import RiditScale, ridit_scale


def study_scales(study: Study) -> dict[str, RiditScale]:
    """By pseudonym, over each person's current judgements at every level."""
    counts: defaultdict[str, Counter[float]] = defaultdict(Counter)
    current = Judgement.objects.filter(study=study, standing=CURRENT)
    for person, confidence, times in current.values_list("member__pseudonym", "confidence").annotate(
        Count("pk")
    ):
        for rating in confidence.values():
            counts[person][rating] += times
    return {person: ridit_scale(own) for person, own in counts.items()}
