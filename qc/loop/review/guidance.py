"""What aims guided inspection: a ranker from a higher package, and a machine's disagreement."""

import logging
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name

from annotation.models import Judgement, Member, Study
from annotation.models.work import FIRST_ROUND, MACHINE
from annotation.sql import bulk
from qc.loop.plan import Plan

logger = logging.getLogger(__name__)

# "module:function", added in `AppConfig.ready()`; the last one is used. It takes a study and ids of its
# judgements, and returns by id how likely each is to be wrong. It runs in a job, outside any transaction.
rankers: list[str] = []


def suspicion(study: Study, judgement_ids: Sequence[int]) -> Mapping[int, float]:
    """Empty when there is no ranker or it cannot tell yet. The whole sample is then random."""
    if not rankers or not judgement_ids:
        return {}
    try:
        return resolve_name(rankers[-1])(study, judgement_ids)
    except Exception:  # Inspection must go on without it.
        logger.exception("The ranker failed on the study %s", study.slug)
        return {}


def likely_mistakes(study: Study, plan: Plan, judgement_ids: Sequence[int]) -> Mapping[int, float]:
    """By judgement, the higher the likelier it is wrong: by the ranker, the aiming machine, or both."""
    chances = suspicion(study, judgement_ids) if plan.guided else {}
    differs = _differing(study.aiming_machine, plan, judgement_ids) if study.aiming_machine else {}
    if not chances:
        return {pk: 1 for pk in differs if differs[pk]}
    # Bayes' rule, with the rate of disagreement for the machine's rate of error. So a poor one moves little.
    rate = (sum(differs.values()) + 1) / (len(differs) + 2)
    factors = {True: (1 - rate / 2) / rate, False: rate / 2 / (1 - rate), None: 1}
    return {pk: chance / (1.001 - chance) * factors[differs.get(pk)] for pk, chance in chances.items()}


def _differing(machine: Member, plan: Plan, judgement_ids: Sequence[int]) -> dict[int, bool]:
    found, protocol = dict[int, bool](), machine.study.protocol
    for chunk in bulk.chunks(judgement_ids):
        rows = list(Judgement.stored.filter(pk__in=chunk).values_list("pk", "item", "answers"))
        own = machine.judgements.filter(FIRST_ROUND, item__in=[row[1] for row in rows], standing=MACHINE)
        its = dict(own.values_list("item", "answers"))
        found |= {pk: not plan.agree(protocol, given, its[item]) for pk, item, given in rows if item in its}
    return found
