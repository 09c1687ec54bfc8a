"""Datasets, and the two libraries that are to open them."""

import json
import os

from annotation.actions.studies import create_study
from annotation.formats.records import ItemRecord, JudgementRecord, SentenceRecord
from qc.exports import export_to
from tests.support.studies import add_items

# Both libraries read these when they are imported.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")


def item(number, *answers, text="Ferries leave at dawn .", document=None, split="", key=None, **fields):
    """With each of the answers as the annotation of another person."""
    sentence = SentenceRecord(document or f"doc-{number}", number, text.split(), split=split)
    given = [
        one if isinstance(one, JudgementRecord) else JudgementRecord(f"Person{n}", one)
        for n, one in enumerate(answers)
    ]
    return ItemRecord(key or f"k{number}", [sentence], fields.pop("spans", {}), judgements=given, **fields)


def study_of(protocol, items, slug="study", **settings):
    study = create_study(slug, protocol, **settings)
    add_items(study, items)
    return study


def publish(study, folder, **options):
    """The rows by split, and the warnings."""
    report = export_to(study, "dataset", folder, **options)
    lines = {path.stem: path.read_text("utf-8").splitlines() for path in folder.glob("*.jsonl")}
    return {name: list(map(json.loads, rows)) for name, rows in lines.items()}, " ".join(report.warnings)


def by_key(splits):
    return {row["key"]: row for rows in splits.values() for row in rows}


def everything_in(folder):
    return "\n".join(path.read_text("utf-8") for path in folder.iterdir())


def assert_libraries_read(folder, splits):
    """`datasets` gives back every value, and `mlcroissant` validates the metadata and loads each record."""
    import datasets
    import mlcroissant

    loaded = datasets.load_dataset(str(folder), cache_dir=str(folder.with_name(f"{folder.name}-cache")))
    assert {name: split.to_list() for name, split in loaded.items()} == splits
    described = mlcroissant.Dataset(folder / "croissant.json")
    assert not described.metadata.ctx.issues.errors
    records = {name: list(described.records(name)) for name in splits}
    for name, rows in splits.items():
        assert [record[f"{name}/key"].decode() for record in records[name]] == [row["key"] for row in rows]
        assert [len(record[f"{name}/judgements"]) for record in records[name]] == [
            len(r["judgements"]) for r in rows
        ]
    return records
