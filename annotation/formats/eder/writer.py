"""Final labels in the fields of the EDeR release."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from annotation.errors import InputError
from annotation.formats.eder.inputs import event_text, model_inputs, without_loose_particles
from annotation.formats.options import Writing
from annotation.formats.records import FinalLabel, ItemRecord, Record
from annotation.protocols import Spans
from annotation.protocols.roles import roles_in, stretches

_NEEDED = {"predicate1", "event1", "predicate2", "event2", "relation"}


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    report, separator = writing.report, "\n"
    protocol = writing.protocol
    if not {*protocol.span_names, *(question.name for question in protocol.questions)} >= _NEEDED:
        raise InputError(
            "This study's protocol lacks EDeR's marks or its question 'relation'. Export it as jsonl or csv."
        )
    out.write("[")
    for item in records:
        if not isinstance(item, ItemRecord):
            continue
        if item.final is None:
            report.warn("items have no judgement yet and are left out", item.key)
            continue
        if item.final.ties:
            report.warn("items are tied: the tied field is null, and `ties` lists the answers", item.key)
        if "dependency" not in item.meta:
            report.warn("items were imported without a dependency parse, so their [DEP] is none", item.key)
        out.write(separator + json.dumps(_row(item, item.final), ensure_ascii=False))
        report.counts["Rows"] += 1
        separator = ",\n"
    out.write("\n]\n")


def _row(item: ItemRecord, final: FinalLabel) -> dict[str, Any]:
    tokens, sentence = item.tokens, item.sentences[0]
    spans = without_loose_particles(item.spans, item.meta, len(tokens))

    def first_event(kept: Sequence[int]) -> str:
        return event_text(tokens, kept, spans["predicate1"])

    revision = final.answers.get("revision")
    ties = {"label": final.ties.get("relation")}
    ties["refined Event 1"] = [first_event(kept) for kept in final.ties.get("revision", [])]
    typed = None if final.ties else final.notes.get("typed_revision")
    return {
        "Event 1": first_event(spans["event1"]),
        "Event 2": event_text(tokens, spans["event2"], spans["predicate2"]),
        "refined Event 1": first_event(revision) if revision else typed,
        "label": final.answers.get("relation"),
        # Python literals in strings, as code written for the release expects.
        "Event 1 SRL": repr(_role_table(item, spans, "1")),
        "Event 2 SRL": repr(_role_table(item, spans, "2")),
        "sentence": repr(tokens),
        **model_inputs(tokens, spans, item.meta),
        "item": item.key,
        "document": sentence.document,
        "split": sentence.split,
        "genre": sentence.genre,
        "level": final.level,
        "ties": {name: values for name, values in ties.items() if values},
    } | {key: final.notes[key] for key in ("machine", "suggested") if key in final.notes}


def _role_table(item: ItemRecord, spans: Spans, number: str) -> dict[str, list[str]]:
    """The table cannot hold a label twice, so a second ARGM-TMP is ARGM-TMP#2."""
    tokens = item.tokens
    roles = roles_in(item.meta, f"roles{number}", len(tokens))
    predicate = spans[f"predicate{number}"]
    if ("V", predicate[0], predicate[-1] + 1) not in roles:
        roles = stretches(spans[f"event{number}"], predicate)
    table, end = {}, 0
    seen = Counter({"V": 1})
    for role in roles:
        if role.label == "V" and role.start == predicate[0]:
            name = "V"
        elif role.start < end:
            continue  # It is nested in the span before.
        else:
            seen[role.label] += 1
            name = role.label if seen[role.label] == 1 else f"{role.label}#{seen[role.label]}"
        table[name], end = tokens[role.start : role.end], max(end, role.end)
    return table
