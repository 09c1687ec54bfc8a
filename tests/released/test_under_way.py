"""Work that version 0.1 left half done must open whole, and go on to its end. README.md describes it."""

import json
import zipfile

import pytest

from annotation.actions.imports import import_files
from annotation.protocols import Protocol, load_protocol
from qc.exports import export
from qc.loop.plan import Plan
from tests.released.carrying_on import FILES
from tests.released.test_released import assert_holds, records
from tests.support.site import Site

STUDIES = ["class", "events", "loop", "paid", "pairs", "weather"]
STATES = ["working", "finished", "lapsed", "approved", "rejected"]


def stored(name, member=None):
    return json.loads(zipfile.ZipFile(FILES / name).read(member) if member else (FILES / name).read_bytes())


@pytest.fixture
def exports(tmp_path):
    zipfile.ZipFile(FILES / "exports.zip").extractall(tmp_path / "exports")
    return tmp_path / "exports"


# A data folder holds SQLite, whichever database is under test.
@pytest.fixture(params=["data folder", pytest.param("backup", marks=pytest.mark.database)])
def old_site(request, tmp_path):
    if request.param == "backup":
        site = request.getfixturevalue("site")
        site.run("restore", FILES / "backup.zip")
    else:
        zipfile.ZipFile(FILES / "data-folder.zip").extractall(tmp_path / "data")
        site = Site(tmp_path)
        site.run("status", "loop")
    return site


def inside(site, step):
    code = f"import json; from tests.released.carrying_on import {step}; print(json.dumps({step}()))"
    done = site.call("shell", "--verbosity", "0", "--command", code)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_site_opens_whole_and_its_work_goes_on_to_the_end(old_site, exports):
    assert_whole(inside(old_site, "look"), exports)
    assert_finished(inside(old_site, "finish"))


def assert_whole(found, exports):
    assert found["broken"] == {}
    assert_holds(found["exports"], {study: records(exports / f"{study}.jsonl") for study in STUDIES})
    assert_holds(found["plan"], stored("plan.json"))
    assert_holds(found["protocol"], stored("weather.json"))
    report = stored("report.json") | {"date": found["report"]["date"]}
    # The upper bound now allows for the open dispute.
    assert found["report"]["accuracy"]["first_pass"]["high"] > report["accuracy"]["first_pass"].pop("high")
    assert_holds(found["report"], report)
    assert found["lots"] == {
        "holding": "new",
        "inspected": "inspection",
        "reviewed": "expert",
        "reworking": "rework",
        "audited": "audit",
        "proposed": "decision",
        "removed-after-audit": "decision",
        "done": "done",
    }
    assert found["leases"] == {"holding": False, "inspector-1": False, "undoing": True}
    assert found["removed"] == ["failed-and-removed", "removed-after-audit", "removed-in-test"]
    assert found["referrals"] == ["dispute", "split"]
    assert_holds(found["attempts"], {f"{study} {one}": one for study in ("class", "paid") for one in STATES})
    for model in found["models"]:
        for key, row in stored("linear.zip", "probabilities.json")["relation"].items():
            assert model[key] == pytest.approx(row, abs=1e-5)
    for name in ("types.json", "parameters.json"):
        assert_holds(json.loads(found["induction"][name]), stored("induction.zip", name))
    posteriors = zipfile.ZipFile(FILES / "induction.zip").read("posteriors.csv").decode()
    assert found["induction"]["posteriors.csv"] == posteriors
    assert "States" in found["induction"]["report.html"]


def assert_finished(found):
    loop, report = found["loop"], found["loop"]["report"]
    assert (report["finished"], report["open_lots"], report["labelled"], report["tied"]) == (True, 0, 100, 0)
    assert set(loop["undone"]) == {True}
    assert loop["dispute"]
    assert not loop["failed_jobs"]
    assert_holds(loop["statuses"], {"testing": "active", "failed": "candidate", "proposed": "removed"})
    assert found["batch"] == {
        "attempts": {"approved": 8, "rejected": 1},
        # The lapsed worker comes back to items that others have filled since.
        "standings": {"current": 22, "surplus": 2, "excluded": 3},
        "paid": 400,
        "right": 12,
    }


def test_the_protocol_file_and_the_plan_open_whole():
    for protocol in (load_protocol(str(FILES / "weather.toml")), Protocol(**stored("weather.json"))):
        assert_holds(protocol.model_dump(mode="json"), stored("weather.json"))
    assert_holds(Plan(**stored("plan.json")).model_dump(mode="json"), stored("plan.json"))


@pytest.mark.django_db
@pytest.mark.parametrize("name", STUDIES)
def test_the_export_imports_whole(name, exports, tmp_path):
    study = import_files("copy", [exports / f"{name}.jsonl"]).study
    with (tmp_path / "again.jsonl").open("w", encoding="utf-8") as out:
        export(study, "jsonl", out, names=True)
    assert_holds(records(tmp_path / "again.jsonl"), records(exports / f"{name}.jsonl"))
