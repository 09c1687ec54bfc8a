"""Asking the planner to compare plans, and adopting one."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from annotation import jobs
from annotation.actions.studies import check_choice, update_study
from annotation.errors import InputError
from annotation.models import Job, Member, Role, Study
from qc.loop.actions.managing import change_plan
from qc.loop.models import plan_of
from qc.loop.offers import OFFERS, fixed
from qc.stats.stopping import Rule

KIND = "planner"
MOST_PAY, MOST_ANNOTATORS = 1_000_000, 100_000
# Under this, a majority of annotators is no better than one of them.
LEAST_GUESS = 0.5


def obstacle(study: Study) -> str:
    """Why there is nothing to compare, if there is not."""
    if not any(question.rules.is_voted for question in study.protocol.questions):
        return "This protocol’s answers cannot be compared, so no plan can tell a right one from a wrong one."
    return (
        "" if study.item_count() else "Import items first: what a plan costs depends on how many there are."
    )


@transaction.atomic
def compare_plans(
    by: Member, pay: Mapping[str, float], *, annotators: int, guess: float, prefer_guess: bool = False
) -> Job:
    """`pay` is for one judgement, by role. `guess` is how often annotators are right, until measured."""
    study = by.study
    if reason := obstacle(study):
        raise InputError(reason)
    if pay.keys() != set(Role.values) or not all(0 <= amount <= MOST_PAY for amount in pay.values()):
        raise InputError(f"Give a pay of 0 to {MOST_PAY:,} for each of {', '.join(Role.values)}.")
    if not 1 <= annotators <= MOST_ANNOTATORS:
        raise InputError(f"There can be 1 to {MOST_ANNOTATORS:,} annotators, not {annotators}.")
    if not LEAST_GUESS <= guess <= 1:
        raise InputError(f"The guess is a share from {LEAST_GUESS} to 1, not {guess:g}.")
    arguments = {"pay": dict(pay), "annotators": annotators, "guess": guess, "prefer_guess": prefer_guess}
    job = jobs.enqueue(KIND, study, arguments, key=f"{KIND}:{study.pk}", by=by)
    # One that was waiting already takes the new figures.
    Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(arguments=arguments)
    job.refresh_from_db()
    return job


def latest_comparison(study: Study) -> Job | None:
    return study.jobs.filter(kind=KIND).order_by("pk").last()


@transaction.atomic
def adopt(study: Study, name: str) -> None:
    """One of `OFFERS`. The plan's other settings stay, and so does the `uds` plan where nobody reviews."""
    check_choice("plan", name, list(OFFERS))
    _, quota, review = OFFERS[name]
    settings: dict[str, Any] = {"replicas": quota.most, "certainty": quota.certainty or None}
    if quota.certainty:
        settings["least_replicas"] = quota.least
    if review or study.plan == Study.Plan.EDER:
        settings["plan"] = Study.Plan.EDER if review else Study.Plan.NONE
    update_study(study, **settings)
    if review:
        change_plan(study, **review)


def quota_of(study: Study) -> Rule:
    return (
        Rule(study.first_quota, study.replicas, study.certainty) if study.certainty else fixed(study.replicas)
    )


def adopted(study: Study) -> str | None:
    """The offer that the study follows, if it follows one."""
    plan, reviewed = plan_of(study).model_dump(), study.plan == Study.Plan.EDER
    for name, (_, quota, review) in OFFERS.items():
        if (quota, bool(review)) == (quota_of(study), reviewed) and (review or {}).items() <= plan.items():
            return name
    return None
