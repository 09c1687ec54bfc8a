"""The demo's event pairs. pairs.txt has each one's label, then its sentence as Event 1 and as Event 2."""

import re
import tempfile
from pathlib import Path

from annotation.actions.answers import suggestions
from annotation.actions.imports import import_files
from annotation.models import Study
from annotation.protocols import Answers

PAIRS = [
    block.splitlines() for block in Path(__file__).with_name("pairs.txt").read_text().strip().split("\n\n")
]


def _column(event: str) -> list[tuple[str, str]]:
    """Each word with its cell in the event's CoNLL column."""
    words = re.findall(r"(?:\[(\S+) )?([^\s\]]+)(\])?", event)
    return [(word, f"{f'({role}' if role else ''}*{')' if closes else ''}") for role, word, closes in words]


def _sentence(document: str, events: list[str]) -> str:
    columns = [_column(event) for event in events]
    columns.sort(key=lambda column: [cell for _, cell in column].index("(V*)"))
    lines = []
    for number, row in enumerate(zip(*columns, strict=True)):
        word, cells = row[0][0], [cell for _, cell in row]
        verb = f"VB * {word.lower()} 01" if "(V*)" in cells else "XX * - -"
        lines.append(f"{document} 0 {number} {word} {verb} - - * {' '.join(cells)} -\n")
    return "".join(lines) + "\n"


def conll_document(name: str, pairs: list[list[str]]) -> str:
    body = "".join(_sentence(name, events) for _, *events in pairs)
    return f"#begin document ({name}); part 000\n{body}#end document\n"


def import_pairs(study: Study) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for split, pairs in {"train": PAIRS[1::4] + PAIRS[2::4] + PAIRS[3::4], "dev": PAIRS[::4]}.items():
            Path(folder, f"demo-{split}.gold_conll").write_text(conll_document(f"demo/{split}", pairs))
        import_files(study.slug, sorted(Path(folder).iterdir()))


def model_answers(study: Study, label: str | None = None) -> dict[int, Answers]:
    """By item id, the label that the sentence was written for, or the given one, with the suggested cut."""
    labels = {tuple(word for word, _ in _column(event)): written_for for written_for, event, _ in PAIRS}
    answers = {}
    for item in study.items.select_related("sentence"):
        relation = label or labels[tuple(item.tokens)]
        cut = suggestions(study.protocol, item)["revision"].get(relation)
        answers[item.pk] = {"relation": relation} | ({"revision": cut.kept} if cut else {})
    return answers
