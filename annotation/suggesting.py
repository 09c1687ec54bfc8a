"""Which leases come with a machine's answer, and what their judgements then note.

A lease's `suggestion` names the `machine`, and has its `answers` unless the item is one of the random share
that is shown without. The judgement notes the machine under `suggested` or `unsuggested`.
"""

from typing import Any

from annotation.drawing import is_drawn
from annotation.models import Handover, Judgement, Lease, Level, Role
from annotation.models.work import FIRST_ROUND, MACHINE

SUGGESTED, UNSUGGESTED = "suggested", "unsuggested"


def suggestion_for(lease: Lease) -> dict[str, Any] | None:
    """Only for an annotator's first word on an item: never in a test, a check or a review."""
    member, study, item = lease.member, lease.member.study, lease.item
    if not study.suggesting_machine_id or (lease.slot.level, member.role) != (
        Level.ANNOTATION,
        Role.ANNOTATOR,
    ):
        return None
    own = Judgement.objects.filter(
        FIRST_ROUND, item=item, member=study.suggesting_machine_id, standing=MACHINE
    )
    found = own.values_list("member__pseudonym", "answers", "notes").first()
    # A machine that had the item as an example would give its gold away.
    if found is None or "example" in found[2]:
        return None
    if study.labelling_machine_id and Handover.objects.filter(item=item).exists():
        return None  # This annotation checks the machine.
    is_without = is_drawn(UNSUGGESTED, study.seed, item.key, study.unsuggested_share)
    return {"machine": found[0]} | ({} if is_without else {"answers": found[1]})


def notes_on(lease: Lease) -> dict[str, str]:
    """An answer that is changed after an undo keeps the note of the first."""
    if lease.replaces:
        return {
            key: lease.replaces.notes[key] for key in (SUGGESTED, UNSUGGESTED) if key in lease.replaces.notes
        }
    if not lease.suggestion:
        return {}
    return {SUGGESTED if "answers" in lease.suggestion else UNSUGGESTED: lease.suggestion["machine"]}
