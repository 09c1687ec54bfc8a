"""What a manager does with a language model: preview a run, start it, cancel it, and see what failed."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count

from annotation import jobs
from annotation.access import require_unarchived, require_undeleted
from annotation.actions.studies import lock_study
from annotation.errors import Conflict, NotFound
from annotation.models import Item, Member, Study
from annotation.protocols import Answers
from learning.prelabelling import items, server
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.options import TRIAL, Options
from learning.prelabelling.planning import Plan, machine_name, make_plan
from learning.prelabelling.schema import reply_schema
from qc.blindness import hidden_items

JOB = "prelabel"
RUNNING = Run.State.RUNNING


class ShownFailure(NamedTuple):
    item: Item
    cause: str
    # Both are empty while the item is hidden from the member.
    reason: str
    reply: str
    hidden: bool


def preview(study: Study, options: Options) -> Plan:
    """Sends and stores nothing, and needs no server."""
    require_undeleted(study)
    return make_plan(study, options)


def dry_run(study: Study, options: Options) -> dict[str, Any]:
    """A preview as JSON."""
    plan = preview(study, options)
    return {
        "judgements": 0,
        "failed": 0,
        "machine": plan.options.name,
        "model": options.model,
        "destination": destination(),
        "requests": plan.requests,
        "tokens": {"in": plan.tokens_in, "out": plan.tokens_out},
        "examples": len(plan.examples),
        "changes": plan.changes,
        "prompt": plan.messages,
        "schema": reply_schema(study.protocol),
    }


def destination() -> str | None:
    """The host that text would go to, if one is set."""
    found = server.configured()
    return found.host if found else None


def start(study: Study, options: Options, by: Member | None = None) -> Run:
    """Begin a run that a job carries out."""
    plan = _checked_plan(study, options)
    if not plan.requests:
        raise Conflict(f"{plan.options.name} has no item left to answer.")
    with transaction.atomic():
        run = _open(study, plan, by, replaces=lambda other: other.status != RUNNING)
        run.job = jobs.enqueue(JOB, study, {"run": run.pk}, key=f"{JOB}:{run.pk}", by=by)
        run.save(update_fields=["job"])
    return run


def run_now(study: Study, options: Options, progress: Callable[[float, str], None] | None = None) -> Run:
    """Carry out a run in this process, and return it however it ended. Ctrl+C cancels it."""
    from learning.prelabelling import running

    _watch(study, machine_name(options))
    plan = _checked_plan(study, options)
    run = _open(study, plan, None, replaces=lambda other: other.is_silent)
    try:
        running.work(run, progress)
    except KeyboardInterrupt:
        cancel(run)
    if not (ended := Run.objects.filter(pk=run.pk).first()):
        raise NotFound(f"The study {study.slug!r} was deleted during the run.")
    if not ended.asked:  # As after a wrong key: the caller is told, and there is nothing to keep.
        ended.delete()
    return ended


def cancel(run: Run) -> None:
    """What is stored stays, and nothing more is stored. Safe to repeat."""
    Run.objects.filter(pk=run.pk, state=RUNNING).update(state=Run.State.CANCELLED)


def find_run(study: Study, run_id: int) -> Run:
    if run := study.prelabel_runs.select_related("job").filter(pk=run_id).first():
        return run
    raise NotFound("This study has no such run.")


def under_way(study: Study, name: str) -> Run | None:
    run = study.prelabel_runs.filter(name=name, state=RUNNING).first()
    return run if run and run.status == RUNNING else None


def items_left(run: Run) -> int:
    """How many the next run of its machine would ask about."""
    machine = run.machine or run.study.members.filter(name=run.name).first()
    return items.to_ask(run.study, machine, run.examples).count()


def summary(run: Run) -> dict[str, Any]:
    """A run as JSON. It gives away no answer."""
    causes = Failure.objects.filter(run=run.pk).values_list("cause").annotate(count=Count("pk"))
    return {
        "run": run.pk,
        "machine": run.name,
        "model": run.options.model,
        "state": run.status,
        "error": run.error or None,
        "requests": run.requests,
        "judgements": run.judgements,
        "failed": run.failed,
        "causes": dict(causes.order_by("-count", "cause")),
        "examples": len(run.examples),
        "structured": run.structured,
        "served": run.served,
        "tokens": {"in": run.tokens_in, "out": run.tokens_out},
        "settings": run.settings,
    }


def failures_of(member: Member, failures: Iterable[Failure]) -> list[ShownFailure]:
    """A page of `run.failures`, as this member may see them."""
    failures = list(failures)
    hidden = hidden_items(member, [failure.item_id for failure in failures])
    return [
        ShownFailure(one.item, one.cause, "", "", True)
        if one.item_id in hidden
        else ShownFailure(one.item, one.cause, one.reason, one.reply, False)
        for one in failures
    ]


def first_answers(member: Member, run: Run) -> list[tuple[Item, Answers | None]]:
    """What a trial is judged by. The answers are None while the item is hidden from the member."""
    own = run.study.judgements.filter(member=run.machine_id, created__gte=run.created, notes__run=run.pk)
    first = list(own.select_related("item__sentence", "item__second_sentence").order_by("pk")[:TRIAL])
    hidden = hidden_items(member, [one.item_id for one in first])
    return [(one.item, None if one.item_id in hidden else one.answers) for one in first]


def _checked_plan(study: Study, options: Options) -> Plan:
    server.required()
    study.refresh_from_db()
    require_unarchived(study)
    plan = preview(study, options)
    if plan.changes and plan.requests and not options.allow_change:
        raise Conflict(
            f"{plan.options.name} has answers that were asked for in another way: {'; '.join(plan.changes)}. "
            "Give this run another name (--name), or allow the change (--allow-change)."
        )
    return plan


def _watch(study: Study, name: str) -> None:
    """Wait until the machine's run shows a sign of life or falls silent: it may have just been killed."""
    runs = study.prelabel_runs.filter(name=name, state=RUNNING)
    first = other = runs.first()
    while first and other and other.heartbeat == first.heartbeat and not other.is_silent:
        time.sleep(0.2)
        other = runs.first()


@transaction.atomic
def _open(study: Study, plan: Plan, by: Member | None, replaces: Callable[[Run], bool]) -> Run:
    locked, name = lock_study(study), plan.options.name
    require_unarchived(locked)
    if other := study.prelabel_runs.filter(name=name, state=RUNNING).first():
        if not replaces(other):
            raise Conflict(f"{name} is at work already. Wait for that run, or cancel it on the Models page.")
        error = "It was interrupted, and a later run took over."
        Run.objects.filter(pk=other.pk, state=RUNNING).update(state=Run.State.STOPPED, error=error)
    return study.prelabel_runs.create(
        name=name,
        machine=plan.machine,
        by=by,
        settings=asdict(plan.options),
        prompt=plan.opening,
        protocol_json=study.protocol_json,
        guidelines_version=study.guidelines_version,
        examples=[item.pk for item in plan.examples],
        last_item=plan.last_item,
        began_paused=locked.paused,
        requests=plan.requests,
    )
