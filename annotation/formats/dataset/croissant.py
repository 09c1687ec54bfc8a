"""The dataset's metadata in MLCommons' Croissant 1.0."""

from collections.abc import Iterator
from typing import Any

from annotation.formats.dataset import licences
from annotation.formats.dataset.card import title_of
from annotation.formats.dataset.layout import Field
from annotation.formats.dataset.splits import Split
from annotation.formats.options import Writing
from annotation.protocols.kinds.base import Shape

Json = dict[str, Any]

TYPES = {"text": "sc:Text", "int": "sc:Integer", "float": "sc:Float", "bool": "sc:Boolean"}
_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes "
    "isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(writing: Writing, fields: list[Field], splits: list[Split]) -> Json:
    chosen = writing.publication
    known = {
        "alternateName": title_of(writing),
        "license": licences.ADDRESSES.get(licences.id_of(chosen.licence), chosen.licence),
        "creator": [{"@type": "sc:Person", "name": name} for name in chosen.author_names],
        "citeAs": chosen.citation,
        "url": chosen.homepage,
        "datePublished": writing.about.date,
    }
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": writing.study.get("slug") or writing.protocol.name,
        "description": writing.about.methods or title_of(writing),
        "version": "1.0.0",
        **{key: value for key, value in known.items() if value},
        "distribution": [_file(split) for split in splits],
        "recordSet": [_records(split, fields) for split in splits],
    }


def _file(split: Split) -> Json:
    return {
        "@type": "cr:FileObject",
        "@id": split.path,
        "name": split.path,
        "contentUrl": split.path,
        "encodingFormat": "application/jsonlines",
        "sha256": split.digest.hexdigest(),
    }


def _records(split: Split, fields: list[Field]) -> Json:
    return {
        "@type": "cr:RecordSet",
        "@id": split.name,
        "name": split.name,
        "description": f"The items of the split {split.name}.",
        "key": {"@id": f"{split.name}/key"},
        "field": [node for field in fields if (node := _field(split, field))],
    }


def _field(split: Split, field: Field) -> Json | None:
    name, is_list = f"{split.name}/{field.name}", isinstance(field.shape, list)
    node: Json = {"@type": "cr:Field", "@id": name, "name": field.name, "description": field.description}
    node |= {"repeated": True} if is_list else {}
    source = {"fileObject": {"@id": split.path}, "extract": {"column": field.name}}
    inner = next(iter(field.shape)) if is_list else field.shape
    if not isinstance(inner, dict):
        return next(
            (node | {"dataType": TYPES[leaf], "source": source} for _, leaf, _ in _leaves(inner)), None
        )
    parts = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{'/'.join(path)}",
            "name": ".".join(path),
            "dataType": TYPES[leaf],
            **({"repeated": True} if repeated else {}),
            # Quoted, since a name such as "where" is a word of JSONPath.
            "source": source | {"transform": {"jsonPath": ".".join(f"'{key}'" for key in path)}},
        }
        for path, leaf, repeated in _leaves(inner)
    ]
    return node | {"subField": parts}


def _leaves(shape: Shape, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str, bool]]:
    """Each value's path, its type, and whether it is a list.

    `mlcroissant` cannot read records in a list within a list, such as a person's spans. They are left out.
    """
    if isinstance(shape, dict):
        for key, inner in shape.items():
            yield from _leaves(inner, (*path, key))
        return
    is_list = isinstance(shape, list)
    while isinstance(shape, list):
        shape = shape[0]
    if isinstance(shape, str):
        yield path, shape, is_list
