"""What a manager lets a machine do. Each use is off until it is chosen, and can be ended."""

import heapq
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions.machines import check_is_machine
from annotation.actions.slots import balance_slots
from annotation.actions.studies import ADAPTIVE_AGGREGATION, in_turns, lock_study, mark_changed, update_study
from annotation.drawing import rank
from annotation.errors import Conflict, InputError
from annotation.models import Handover, Item, Job, Judgement, Lease, Member, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import COUNTED, FIRST_ROUND, MACHINE, MACHINE_QUEUE

JOB = "hand-over"
# Fewer checks than this give an interval that says nothing.
FEWEST_CHECKS, MOST_CHECKS = 30, 100_000
UNSUGGESTED_SHARES = (0.05, 0.95)


def machines_of(study: Study) -> QuerySet[Member]:
    return study.members.filter(Member.is_machine.q()).order_by("name")


@transaction.atomic
def choose_uses(study: Study, **chosen: Any) -> None:
    """Set any of `aiming_machine`, `voting_machine` and `suggesting_machine`, and `unsuggested_share`."""
    locked = lock_study(study)
    least, most = UNSUGGESTED_SHARES
    if not least <= (share := chosen.get("unsuggested_share", least)) <= most:
        raise InputError(
            f"Show {least:.0%} to {most:.0%} of the items without a suggestion, not {share:.0%}."
        )
    new = {name: value for name, value in chosen.items() if value != getattr(locked, name)}
    for machine in (value for value in new.values() if isinstance(value, Member)):
        _check_own(study, machine)
    if new.get("voting_machine") and not counts_votes(locked):
        raise Conflict(
            "A machine's answer can count only where the study stops early at a certainty, and final labels "
            "go by Dawid-Skene. Set a certainty in the study's settings first."
        )
    update_study(study, **new)


def counts_votes(study: Study) -> bool:
    return study.certainty is not None and study.aggregation == ADAPTIVE_AGGREGATION


def _check_own(study: Study, machine: Member) -> None:
    if machine.study_id != study.pk:
        raise InputError("Choose one of this study's machines.")
    check_is_machine(Member.objects.get(pk=machine.pk))


def the_rest(machine: Member) -> QuerySet[Item]:
    """The items that it has answered, and that have no gold and no person's answer, given or under way."""
    on_item = Judgement.objects.filter(item=OuterRef("pk"))
    in_hand = Lease.objects.filter(item=OuterRef("pk"), outcome=Lease.Outcome.LIVE)
    return Item.objects.filter(
        IN_USE,
        Exists(on_item.filter(FIRST_ROUND, member=machine, standing=MACHINE)),
        ~Exists(on_item.filter(standing__in=COUNTED)),
        ~Exists(in_hand.exclude(slot__level=MACHINE_QUEUE)),
        study=machine.study_id,
        gold=None,
    )


@transaction.atomic
def start_handing_over(manager: Member, machine: Member, checks: int) -> Job:
    """Leave the rest to the machine, but for so many random items. Again, it takes in what is new since."""
    require_unarchived(study := lock_study(manager.study))
    _check_own(study, machine)
    if not FEWEST_CHECKS <= checks <= MOST_CHECKS:
        raise InputError(f"Have {FEWEST_CHECKS} to {MOST_CHECKS:,} items checked, not {checks}.")
    if study.labelling_machine_id not in (None, machine.pk):
        raise Conflict("Another machine labels the rest. Give its items back to people first.")
    if not study.labelling_machine_id and (left := the_rest(machine)[: checks + 1].count()) <= checks:
        raise Conflict(
            f"{machine.name} has answered {left:,} items that people have not, which leaves none beside the "
            f"{checks:,} to be checked. Let it label more first."
        )
    sample = study.handovers.filter(checked=True)
    begun = study.labelling_machine_id and sample.filter(item__judgements__standing__in=COUNTED).exists()
    if begun and checks < (drawn := sample.count()):
        raise Conflict(f"People have begun to check the {drawn:,} items drawn, so the sample can only grow.")
    update_study(manager.study, labelling_machine=machine)
    return _enqueue(manager, {"checks": checks})


@transaction.atomic
def start_taking_back(manager: Member) -> Job:
    """The machine's labels stop being final at once, and the job queues their items for people."""
    update_study(manager.study, labelling_machine=None)
    return _enqueue(manager, {})


def _enqueue(manager: Member, arguments: dict[str, Any]) -> Job:
    job = jobs.enqueue(JOB, manager.study, arguments, key=f"{JOB}:{manager.study_id}", by=manager)
    Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(arguments=arguments)  # The last wish holds.
    return job


def follow_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    study, progress = job.study, partial(jobs.report_progress, job)
    earlier = dict(study.handovers.values_list("item", "checked"))
    machine, wanted = study.labelling_machine, dict[int, bool]()
    if machine and "checks" in job.arguments:
        pool = the_rest(machine) | Item.objects.filter(IN_USE, study=study, handover__isnull=False)
        rows = dict(pool.values_list("pk", "key"))
        # By lowest rank, so that the sample is a random one of all that was ever handed over.
        checked = set(
            heapq.nsmallest(job.arguments["checks"], rows, lambda pk: rank(JOB, study.seed, rows[pk]))
        )
        wanted = {pk: pk in checked for pk in rows if pk in checked or not earlier.get(pk)}
    changed = [pk for pk in sorted(earlier.keys() | wanted.keys()) if earlier.get(pk) != wanted.get(pk)]

    def store(chunk: list[int]) -> None:
        Handover.objects.filter(item__in=chunk).delete()
        new = (Handover(item_id=pk, study=study, checked=wanted[pk]) for pk in chunk if pk in wanted)
        Handover.objects.bulk_create(new)
        balance_slots(study, chunk)

    in_turns(study, changed, store, progress)
    mark_changed(study)
    return {"items": len(wanted) - sum(wanted.values()), "checks": sum(wanted.values())}
