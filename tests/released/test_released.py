"""What version 0.1 stored must open, whole, for ever. The files hold its demo, with a trained model."""

import json
import zipfile
from pathlib import Path

import pytest

from annotation.actions.imports import import_files
from qc.exports import export
from tests.support.corpus import CONLL
from tests.support.site import Site

FILES = Path(__file__).parent / "0.1"
EXPORTS = ["demo-quality", "demo-subevent"]


def assert_holds(now, then):
    """Later releases may add keys, but lose or change nothing."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def assert_whole(site):
    for study in EXPORTS:
        site.run("export", study, "--format", "jsonl", "-o", "out.jsonl")
        assert_holds(records(site.folder / "out.jsonl"), records(FILES / f"{study}.jsonl"))
    assert site.run("status", "demo-crowd") == {"items": 40, "judgements": 5, "open_slots": 105}
    (site.folder / "in.conll").write_text(CONLL)
    site.run("refine", "in.conll", "--study", "demo", "-o", "out.conll")
    assert len((site.folder / "out.conll").read_text().split()) == len(CONLL.split())


def test_the_data_folder_opens_whole(tmp_path):
    zipfile.ZipFile(FILES / "data-folder.zip").extractall(tmp_path / "data")
    assert_whole(Site(tmp_path))


def test_the_backup_restores_whole(site):
    site.run("restore", FILES / "backup.zip")
    assert_whole(site)


@pytest.mark.django_db
@pytest.mark.parametrize("name", EXPORTS)
def test_the_export_imports_whole(name, tmp_path):
    study = import_files("copy", [FILES / f"{name}.jsonl"]).study
    with (tmp_path / "again.jsonl").open("w", encoding="utf-8") as out:
        export(study, "jsonl", out)
    assert_holds(records(tmp_path / "again.jsonl"), records(FILES / f"{name}.jsonl"))
