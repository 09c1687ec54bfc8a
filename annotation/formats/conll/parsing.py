"""Files to blocks of lines, and blocks to words and events.

A row of CoNLL-2012 is: document, part, word number, word, tag, parse, lemma, frameset, sense, speaker,
entities, a column per predicate, coreference. The PropBank release has the sentence number in place of
the part, and its predicate columns follow the frameset at once.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from annotation.errors import InputError
from annotation.formats.events import MAX_WORDS, Event
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.protocols.roles import Role

MAX_PREDICATES = 200

WORD, TAG, PARSE, FRAMESET, ENTITIES = 3, 4, 5, 7, 10
PROPBANK_COLUMNS, ONTONOTES_COLUMNS = 8, 11

# Not `str.split`, which would also break a word at a no-break space.
split_cells = re.compile(r"[^ \t]+").findall
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*(\)*)")


@dataclass
class Block:
    """A sentence's rows, with the comments and blank lines around them."""

    rows: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    file: str = ""
    line: int = 1

    def fail(self, message: str, row: int = 0) -> NoReturn:
        raise InputError(message, self.file, self.line + row)


@dataclass
class Sentence:
    block: Block
    document: str
    # The part of the document, or in the PropBank layout the number of the sentence.
    # OntoNotes gives -1 to a document that is not cut into parts, which counts as 0.
    number: int
    is_propbank: bool
    words: list[str]
    tags: list[str]
    # By the index of the column that holds the event's roles.
    events: dict[int, Event]


def read_sentences(source: Source, report: Report | None = None) -> Iterator[Sentence]:
    return (parse_block(block, report) for block in _blocks(source))


def _blocks(source: Source) -> Iterator[Block]:
    block = Block(file=source.name)
    before: list[str] = []
    begun = number = 0
    for number, raw in enumerate(source.lines(), 1):
        line = raw.rstrip("\r\n")
        if line.startswith("#begin document"):
            if begun:
                source.fail(f"the document of line {begun} is truncated: it has no '#end document'.", number)
            begun = number
        elif line.startswith("#end document"):
            begun = 0
        if line.strip() and not line.startswith("#"):
            if block.after or before:
                if block.rows:
                    yield block
                block, before = Block(before=before, file=source.name), []
            if not block.rows:
                block.line = number
            block.rows.append(line)
            if len(block.rows) > MAX_WORDS:
                block.fail(f"a sentence may have {MAX_WORDS:,} words at most. Are the blank lines missing?")
        elif block.rows and not before and (not line.strip() or line.startswith("#end")):
            block.after.append(line)
        else:
            before.append(line)
    if begun:
        source.fail(f"the file is truncated: the document of line {begun} has no '#end document'.", number)
    if not block.rows:
        source.fail("the file holds no CoNLL-2012 sentence.")
    block.after += before
    yield block


def parse_block(block: Block, report: Report | None = None) -> Sentence:
    columns = _columns(block)
    words = list(columns[WORD])
    if "[WORD]" in words and set(words) == {"[WORD]"}:
        block.fail(
            "this is a skeleton file, with [WORD] in place of the words. "
            "Fill them in with the script that came with the corpus, and import the resulting files."
        )
    is_propbank = len(columns) < ONTONOTES_COLUMNS or "*" in columns[PROPBANK_COLUMNS][0]
    first = PROPBANK_COLUMNS if is_propbank else ONTONOTES_COLUMNS
    has_coreference = not is_propbank and "*" not in columns[-1][0]
    indices = range(first, len(columns) - has_coreference)
    if len(indices) > MAX_PREDICATES:
        block.fail(f"a sentence may have {MAX_PREDICATES} predicates at most.")
    roles = {index: _roles(block, columns[index], index) for index in indices}
    for index in (PARSE,) if is_propbank else (PARSE, ENTITIES):
        text = "".join(columns[index])
        if text.count("(") == text.count(")"):
            continue
        # Roles need neither column, but a tree left open may be the only sign that a file is cut off.
        if not block.after and text.count("(") > text.count(")"):
            block.fail(f"the brackets in column {index + 1} of this sentence are unbalanced.{_hint(block)}")
        if report:
            what = f"sentences have unbalanced brackets in column {index + 1}; their roles were read"
            report.warn(what, f"{block.file}, line {block.line}")
    events = _events(block, columns[FRAMESET], {index: spans for index, spans in roles.items() if spans})
    number = max(int(columns[1][0]), 0)
    return Sentence(block, columns[0][0], number, is_propbank, words, list(columns[TAG]), events)


def _hint(block: Block) -> str:
    return "" if block.after else " The file seems to be truncated."


def _columns(block: Block) -> list[tuple[str, ...]]:
    rows = [split_cells(row) for row in block.rows]
    width = len(rows[0])
    for number, cells in enumerate(rows):
        hint = _hint(block) if number == len(rows) - 1 else ""
        if len(cells) < PROPBANK_COLUMNS:
            block.fail(f"a CoNLL-2012 row has 8 columns or more, but this has {len(cells)}.{hint}", number)
        if not (_is_number(cells[1].removeprefix("-")) and _is_number(cells[2])):
            block.fail("this is no CoNLL-2012 row: its second and third columns are not numbers.", number)
        if int(cells[2]) != number + (rows[0][2] == "1"):
            block.fail(f"word number {cells[2]} is out of order. Is a row or a blank line missing?", number)
        if len(cells) != width:
            block.fail(
                f"this row has {len(cells)} columns, but its sentence began with {width}.{hint}", number
            )
    return list(zip(*rows, strict=True))


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 9


def _roles(block: Block, cells: Sequence[str], column: int) -> list[Role]:
    roles: list[Role] = []
    opened: list[int] = []
    for row, cell in enumerate(cells):
        if cell == "*":
            continue
        match = _BRACKETS.fullmatch(cell)
        if not match:
            block.fail(f"{cell[:40]!r} in column {column + 1} is no role bracket like (ARG0*, * or *).", row)
        for label in match[1].split("(")[1:]:
            opened.append(len(roles))
            roles.append(Role(label, row, row))
        if len(opened) > 5:
            block.fail(f"unbalanced brackets in column {column + 1}: over 5 spans are open at once.", row)
        for _ in match[2]:
            if not opened:
                block.fail(f"unbalanced brackets in column {column + 1}: this one closes nothing.", row)
            index = opened.pop()
            roles[index] = Role(roles[index].label, roles[index].start, row + 1)
    if opened:
        label, row, _end = roles[opened[0]]
        block.fail(
            f"unbalanced brackets in column {column + 1}: ({label} is never closed.{_hint(block)}", row
        )
    return roles


def _events(block: Block, framesets: Sequence[str], columns: dict[int, list[Role]]) -> dict[int, Event]:
    verbs = [row for row, frameset in enumerate(framesets) if frameset not in ("-", "_")]
    if len(verbs) == len(columns):
        events = {index: Event(verb, columns[index]) for index, verb in zip(columns, verbs, strict=True)}
        if all(_has_verb_in_predicate(event) for event in events.values()):
            return events
    # Role labellers often leave the frameset out, so the V span has to tell.
    events = {}
    for index, roles in columns.items():
        span = next((role.indices for role in roles if role.label == "V"), None)
        if span is None:
            block.fail(f"column {index + 1} of this sentence has roles but no (V*) span.")
        events[index] = Event(next((verb for verb in verbs if verb in span), span[0]), roles)
    return events


def _has_verb_in_predicate(event: Event) -> bool:
    return not any(event.verb in role.indices for role in event.arguments) or any(
        role.label == "V" and event.verb in role.indices for role in event.roles
    )
