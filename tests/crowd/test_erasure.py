import io

import pytest
from django.core.management import call_command

from annotation.errors import Conflict
from crowd import ledger
from crowd.actions import erasure
from tests.crowd.paid import complete, launch, open_slots, standings, sync


def everything_stored():
    out = io.StringIO()
    call_command("dumpdata", "annotation", "crowd", all=True, stdout=out)
    return out.getvalue()


@pytest.mark.parametrize("answers", [False, True])
def test_erasing_leaves_no_id_and_keeps_the_amounts(study, platform, answers):
    batch = launch(study, platform.name, auto_approve=True)
    worker = complete(platform.visit("AWITHDRAWS"), batch)
    assert "AWITHDRAWS" in everything_stored()
    erasure.erase(worker.attempt.worker, answers=answers)
    batch.postings.update(done=False)
    sync(batch)
    stored = everything_stored()
    assert ("AWITHDRAWS" in stored, worker.remote.id in stored, ledger.spent(batch)["paid"]) == (
        False,
        False,
        50,
    )
    assert (standings(study), open_slots(study)) == (([], 3) if answers else (["current"] * 2, 1))
    assert "expired" in worker.page()


def test_unpaid_work_must_be_settled_first(study, platform):
    batch = launch(study, platform.name)
    worker = complete(platform.visit(), batch)
    with pytest.raises(Conflict, match="Settle"):
        erasure.erase(worker.attempt.worker, answers=True)
    assert (worker.attempt.member.status, standings(study)) == ("active", ["current"] * 2)


def test_exports_and_logs_hold_no_worker_id(study, platform, tmp_path, caplog):
    caplog.set_level("INFO")
    batch = launch(study, platform.name, auto_approve=True)
    worker = complete(platform.visit("APRIVATE"), batch)
    for name in ("jsonl", "csv"):
        call_command(
            "export", "study", "--format", name, "--names", "-o", tmp_path / name, stdout=io.StringIO()
        )
        exported = (tmp_path / name).read_text()
        assert (worker.attempt.member.name in exported, "APRIVATE" in exported + caplog.text) == (True, False)
