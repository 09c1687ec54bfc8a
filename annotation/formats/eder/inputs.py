"""An item as text: its events, and the four model inputs of the EDeR paper's section 4.2."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.protocols import Spans
from annotation.protocols.roles import roles_in


def without_loose_particles(spans: Spans, meta: Mapping[str, Any], length: int) -> Spans:
    """The release marks one stretch as the verb, so a separated particle is only a `C-V` role there."""
    narrowed = dict(spans)
    for number in "12":
        predicate = spans[f"predicate{number}"]
        if predicate[-1] - predicate[0] >= len(predicate):
            for role in roles_in(meta, f"roles{number}", length):
                if role.label == "V" and set(role.indices) <= set(predicate):
                    narrowed[f"predicate{number}"] = list(role.indices)
    return narrowed


def event_text(tokens: Sequence[str], kept: Iterable[int], predicate: Sequence[int]) -> str:
    """Such as "The man {V: tells} me"."""
    return " ".join(
        "{V: " * (index == predicate[0]) + tokens[index] + "}" * (index == predicate[-1]) for index in kept
    )


def marked_sentence(tokens: Sequence[str], spans: Spans) -> str:
    words = list(tokens)
    for number in "12":
        predicate = spans[f"predicate{number}"]
        words[predicate[0]] = f"[V{number}] {words[predicate[0]]}"
        words[predicate[-1]] += f" [\\V{number}]"
    return " ".join(words)


def model_inputs(tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> dict[str, str]:
    """By their field names in the release. An unknown role or dependency is written as "none"."""
    spans = without_loose_particles(spans, meta, len(tokens))
    events = "[SEP]".join(event_text(tokens, spans[f"event{n}"], spans[f"predicate{n}"]) for n in "12")
    roles = roles_in(meta, "roles1", len(tokens))
    role = next((r.label for r in roles if any(index in r.indices for index in spans["predicate2"])), "none")
    return {
        "Event-Event span": events,
        "Event-Event-SRL": f"{events}[SRL]{role}",
        "Event-Event-SRL-DEP": f"{events}[SRL]{role}[DEP]{meta.get('dependency') or 'none'}",
        "Marked-predicate sentence": marked_sentence(tokens, spans),
    }
