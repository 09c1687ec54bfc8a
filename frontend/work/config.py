"""What the annotator's script is told when its page loads."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.templatetags.static import static

from annotation.api.payloads import item_payload
from annotation.context import context_of
from annotation.guidelines import render_guidelines
from annotation.models import Item, Lease, Member, Sentence
from annotation.protocols import Protocol

PREVIEW_WORDS = "The sailors who mended the sails left the harbour at dawn"
PREVIEW_CONTEXT = {"before": "An earlier sentence stands here.", "after": "A later sentence stands here."}
# For each of a protocol's marks: its tokens and its extent.
PREVIEW_SPANS = [([6], range(11)), ([3], range(6)), ([8], range(7, 9)), ([10], range(9, 11))]


def work_config(
    member: Member, *, headers: Mapping[str, str] | None = None, extensions: Sequence[str] = ()
) -> dict[str, Any]:
    """`extensions` are static paths of modules whose default export is called with the page."""
    return {
        "protocol": member.study.protocol.model_dump(),
        "kinds": _widgets(member.study.protocol),
        "study": member.study.slug,
        "member": member.pseudonym,
        "guidelines": {"current": member.study.guidelines_version, "known": _known_guidelines(member)},
        "headers": dict(headers or {}),
        "extensions": [static(path) for path in extensions],
    }


def _widgets(protocol: Protocol) -> dict[str, str]:
    """The address of the script for each kind of question. Any static folder may supply one."""
    return {question.kind: static(f"vendler/js/kinds/{question.kind}.js") for question in protocol.questions}


def _known_guidelines(member: Member) -> int | None:
    """The version of the member's last answer, or else of the first item that they were shown."""
    versions = member.leases.values_list("guidelines_version", flat=True)
    return versions.filter(outcome=Lease.Outcome.ANSWERED).order_by("ended").last() or versions.first()


def preview_config(protocol: Protocol, item: Item | None = None) -> dict[str, Any]:
    """On one of a study's items, or else on a sample sentence."""
    around = {
        side: [{"tokens": [words], "glued": [], "direction": "ltr"}] * protocol.context
        for side, words in PREVIEW_CONTEXT.items()
    }
    return {
        "protocol": protocol.model_dump(),
        "kinds": _widgets(protocol),
        "item": item_payload(protocol, item or _sample_item(protocol)),
        "context": context_of(item, protocol.context) if item else around | {"between": []},
        "guidelines": render_guidelines(protocol.guidelines),
    }


def _sample_item(protocol: Protocol) -> Item:
    spans: dict[str, list[int]] = {}
    for mark, (tokens, extent) in zip(protocol.marks, PREVIEW_SPANS, strict=False):
        spans[mark.name] = [1] if mark.name == "argument" else tokens
        if mark.extent:
            spans[mark.extent] = list(extent)
    meta = {"columns": {name: f"The item's {name}" for name in protocol.show}}
    return Item(sentence=Sentence(tokens=[*PREVIEW_WORDS.split(), "."], glued=[10]), spans=spans, meta=meta)
