"""Which files of a folder are brat's, and what their paths say of documents and annotators."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from posixpath import basename, dirname

from annotation.formats.brat.parsing import CONFIGURATION
from annotation.formats.records import Report
from annotation.formats.sources import Source, by_number
from annotation.formats.table.items import DEFAULT_ANNOTATOR
from annotation.formats.text.documents import SPLITS, document_name, is_about_a_folder, weigh

_SETTINGS = (CONFIGURATION, "visual.conf", "tools.conf", "kb_shortcuts.conf")
# What Windows forbids, and what would hide a file or lead out of the folder.
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"\\|?*]|^(\.|~\$|__MACOSX$|$)|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)
_LONGEST_PART, _MOST_PARTS = 230, 12


@dataclass
class Copy:
    """One annotator's files for one document."""

    # Without the suffix, and without the annotator's own folder where there are several.
    path: list[str]
    text: Source
    spans: Source | None
    digest: str
    annotator: str = ""


def is_ann(name: str) -> bool:
    return name.lower().endswith(".ann")


def _is_txt(name: str) -> bool:
    return name.lower().endswith(".txt")


def claimed(sources: Sequence[Source], wanted: bool) -> list[Source]:
    """The .ann files, brat's settings, and the texts beside or named like an .ann file."""
    stems = {source.name[:-4] for source in sources if is_ann(source.name)}
    if not stems and not wanted:
        return []
    folders, names = set(map(dirname, stems)), set(map(basename, stems))

    def is_text(name: str) -> bool:
        is_near = wanted or dirname(name) in folders or basename(name[:-4]) in names
        return _is_txt(name) and (name[:-4] in stems or (is_near and not is_about_a_folder(name)))

    return [s for s in sources if is_ann(s.name) or is_text(s.name) or basename(s.name) in _SETTINGS]


def documents_in(sources: Sequence[Source], report: Report) -> dict[str, list[Copy]]:
    """By name: a path below the folder that they all share."""
    copies = list(_copies(sources, report))
    if not copies:
        return {}
    levels = zip(*(copy.path[:-1] for copy in copies), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    level = _level_of_annotators(copies, len(shared))
    owner = next((part for part in reversed(shared) if part.lower() not in SPLITS), DEFAULT_ANNOTATOR)
    documents = defaultdict(list)
    for copy in copies:
        copy.annotator = copy.path.pop(level) if level is not None and level < len(copy.path) - 1 else owner
        documents["/".join(copy.path[len(shared) :])].append(copy)
    return documents


def _copies(sources: Sequence[Source], report: Report) -> Iterator[Copy]:
    texts: dict[str, Source] = {}
    spans: dict[str, Source] = {}
    for source in sources:
        if is_ann(source.name) or _is_txt(source.name):
            stem = re.sub(r"(?i)\.ann$", "", document_name(source))
            if (spans if is_ann(source.name) else texts).setdefault(stem, source) is not source:
                source.fail("two files have this name. Give their folders, or a zip of them.")
    by_name = defaultdict(list)
    for stem, source in texts.items():
        by_name[basename(stem)].append(source)
    pairs: dict[str, tuple[Source, Source | None]] = {}
    for stem, source in spans.items():
        # The annotators' folders may share one folder of texts.
        found = [texts[stem]] if stem in texts else by_name[basename(stem)]
        if len(found) != 1:
            source.fail(f"its text, {basename(stem)}.txt, is missing. Give both files, or their folder.")
        pairs[stem] = (found[0], source)
    used = {text.name for text, _ in pairs.values()}
    pairs |= {stem: (source, None) for stem, source in texts.items() if source.name not in used}
    for stem, (text, own) in sorted(pairs.items(), key=lambda pair: by_number(pair[0])):
        if digest := weigh(text.lines())[0]:
            yield Copy(stem.split("/"), text, own, digest)
        else:
            report.warn("texts are empty, and were passed over", text.name)


def _level_of_annotators(copies: list[Copy], first: int) -> int | None:
    """The depth of the folders in which the same text has the same name."""
    for level in range(first, max(len(copy.path) for copy in copies) - 1):
        below = [c for c in copies if level < len(c.path) - 1 and c.path[level].lower() not in SPLITS]
        if len({(*c.path[:level], *c.path[level + 1 :], c.digest) for c in below}) < len(below):
            return level
    return None


def file_name(document: str) -> str:
    """The document's name, unless that is no safe path. Then a digest keeps it apart from others."""
    parts = [_UNSAFE.sub("_", part) for part in document.split("/")[-_MOST_PARTS:]]
    name = "/".join(part.encode()[:_LONGEST_PART].decode(errors="ignore") for part in parts)
    return name if name == document else apart(name, document)


def apart(name: str, document: str) -> str:
    return f"{name}-{hashlib.sha256(document.encode()).hexdigest()[:8]}"
