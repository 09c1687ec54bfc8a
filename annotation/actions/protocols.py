"""Changing the protocol of a study that exists."""

from django.db import transaction

from annotation.access import require_unarchived
from annotation.actions.studies import edit_guidelines, lock_study, mark_changed
from annotation.errors import Conflict, InputError
from annotation.models import Gold, Item, Judgement, Lease, Member, ShelvedGold, Study
from annotation.protocols import Protocol
from annotation.protocols.editing import Difference, differences


def protocol_version(study: Study) -> int:
    return study.protocol_changes.count() + 1


def check_items_fit(study: Study, protocol: Protocol) -> None:
    """Every item has its study's marks, so a protocol fits them all if it asks for no other."""
    own = study.protocol
    if not Item.stored.filter(study=study).exists():
        return
    lacking = [name for name in protocol.span_names if name not in own.span_names]
    extents = {(mark.name, mark.extent) for mark in own.marks}
    lacking += [m.extent for m in protocol.marks if m.extent and (m.name, m.extent) not in extents]
    if lacking:
        raise InputError(
            f"The items of {study.slug!r} have no mark {lacking[0]!r} as this protocol needs it. They have: "
            f"{', '.join(own.span_names) or 'no marks'}. For other items, start a new study."
        )


def has_answers(study: Study) -> bool:
    """Or someone has been handed an item, which may still be on their screen with the old questions."""
    handed_out = Lease.objects.filter(member__study=study)
    gold = (model._base_manager.filter(item__study=study) for model in (Gold, ShelvedGold))
    return any(rows.exists() for rows in (Judgement.stored.filter(study=study), handed_out, *gold))


@transaction.atomic
def change_protocol(
    study: Study, protocol: Protocol, by: Member | None = None, version: int | None = None
) -> list[Difference]:
    """Change the wording or, while nothing is answered, anything. `version` is the one that was edited."""
    require_unarchived(locked := lock_study(study))
    if found := differences(locked.protocol, protocol):
        if version not in (None, protocol_version(locked)):
            raise Conflict("Someone has changed the protocol since you opened it. Open it anew, and see how.")
        if meant := [one for one in found if not one.is_wording]:
            _prepare_new_meaning(locked, protocol, meant[0])
        study.protocol_json = protocol.model_dump_json(exclude={"guidelines"})
        study.save(update_fields=["protocol_json"])
        listed = [one[:3] for one in found]
        study.protocol_changes.create(by=by, differences=listed, judgements=study.judgements.count())
        mark_changed(study)
    if protocol.guidelines.strip():
        edit_guidelines(study, protocol.guidelines)
    return found


def _prepare_new_meaning(study: Study, protocol: Protocol, first: Difference) -> None:
    check_items_fit(study, protocol)
    if has_answers(study):
        raise Conflict(
            f"This changes what is asked ({first.place}), and answering has begun. "
            "Copy the study with this protocol, as its next round."
        )
    if study.intakes.filter(done=False).exists() or study.jobs.filter(
        kind="import", state__in=["queued", "running"]
    ):
        raise Conflict("An import is under way. Change what is asked when it has ended.")
