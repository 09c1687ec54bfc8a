"""Studies that ask for spans, several options or typed text."""

from annotation.actions.studies import create_study
from annotation.formats.records import ItemRecord, SentenceRecord
from annotation.protocols import Protocol
from tests.support.studies import add_items

CREW = "The crew of the ferry left the harbour at dawn ."
SPANS = {
    "name": "parts",
    "kind": "spans",
    "prompt": "Mark who did it, where and when.",
    "options": [{"value": value, "label": value.title()} for value in ("who", "where", "when")],
}
SENSES = {
    "name": "senses",
    "kind": "multi",
    "prompt": "Which senses apply?",
    "options": [{"value": value} for value in ("cause", "enable", "prevent")],
}
WHY = {"name": "why", "kind": "text", "prompt": "Why?", "most": 20}


def span(label, *tokens):
    return {"label": label, "tokens": list(tokens)}


def protocol_of(*questions, **keys):
    return Protocol.model_validate({"name": "own", "title": "Own", "questions": questions, **keys})


def marking_study(protocol, texts=(CREW, CREW), spans=None, meta=None, **settings):
    """The texts are the sentences of one document, and are served in their order."""
    study = create_study("study", protocol, **{"in_order": True} | settings)
    sentences = [SentenceRecord("document", n, text.split()) for n, text in enumerate(texts)]
    add_items(
        study, [ItemRecord(f"item-{one.position}", [one], spans or {}, meta or {}) for one in sentences]
    )
    return study
