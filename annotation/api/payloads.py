"""What a member may see of an item: its words and spans, never its labels or source."""

from typing import Any

from annotation import hooks
from annotation.actions.answers import suggestions
from annotation.direction import direction_of
from annotation.models import Item, Lease
from annotation.protocols import Protocol


def item_payload(protocol: Protocol, item: Item) -> dict[str, Any]:
    return {
        "id": item.pk,
        "tokens": item.tokens,
        "glued": item.glued,
        "direction": direction_of(item.tokens),
        "starts": [0, len(item.sentence.tokens)][: len(item.sentences)],
        "spans": item.spans,
        "suggestions": {
            question: {value: {"kept": cut.kept, "automatic": cut.automatic} for value, cut in cuts.items()}
            for question, cuts in suggestions(protocol, item).items()
        },
    }


def lease_payload(lease: Lease | None) -> dict[str, Any] | None:
    if lease is None:
        return None
    payload = {
        "lease": lease.pk,
        "level": lease.slot.level,
        "guidelines": lease.guidelines_version,
        "item": item_payload(lease.member.study.protocol, lease.item),
    }
    if lease.replaces:
        payload["previous"] = {"answers": lease.replaces.answers, "confidence": lease.replaces.confidence}
    for hook in hooks.lease_extras:
        payload |= hook(lease)
    return payload
