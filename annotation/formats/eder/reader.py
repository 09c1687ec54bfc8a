"""The released EDeR JSON, or Vendler's export in its fields, to labelled items."""

import ast
import hashlib
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.errors import InputError
from annotation.formats.eder.alignment import align_revision, place_roles
from annotation.formats.eder.trees import TreeFinder, tree_finder
from annotation.formats.events import MAX_WORDS, Event, pair_item, split_of, treebank_glue
from annotation.formats.json_array import read_rows
from annotation.formats.options import Reading
from annotation.formats.records import FlagRecord, ItemRecord, JudgementRecord, Record, Report, SentenceRecord
from annotation.formats.sources import Source
from annotation.formats.ud.cuts import cut_from_other_source
from annotation.protocols import Protocol, load_protocol

# The release does not say who labelled what.
ANNOTATOR = "eder-release"
LABELS = ("required argument", "optional argument", "condition", "independent")
MARKED = "Marked-predicate sentence"
MAX_FIELD = 50_000

_MARKS = ("[V1]", "[\\V1]", "[V2]", "[\\V2]")


def recognises(name: str, head: str) -> bool:
    starts_list = re.search(r"^\s*+\[\s*+\{", head[:1000], re.MULTILINE)
    return bool(starts_list and re.search(r'"Event 1( SRL)?"\s*:', head))


def protocol_of(source: Source) -> Protocol:
    return load_protocol("eder")


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    report = reading.report
    documents: set[str] = set()
    tree_of = tree_finder(reading)
    for source in sources:
        split = split_of(source.name)
        seen: Counter[str] = Counter()
        for number, row in enumerate(read_rows(source), 1):
            place = f"{source.name}, row {number}"
            try:
                item = _item(row, split, tree_of)
                _add_label(item, row, report, place)
            except ValueError as error:
                raise InputError(str(error), place) from error
            seen[item.key] += 1
            if seen[item.key] > 1:
                report.warn("rows repeat an earlier pair and are items of their own", place)
                item.key += f"#{seen[item.key]}"
            if item.spans["predicate1"] == item.spans["predicate2"]:
                report.warn("rows have both marks on one verb", place)
            report.counts["Rows"] += 1
            # A row of an export may name an item whose sentence the study has under another document.
            if not item.restates and item.sentences[0].document not in documents:
                documents.add(item.sentences[0].document)
                yield item.sentences[0]
            yield item


def _item(row: Any, split: str, tree_of: TreeFinder) -> ItemRecord:
    if not isinstance(row, dict):
        raise ValueError("a row is an object with fields such as 'Event 1' and 'label'.")
    tokens = _literal(row, "sentence")
    if not _are_words(tokens):
        raise ValueError("'sentence' is no list of words.")
    if len(tokens) > MAX_WORDS:
        raise ValueError(f"a sentence may have {MAX_WORDS:,} words at most.")
    outer, inner = _predicates(_text(row, MARKED), tokens)
    first = _event(row, "Event 1 SRL", tokens, outer, inner.start)
    second = _event(row, "Event 2 SRL", tokens, inner, None)
    # The release names no documents, so each sentence is one, named after its words.
    sentence = SentenceRecord(f"eder/{_digest(tokens, 8)}", 0, tokens, treebank_glue(tokens))
    sentence.split, sentence.genre = _text(row, "split")[:40] or split, _text(row, "genre")[:40]
    key = f"{sentence.document}:{first.verb}-{second.verb}:{_digest([first.roles, second.roles], 2)}"
    item = pair_item(key, sentence, first, second, _text(row, "Event-Event-SRL-DEP").partition("[DEP]")[2])
    if tree := tree_of(tokens):
        item.meta |= cut_from_other_source(tree, first, second)
    if "level" in row and isinstance(row.get("item"), str):  # Only Vendler's export has these.
        item.restates = _text(row, "item")[:400]
    return item


def _digest(value: Any, size: int) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=size).hexdigest()


def _text(row: dict[str, Any], name: str) -> str:
    """A field's text. NaN and null both stand for none."""
    value = row.get(name)
    if value is None or value != value:
        return ""
    if not isinstance(value, str) or not _is_text(value):
        raise ValueError(f"{name!r} is not text.")
    if len(value) > MAX_FIELD:
        raise ValueError(f"{name!r} may have {MAX_FIELD:,} characters at most.")
    return value.strip()


