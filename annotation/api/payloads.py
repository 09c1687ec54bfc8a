"""What a member may see of an item: its words and spans, never its labels."""

from typing import Any

from annotation import hooks
from annotation.actions.answers import suggestions
from annotation.context import context_of
from annotation.direction import direction_of
from annotation.models import Item, Lease
from annotation.protocols import Protocol
from annotation.words import column_key


def item_payload(protocol: Protocol, item: Item) -> dict[str, Any]:
    payload = {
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
    if joined := item.meta.get("joined"):
        payload["joined"] = joined
    if protocol.show:
        cells = {column_key(header): cell for header, cell in item.meta.get("columns", {}).items()}
        payload["columns"] = [[name, cell] for name in protocol.show if (cell := cells.get(column_key(name)))]
    return payload


def lease_payload(lease: Lease | None) -> dict[str, Any] | None:
    if lease is None:
        return None
    payload = {
        "lease": lease.pk,
        "level": lease.slot.judged_at,
        "guidelines": lease.guidelines_version,
        "item": item_payload(lease.member.study.protocol, lease.item),
    }
    if reach := lease.member.study.protocol.context:
        payload["context"] = context_of(lease.item, reach)
    if lease.replaces:
        payload["previous"] = {"answers": lease.replaces.answers, "confidence": lease.replaces.confidence}
    if lease.suggestion and "answers" in lease.suggestion:
        payload["suggestion"] = {"answers": lease.suggestion["answers"]}
    for hook in hooks.lease_extras:
        payload |= hook(lease)
    return payload
