"""Asking the planner to compare plans, and adopting one."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from annotation import jobs
from annotation.actions.studies import check_choice, update_study
from annotation.errors import InputError
from annotation.models import Job, Member, Role, Study
from annotation.models.corpus import IN_USE
from qc.loop.actions.managing import change_plan
from qc.loop.models import plan_of
from qc.loop.offers import OFFERS, OWN, Offer
from qc.loop.plan import RECOMMENDED
from qc.stats.stopping import Rule

KIND = "planner"
MOST_PAY, MOST_ANNOTATORS = 1_000_000, 100_000
# Under this, a majority of annotators is no better than one of them.
LEAST_GUESS = 0.5


def obstacle(study: Study) -> str:
    """Why there is nothing to compare, if there is not."""
    if not any(question.rules.is_voted for question in study.protocol.questions):
        return "This protocol’s answers cannot be compared, so no plan can tell a right one from a wrong one."
    if not study.items.filter(IN_USE).exists():
        return "Import items first: what a plan costs depends on how many there are."
    return ""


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


def settings_of(study: Study) -> dict[str, Any]:
    """What adopting a plan may change. A comparison keeps it, so that the manager can go back."""
    return {"plan": study.plan, "aggregation": study.aggregation, "offer": own_offer(study)}


def _as_compared(study: Study) -> dict[str, Any]:
    job = study.jobs.filter(kind=KIND, state=Job.State.DONE).order_by("pk").last()
    return job.result["settings"] if job and job.result else settings_of(study)


def own_offer(study: Study) -> Offer:
    least, most = study.first_quota, study.replicas
    review = plan_of(study).model_dump(include=set(RECOMMENDED)) if study.plan == Study.Plan.EDER else None
    return Offer("The study’s own settings", Rule(least, most, study.certainty or 0), review)


def offers(study: Study) -> dict[str, Offer]:
    """`OFFERS`, and the settings that the study had at the last comparison."""
    title, quota, review = _as_compared(study)["offer"]
    return OFFERS | {OWN: Offer(title, Rule(*quota), review)}


@transaction.atomic
def adopt(study: Study, name: str) -> Offer:
    """One of `offers`. The plan's other settings stay, and so does the `uds` plan where nobody reviews."""
    before, offered = _as_compared(study), offers(study)
    check_choice("plan", name, list(offered))
    _, quota, review = offered[name]
    settings: dict[str, Any] = {"replicas": quota.most, "certainty": quota.certainty or None}
    if quota.certainty:
        settings["least_replicas"] = quota.least
    if name == OWN or (study.certainty and not quota.certainty):
        settings["aggregation"] = before["aggregation"]
    if review:
        settings["plan"] = Study.Plan.EDER
    elif study.plan == Study.Plan.EDER:
        settings["plan"] = Study.Plan.UDS if before["plan"] == Study.Plan.UDS else Study.Plan.NONE
    update_study(study, **settings)
    if review:
        change_plan(study, **review)
    return offered[name]


def adopted(study: Study) -> str | None:
    """The offer that the study follows, if it follows one."""
    own = own_offer(study)
    return next((name for name, offer in offers(study).items() if offer.is_like(own)), None)