def _is_text(value: str) -> bool:
    return not re.search("[\0\ud800-\udfff]", value)


def _literal(row: dict[str, Any], name: str) -> Any:
    """The release keeps lists and tables as Python literals inside strings."""
    if name not in row:
        raise ValueError(f"the field {name!r} is missing.")
    if not isinstance(row[name], str):
        return row[name]
    text = _text(row, name)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError(f"{name!r} cannot be read as a list or table of words.") from error


def _are_words(value: Any) -> bool:
    is_list = isinstance(value, list) and bool(value)
    return is_list and all(isinstance(word, str) and word for word in value) and _is_text("".join(value))


def _predicates(marked: str, tokens: list[str]) -> tuple[range, range]:
    rest, index = f"{marked} ", 0
    places: dict[str, int] = {}
    while rest:
        word = rest.partition(" ")[0]
        if word in _MARKS and word not in places:
            places[word] = index
        elif index < len(tokens) and rest.startswith(f"{tokens[index]} "):
            word, index = tokens[index], index + 1
        else:
            break
        rest = rest[len(word) :].lstrip(" ")
    if not marked:
        raise ValueError(f"the field {MARKED!r} is missing.")
    if rest or index < len(tokens):
        raise ValueError(f"{MARKED!r} and 'sentence' have different words.")
    start1, end1, start2, end2 = (places.get(mark, -1) for mark in _MARKS)
    if not (0 <= start1 < end1 and 0 <= start2 < end2):
        raise ValueError(f"{MARKED!r} must have one predicate in [V1] [\\V1] and one in [V2] [\\V2].")
    return range(start1, end1), range(start2, end2)


def _event(row: dict[str, Any], name: str, tokens: list[str], predicate: range, inner: int | None) -> Event:
    table = _literal(row, name)
    if not isinstance(table, dict) or not _are_words(list(table)) or not all(map(_are_words, table.values())):
        raise ValueError(f"{name!r} is no table of roles and their words.")
    if table.get("V") != tokens[predicate.start : predicate.stop]:
        raise ValueError(f"the V of {name!r} is not the predicate that {MARKED!r} marks.")
    roles = place_roles(tokens, list(table.items()), predicate, inner)
    if roles is None:
        raise ValueError(f"the roles of {name!r} do not occur in the sentence in that order.")
    return Event(predicate.start, [role._replace(label=role.label.partition("#")[0]) for role in roles])


def _add_label(item: ItemRecord, row: dict[str, Any], report: Report, place: str) -> None:
    label = " ".join(_text(row, "label").lower().split())
    if not label:
        report.warn("rows have no label", place)
        return
    if label not in LABELS:
        raise ValueError(f"the label {label[:40]!r} is none of: {', '.join(LABELS)}.")
    judgement = JudgementRecord(ANNOTATOR, {"relation": label}, pseudonymous=True)
    if row.get("level") == "machine":  # In Vendler's export, of a label that no person gave.
        judgement.annotator, judgement.role = _text(row, "machine") or "machine", "machine"
    elif "level" in row:
        judgement.notes = {
            mark: name for mark in ("machine", "suggested") if (name := _text(row, mark)[:150])
        }
    item.judgements.append(judgement)
    typed, is_argument = _text(row, "refined Event 1"), label.endswith("argument")
    if not typed:
        if not is_argument:
            report.warn("rows labelled condition or independent have no revision", place)
        return
    if is_argument:
        report.warn("revisions stand on rows labelled argument; they are kept as text and flagged", place)
        comment = "An argument takes no revision, but one was typed"
    elif kept := align_revision(typed, item.tokens, item.spans["event1"], item.spans["predicate1"]):
        judgement.answers["revision"] = kept
        return
    else:
        report.warn("typed revisions do not align with Event 1; they are kept as text and flagged", place)
        comment = "The typed revision does not align with the words of Event 1"
    judgement.notes["typed_revision"] = typed
    item.flags.append(FlagRecord(ANNOTATOR, f"{comment}: {typed}"))
