"""The planner's job: what each plan on offer would cost this study, and how good its labels would be."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import Any

from annotation import jobs
from annotation.errors import InputError
from annotation.models import Job, Role, Study
from qc.loop.actions import planning
from qc.loop.models import plan_of
from qc.loop.offers import OFFERS, OWN
from qc.loop.reporting.measured import Accuracy, measured, rivals
from qc.loop.review.staffing import CHAINS
from qc.loop.simulation import model
from qc.loop.simulation.people import EXPERT_ERRORS, INSPECTOR_ERRORS, reviewers

# Each plan is tried on about this many items: a small study several times, a large one scaled down.
MODELLED, MOST_RUNS = 20_000, 200


def compare_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    return compare(job.study, progress=partial(jobs.report_progress, job), **job.arguments)


def compare(
    study: Study,
    pay: Mapping[str, float],
    annotators: int,
    guess: float,
    prefer_guess: bool = False,
    progress: Callable[[float, str], None] = lambda share, step: None,
) -> dict[str, Any]:
    """For the whole study from its start, without screening. The plans come cheapest first."""
    if reason := planning.obstacle(study):
        raise InputError(reason)
    progress(0, "Measuring the accuracy so far")
    annotator, inspector = (None, None) if prefer_guess else measured(study)
    annotator = annotator or Accuracy(guess, "guess")
    inspector = inspector or Accuracy(reviewers(annotator.share)[0], "assumed")
    expert = 1 - (1 - inspector.share) * EXPERT_ERRORS / INSPECTOR_ERRORS

    own = planning.own_offer(study)
    offers = OFFERS if any(map(own.is_like, OFFERS.values())) else OFFERS | {OWN: own}
    items, labels, base = study.item_count(), rivals(study.protocol) + 1, plan_of(study, Study.Plan.EDER)
    rows = []
    for number, (name, offer) in enumerate(offers.items()):
        progress((number + 1) / (len(offers) + 1), offer.title)
        budget = MODELLED // max(offer.quota.most // 5, 1)
        size, runs = min(items, budget), min(max(budget // items, 1), MOST_RUNS)
        counts = [(size + label) // labels for label in range(labels)]
        # Fewer annotators for fewer items, so that lots keep their size.
        people = max(round(annotators * size / items), 1)
        setting = model.Setting(counts, people, annotator.share, inspector.share, expert, confusable=True)
        plan = None if offer.review is None else base.model_copy(update=offer.review)
        results = [model.run(setting, plan, offer.quota, seed) for seed in range(runs)]
        judgements = _by_role(results, items / size)
        rows.append(
            {
                "name": name,
                "title": offer.title,
                "reviewed": bool(plan),
                "judgements": judgements,
                "cost": sum(pay[role] * count for role, count in judgements.items()),
                "accuracy": fmean(result.final for result in results),
                "needs": offer.quota.most if offer.quota.most > annotators else None,
            }
        )
    return {
        "items": items,
        "settings": planning.settings_of(study),
        "annotator": annotator._asdict(),
        "inspector": inspector._asdict(),
        "expert": expert,
        "plans": sorted(rows, key=lambda row: (row["cost"], -row["accuracy"])),
    }


def _by_role(results: list[model.Result], scale: float) -> dict[str, int]:
    """The mean number of judgements, by the role whose work each level is."""
    counts = Counter[str]()
    for result in results:
        for level, count in result.judgements.items():
            counts[CHAINS[level][0] if level in CHAINS else Role.ANNOTATOR] += count
    return {role: round(counts[role] * scale / len(results)) for role in Role.values}
