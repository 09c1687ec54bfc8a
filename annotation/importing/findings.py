"""What an import would bring, for the manager to see before it is stored."""

from collections.abc import Iterable
from typing import Any

from msgspec.json import decode

from annotation.importing.preparing import Portion
from annotation.models import Item, Sentence, Study
from annotation.sql import bulk

SAMPLES = 5
# Of a sentence's source and an item's meta, all that annotators get to see.
_SHOWN = ("joined", "columns")


def findings_of(study: Study, portions: Iterable[Portion]) -> dict[str, Any]:
    # A sentence or an item may come in several portions. Hashes keep the sets small.
    documents: set[int] = set()
    sentences: set[int] = set()
    items: set[int] = set()
    known = judgements = 0
    samples: list[dict[str, Any]] = []
    for portion in portions:
        documents.update(hash(document) for document, _ in portion.sentences)
        sentences.update(map(hash, portion.sentences))
        keys = [key for key in portion.items if hash(key) not in items]
        items.update(map(hash, keys))
        known += Item.objects.filter(study=study, key__in=bulk.texts(keys)).count()
        judgements += len(portion.judgements)
        samples += [_sample(portion, key) for key in keys[: SAMPLES - len(samples)]]
    counts = {"documents": len(documents), "sentences": len(sentences), "items": len(items)}
    return counts | {"known": known, "judgements": judgements, "samples": samples}


def _sample(portion: Portion, key: str) -> dict[str, Any]:
    first, second, spans, meta = portion.items[key]
    rows = [portion.sentences[place] for place in (first, second) if place]
    sentences = [
        {"tokens": decode(tokens), "glued": decode(glued), "source": _shown(source)}
        for tokens, *_, glued, source in rows
    ]
    return {"sentences": sentences, "spans": decode(spans), "meta": _shown(meta)}


def _shown(facts: str) -> dict[str, Any]:
    return {name: value for name, value in decode(facts).items() if name in _SHOWN}


def as_item(sample: dict[str, Any]) -> Item:
    """One that can be drawn, and is never saved."""
    first, second, *_ = *(Sentence(**fields) for fields in sample["sentences"]), None
    return Item(sentence=first, second_sentence=second, spans=sample["spans"], meta=sample["meta"])
