"""Turning one row of a table into an item with its answers."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from annotation.errors import InputError
from annotation.formats.records import GoldRecord, ItemRecord, JudgementRecord, SentenceRecord
from annotation.formats.table.answers import answer_columns, read_answers
from annotation.formats.table.marking import MarkedText, mark_text
from annotation.protocols import Protocol
from annotation.protocols.typed import token_indices
from annotation.words import MAX_TOKENS

TEXT_FIELDS = ("text", "sentence", "tokens")
OTHER_FIELDS = ("id", "document", "split", "annotator", "explanation", "gold", "confidence")
DEFAULT_ANNOTATOR = "imported"
MAX_NAME = 150


class RowItems:
    """Makes items from rows whose keys are `fields`. Use one for all the rows of an import."""

    def __init__(self, protocol: Protocol, *, labels: bool = True) -> None:
        self.protocol = protocol
        self._labels = labels
        self._answers = answer_columns(protocol)
        self._ratings = [f"{q.name}_confidence" for q in protocol.questions if q.confidence]
        own = [*protocol.span_names, *self._answers, *self._ratings, *(f"gold_{a}" for a in self._answers)]
        # Where a protocol uses one of the general names, the column is the protocol's.
        self._general = [name for name in (*TEXT_FIELDS, *OTHER_FIELDS) if name not in own]
        self.fields = [*self._general, *own]
        # Those that hold an annotator's answer.
        self.answer_fields = {*self._answers, *self._ratings, *({"confidence"} - set(own))}
        self._ranks: dict[str, dict[str, int]] = {}

    def item(self, row: Mapping[str, str], source: str, line: int) -> ItemRecord:
        """The row's item, with its judgement and gold answer if it has them. Raises InputError."""
        general = {name: row[name] for name in self._general if row.get(name)}
        try:
            for name in ("id", "document", "split", "annotator"):
                if len(general.get(name, "")) > MAX_NAME:
                    raise ValueError(f"the {name} may have {MAX_NAME} characters at most.")
            item = self._bare_item(self._marked(row, general), general)
            if self._labels:
                self._add_answers(item, row, general)
        except ValueError as error:
            raise InputError(str(error), source, line) from error
        return item

    def _marked(self, row: Mapping[str, str], general: Mapping[str, str]) -> MarkedText:
        marks = [mark.name for mark in self.protocol.marks]
        cells = {name: row[name] for name in self.protocol.span_names if row.get(name)}
        text = general.get("text") or general.get("sentence")
        if "tokens" in general and (not text or any(map(token_indices, cells.values()))):
            marked = _from_tokens(general["tokens"], marks, cells)
        elif text:
            marked = mark_text(text, marks, [m.extent for m in self.protocol.marks if m.extent], cells)
        else:
            raise ValueError("the text is empty.")
        revised = {question.revises for question in self.protocol.questions}
        for mark in self.protocol.marks:
            own = marked.spans[mark.name]
            if mark.extent:
                default = list(range(len(marked.tokens))) if mark.name in revised else own
                if not set(own) <= set(marked.spans.setdefault(mark.extent, default)):
                    raise ValueError(f"{mark.name} must lie inside {mark.extent}.")
        return marked

    def _bare_item(self, marked: MarkedText, general: Mapping[str, str]) -> ItemRecord:
        # Identity comes from the content, never from the file's name or the row's number, so that
        # two tables cannot collide and a longer version of one adds only its new rows.
        words = _digest(marked.tokens, marked.glued)
        if document := general.get("document", ""):
            ranks = self._ranks.setdefault(document, {})
            # A stand-in that keeps the table's order. Storing gives the sentence its real position.
            position = ranks.setdefault(words, len(ranks) + 1) * 10**9 + int(words, 16) % 10**9
        else:
            position = 1
        given_id = general.get("id", "")
        sentence = SentenceRecord(
            document or f"text-{words}",
            position,
            marked.tokens,
            marked.glued,
            name=given_id,
            split=general.get("split", "").lower(),
            source={"text": marked.text},
            unplaced=bool(document),
        )
        digest = _digest(document, words, sorted(marked.spans.items()))
        key = ":".join(part for part in (document, given_id, digest) if part)
        return ItemRecord(key, [sentence], marked.spans, {"id": given_id} if given_id else {})

    def _add_answers(self, item: ItemRecord, row: Mapping[str, str], general: Mapping[str, str]) -> None:
        cells = {name: row[name] for name in (*self._answers, *self._ratings) if row.get(name)}
        if "confidence" in general:
            if len(self._ratings) != 1:
                names = ", ".join(self._ratings) or "none, as no question takes a confidence"
                raise ValueError(f"a confidence column must say which question it rates: {names}.")
            cells.setdefault(self._ratings[0], general["confidence"])
        gold_cells = {name: row[f"gold_{name}"] for name in self._answers if row.get(f"gold_{name}")}
        if "gold" in general:
            gold_cells.setdefault(self._answers[0], general["gold"])
        answers, confidence = read_answers(self.protocol, cells, item.tokens, item.spans)
        try:
            gold, _ = read_answers(self.protocol, gold_cells, item.tokens, item.spans)
        except ValueError as error:
            raise ValueError(f"gold answer to {error}") from error
        explanation = general.get("explanation", "")
        if gold:
            item.gold = GoldRecord(gold, explanation)
        if answers:
            notes = {"explanation": explanation} if explanation and not gold else {}
            annotator = general.get("annotator", DEFAULT_ANNOTATOR)
            item.judgements.append(JudgementRecord(annotator, answers, confidence, notes))


def _from_tokens(cell: str, marks: list[str], cells: Mapping[str, str]) -> MarkedText:
    tokens = None
    with suppress(ValueError, RecursionError):
        tokens = json.loads(cell)
    if not (isinstance(tokens, list) and 0 < len(tokens) <= MAX_TOKENS and all(map(_is_token, tokens))):
        raise ValueError(
            f'tokens must be a JSON list of 1 to {MAX_TOKENS:,} words, such as ["It", "rained"].'
        )
    spans = {}
    for name in dict.fromkeys([*marks, *cells]):
        indices = token_indices(f"[{cells.get(name, '').strip('[]')}]")
        if not indices or indices[-1] >= len(tokens):
            raise ValueError(f"beside tokens, {name} must list token indices from 0 to {len(tokens) - 1}.")
        spans[name] = indices
    return MarkedText(" ".join(tokens), tokens, [], spans)


def _is_token(token: object) -> bool:
    return isinstance(token, str) and bool(token.strip()) and not re.search("[\ud800-\udfff]", token)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
