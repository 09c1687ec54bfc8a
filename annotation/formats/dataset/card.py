"""The dataset card: YAML that tells `datasets` the files and the types, and Markdown for people."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from annotation.formats.dataset import licences
from annotation.formats.dataset.layout import Field
from annotation.formats.dataset.publication import Publication
from annotation.formats.dataset.splits import Split, Splitter
from annotation.formats.options import Writing
from annotation.markup import as_markdown
from annotation.protocols import builtin_names, builtin_protocol
from annotation.protocols.kinds.base import Shape

TO_FILL = "**To be filled in.**"
DTYPES = {"text": "string", "int": "int64", "float": "float64", "bool": "bool"}
SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
MOST_FILES = 10


def title_of(writing: Writing) -> str:
    return " ".join(writing.study.get("title", "").split()) or writing.protocol.title


def card(writing: Writing, fields: list[Field], splitter: Splitter, splits: list[Split]) -> str:
    header = yaml.safe_dump(
        _header(writing, fields, splits), allow_unicode=True, sort_keys=False, width=10_000
    )
    blocks = [
        f"---\n{header}---",
        f"# {as_markdown(title_of(writing))}",
        as_markdown(writing.about.methods),
        *_credits(writing.publication),
        '```python\nfrom datasets import load_dataset\n\ndata = load_dataset("path/to/this/folder")\n```',
        *_splits(splitter, splits),
        "## Fields",
        _table(["Field", "Holds"], [[f"`{field.name}`", as_markdown(field.description)] for field in fields]),
        *_source(writing),
        *writing.about.sections,
        *_left_out(writing),
        *_citation(writing.publication.citation),
        *_guidelines(writing),
    ]
    return "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"


def _header(writing: Writing, fields: list[Field], splits: list[Split]) -> dict[str, Any]:
    licence = licences.id_of(given := writing.publication.licence)
    other = {"license": "other", "license_name": licence or "other"} if given else {"license": "unknown"}
    digits = len(str(sum(split.items for split in splits)))
    # With the files named, no library takes the Croissant file or the manifest for data.
    files = [{"split": split.name, "path": split.path} for split in splits]
    return {
        "pretty_name": title_of(writing),
        **({"license": licence} if licence in licences.ADDRESSES else other),
        "size_categories": [SIZES[min(max(digits - 3, 0), len(SIZES) - 1)]],
        "tags": ["vendler"],
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": _features({field.name: field.shape for field in fields})},
    }


def _features(shapes: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, **_feature(shape)} for name, shape in shapes.items()]


def _feature(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, str):
        return {"dtype": DTYPES[shape]}
    if isinstance(shape, dict):
        return {"struct": _features(shape)}
    inner = _feature(shape[0])
    return {"list": inner.get("dtype") or inner.get("struct") or inner}


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _credits(publication: Publication) -> Iterator[str]:
    said = {
        "Authors": as_markdown("; ".join(publication.author_names)),
        "Licence": as_markdown(publication.licence),
        "Homepage": publication.homepage and f"<{publication.homepage}>",
    }
    yield "\n".join(f"- {name}: {text or TO_FILL}" for name, text in said.items())


def _splits(splitter: Splitter, splits: list[Split]) -> Iterator[str]:
    shares = ", ".join(f"{round(100 * share, 4):g}% for {name}" for name, share in splitter.shares.items())
    drawn = f"by a hash of its name and the seed {splitter.seed}, with the chances {shares}"
    if not splitter.inherited:
        how = f"Each document went to one split {drawn}."
    else:
        how = "The splits are the source's own." + f" A document without one got it {drawn}." * bool(
            splitter.drawn
        )
    apart = "No document is in two splits."
    if splitter.straddling:
        apart = f"Not every document is in one split only: {splitter.straddling:,} of the items stand apart."
    yield "## Splits"
    yield f"{how} {apart}"
    rows = [[f"`{s.name}`", f"{s.items:,}", f"{s.labelled:,}", f"{s.documents:,}"] for s in splits]
    yield _table(["Split", "Items", "With a final label", "Documents"], rows)


def _source(writing: Writing) -> Iterator[str]:
    files = [] if writing.publication.no_text else writing.about.files
    named = ", ".join(map(as_markdown, files[:MOST_FILES])) + " and others" * (len(files) > MOST_FILES)
    yield "## Source"
    yield (
        f"The items are {writing.protocol.items}{f', imported from {named}' if files else ''}. "
        "**To be filled in:** where the text comes from, its language, and the terms on which it may be used."
    )


def _left_out(writing: Writing) -> Iterator[str]:
    chosen = writing.publication
    points = [
        "People appear under pseudonyms."
        if writing.study.get("pseudonyms")
        else "People appear under their names.",
        "Typed answers and comments are included as they were written, and may hold personal details."
        if chosen.comments
        else "Nothing that annotators typed is included.",
        "Withdrawn items, answers to tests, and judgements that were undone or set aside are left out.",
    ]
    if chosen.no_text:
        points.append(
            "The text is left out. With your own copy, find each sentence by `sentences`, and its tokens by "
            "`offsets`. An id that begins with `sha256-` stands for one that may hold words of the text: "
            "it has the first 20 digits of that id's SHA-256."
        )
    yield "## What is left out"
    yield "\n".join(f"- {point}" for point in points)


def _citation(citation: str) -> Iterator[str]:
    fence = "`" * max([2, *map(len, re.findall("`+", citation))]) + "`"
    yield "## Citation"
    yield f"{fence}{'bibtex' * citation.startswith('@')}\n{citation}\n{fence}" if citation else TO_FILL


def _guidelines(writing: Writing) -> Iterator[str]:
    """Last and as a quotation, so that a fence or a tag that they leave open can swallow nothing."""
    text = writing.study.get("guidelines", writing.protocol.guidelines)
    lines = text.strip().splitlines()
    is_builtin = any(
        lines == builtin_protocol(name).guidelines.strip().splitlines() for name in builtin_names()
    )
    yield "## Guidelines"
    if not lines:
        yield "Annotators had no written guidelines in Vendler."
    elif writing.publication.no_text and not is_builtin:
        yield "They are left out, as their examples may quote the text. **To be filled in**, if none does."
    else:
        for name in (
            writing.about.names_in_guidelines if writing.study.get("pseudonyms") and not is_builtin else ()
        ):
            writing.report.warn("members' names stand in the guidelines, which the dataset quotes", name)
        yield "As they stood at the export. Earlier or imported answers may have followed others."
        yield "\n".join(f"> {line}" if line else ">" for line in lines)
