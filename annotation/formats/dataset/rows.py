"""An item as a row of a split. Only what is named here gets out."""

from collections import Counter
from datetime import datetime
from typing import Any

from msgspec.json import decode, encode

from annotation.formats.dataset.hiding import Hider
from annotation.formats.dataset.layout import Asked, asked_in
from annotation.formats.offsets import stretch_of
from annotation.formats.options import Writing
from annotation.formats.records import FinalLabel, ItemRecord, JudgementRecord, SentenceRecord
from annotation.words import column_key

# Answers to a test or to hidden gold are about the person, and not about the item.
PRIVATE_LEVELS = ("screening", "check")
# The keys of `meta` that Vendler's own readers write. A table's other columns may hold anything, even names.
KNOWN_META = ("id", "uds_id", "graph", "document", "roles1", "roles2", "dependency", "joined", "longer_event")


class Rows:
    def __init__(self, writing: Writing) -> None:
        self.protocol, self.report = writing.protocol, writing.report
        self.comments = writing.publication.comments
        self.hider = Hider(writing.report) if writing.publication.no_text else None
        self.asked = asked_in(writing.protocol)
        self._marks = writing.protocol.span_names
        self._shown = set(map(column_key, writing.protocol.show))

    def note(self, sentence: SentenceRecord) -> None:
        if self.hider:
            self.hider.document(sentence)

    def row(self, item: ItemRecord) -> dict[str, Any]:
        given = [j for j in item.judgements if j.standing == "current" and j.level not in PRIVATE_LEVELS]
        firsts = [judgement for judgement in given if (judgement.level, judgement.round) == ("annotation", 1)]
        row = self._place(item)
        if self._marks:
            row["spans"] = {name: item.spans[name] for name in self._marks}
        for asked in self.asked:
            row |= self._label(asked, item.final or FinalLabel({}, ""), firsts, item.key)
        row["settled_by"] = item.final and item.final.level
        row["machine"] = item.final and item.final.notes.get("machine")
        row["annotations"] = len(firsts)
        row["judgements"] = [self._judgement(judgement) for judgement in given]
        by_machines = (
            j for j in item.judgements if j.standing == "machine" and j.level not in PRIVATE_LEVELS
        )
        row["machine_judgements"] = [self._judgement(judgement) for judgement in by_machines]
        if self.comments:
            row["explanation"] = item.gold.explanation or None if item.gold else None
            row["flags"] = [
                {
                    "annotator": f.annotator,
                    "comment": f.comment,
                    "resolved": f.resolved,
                    "created": _moment(f.created),
                }
                for f in item.flags
            ]
        if not self.hider:
            row["meta"] = encode(self._meta(item)).decode()
        return row

    def _place(self, item: ItemRecord) -> dict[str, Any]:
        texts, offsets, sentences, at = [], [], [], 0
        for sentence in item.sentences:
            original, start, places = stretch_of(sentence)
            begin, end = places[0][0], places[-1][1]
            texts.append(original[begin - start : end - start])
            offsets += [[a - begin + at, b - begin + at] for a, b in places]
            at += end - begin + 1
            bounds = (
                {"start": begin, "end": end}
                if "original" in sentence.source
                else {"start": None, "end": None}
            )
            sentences.append(self._sentence(sentence) | bounds)
        row = {"key": item.key, "document": sentences[0]["document"], "text": None}
        if self.hider:
            row["key"] = self.hider.id(item.key, item.tokens)
        else:
            row |= {"text": " ".join(texts), "tokens": item.tokens}
        return row | {"offsets": offsets, "sentences": sentences}

    def _sentence(self, sentence: SentenceRecord) -> dict[str, Any]:
        place = {"document": sentence.document, "position": sentence.position, "id": sentence.name or None}
        place["length"] = len(sentence.tokens)
        if not self.hider:
            return place | {"glued": sentence.glued}
        name = self.hider.id(sentence.name, sentence.tokens) if sentence.name else None
        return place | {"document": self.hider.other_document(sentence), "id": name}

    def _label(
        self, asked: Asked, final: FinalLabel, firsts: list[JudgementRecord], key: str
    ) -> dict[str, Any]:
        name, rules = asked.question.name, asked.question.rules
        answer = asked.written(final.answers.get(name))
        if not rules.is_voted:
            if answer and not self.comments:
                self.report.warn(
                    "typed answers were left out, as comments and free text were not asked for", key
                )
            return {asked.field: answer if self.comments else None}
        answers = (
            asked.written(judgement.answers[name]) for judgement in firsts if name in judgement.answers
        )
        units = (unit for one in answers for unit in (one if rules.has_parts else [one]))
        counts = Counter(encode(unit, order="deterministic") for unit in units)
        return {
            asked.field: answer,
            f"{asked.field}_tied": [asked.written(one) for one in final.ties.get(name, ())],
            f"{asked.field}_distribution": [
                {"value": decode(v), "count": n} for v, n in counts.most_common()
            ],
        }

    def _judgement(self, judgement: JudgementRecord) -> dict[str, Any]:
        entry = {
            "annotator": judgement.annotator,
            "level": judgement.level,
            "round": judgement.round,
            "further": "further" in judgement.notes,
            "suggested": str(judgement.notes.get("suggested") or "") or None,
            "voted_by": str(judgement.notes.get("machine") or "") or None,
            "seconds": judgement.seconds,
            "created": _moment(judgement.created),
            "role": judgement.role,
        }
        for asked in self.asked:
            question = asked.question
            is_open = question.rules.is_voted or self.comments
            entry[asked.field] = asked.written(judgement.answers.get(question.name)) if is_open else None
            if question.confidence:
                entry[f"{asked.field}_confidence"] = judgement.confidence.get(question.name)
        if self.comments:
            entry["explanation"] = str(judgement.notes.get("explanation") or "") or None
        return entry

    def _meta(self, item: ItemRecord) -> dict[str, Any]:
        meta = {name: item.meta[name] for name in KNOWN_META if name in item.meta}
        if self._shown and isinstance(columns := item.meta.get("columns"), dict):
            meta["columns"] = {
                name: cell for name, cell in columns.items() if column_key(name) in self._shown
            }
        if others := {name: span for name, span in item.spans.items() if name not in self._marks}:
            meta["spans"] = others
        return meta


def _moment(created: str | None) -> str | None:
    """Always with a fraction, since Arrow takes a time without one for a timestamp and rewrites it."""
    return created and datetime.fromisoformat(created).isoformat(timespec="microseconds")
