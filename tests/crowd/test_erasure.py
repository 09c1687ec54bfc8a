import io
from datetime import timedelta

import pytest
from django.core.management import call_command

from annotation.actions import answers as answering
from annotation.errors import Conflict
from annotation.models import Exclusion, Gold, Job, Summary
from crowd import ledger
from crowd.actions import erasure, reviews
from qc.exports import export_path, start_export
from qc.loop.models import Remark, Verdict
from tests.crowd.paid import (
    at_link,
    complete,
    desk,
    launch,
    ledger_rows,
    on_prolific,
    open_slots,
    run_jobs,
    standings,
    sync,
)
from tests.support.studies import REQUIRED, answer_next, make_study, signed_in

REASON = "None of the answers follows the guidelines. " * 3


def everything_stored():
    out = io.StringIO()
    call_command("dumpdata", all=True, stdout=out)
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


def test_the_id_leaves_every_note_job_and_file(study, manager, annotator, platform, settings, tmp_path):
    settings.DATA = tmp_path
    batch = launch(study, platform.name, auto_approve=True, per_item=2)
    worker = platform.visit("AWITHDRAWS")
    said = f"Ask awithdraws about {worker.remote.id}."
    lease = worker.next()["lease"]
    worker.api.post(f"/api/v1/leases/{lease}/flag/", {"comment": "My id is AWITHDRAWS, pay me."})
    answering.answer(worker.attempt.member, lease, REQUIRED, explanation=said)
    complete(worker, batch)
    theirs = answer_next(annotator)
    answering.flag(annotator, theirs.lease_id, said)
    Remark.objects.create(judgement=theirs, text=said)
    Gold.objects.create(item=theirs.item, answers=REQUIRED, explanation=said)
    Exclusion.objects.create(member=annotator, reason=said)
    Verdict.objects.create(member=annotator, agreed=1, checked=1, threshold=1, explanation=said)
    export = start_export(manager, "jsonl")
    run_jobs()
    assert "AWITHDRAWS" in export_path(export).read_text()
    texts = {"arguments": {"names": ["for_AWITHDRAWS.csv"]}, "result": {"warnings": [said]}}
    Job.objects.create(study=study, kind="import", state="failed", error=said, step=said, **texts)
    Summary.objects.create(study=study, key="flags", data=[said])
    study.intakes.update(files=["AWITHDRAWS.csv"])
    study.batches.update(problem=said, delay_reason=said, description=said, title="x" * 118 + "AWITHDRAWS")

    erasure.erase(worker.attempt.worker)
    stored = everything_stored() + "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert ("awithdraws" in stored.lower(), worker.remote.id in stored) == (False, False)
    assert study.flags.get(member=annotator).comment == "Ask [erased] about [erased]."


def test_a_short_name_is_erased_as_a_word_in_any_spelling_and_in_this_study_only(study):
    other = at_link(launch(make_study(slug="other")), "Ada")
    worker = at_link(launch(study), "Ada")
    for visitor in (worker, other):
        answering.flag(
            visitor.attempt.member, visitor.next()["lease"], "ADA here: Canada is no adage. 我是ada"
        )
    kept = other.attempt
    for _ in range(2):
        erasure.erase(study.workers.get())
    assert study.flags.get().comment == "[erased] here: Canada is no adage. 我是[erased]"
    assert (kept.member.flags.get().comment[:3], other.attempt.worker.erased) == ("ADA", None)


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("1", "Event 1 will be a W2 of Will's or bob's."),
        ("A", "Event 1 will be a W2 of Will's or bob's."),
        ("Will", "Event 1 will be a W2 of [erased]'s or bob's."),
        ("w2", "Event 1 will be a [erased] of Will's or bob's."),
        ("bob", "Event 1 will be a W2 of Will's or [erased]'s."),
    ],
)
def test_an_id_that_is_also_a_word_or_number_spoils_nobody_elses_text(study, annotator, name, left):
    said = "Event 1 will be a W2 of Will's or bob's."
    worker = at_link(launch(study), name)
    answering.flag(worker.attempt.member, worker.next()["lease"], f"Pay {name.lower()}.")
    theirs = answer_next(annotator)
    answering.flag(annotator, theirs.lease_id, said)
    Gold.objects.create(item=theirs.item, answers=REQUIRED, explanation=said)
    erasure.erase(worker.attempt.worker)
    assert (annotator.flags.get().comment, Gold.objects.get().explanation) == (left, left)
    assert study.flags.exclude(member=annotator).get().comment == "Pay [erased]."


@pytest.mark.parametrize(("decision", "paid"), [("approve", 1), ("reject", 0)])
def test_one_who_has_not_submitted_is_erased_and_a_later_submission_is_reviewed(
    study, manager, platform, decision, paid
):
    batch = launch(study, platform.name, auto_approve=True)
    worker = platform.visit("AWITHDRAWS")
    worker.answer()
    erasure.erase(worker.attempt.worker)
    sync(batch)
    assert (worker.remote.id in everything_stored(), open_slots(study)) == (False, 3)
    worker.submit()
    sync(batch)
    assert ("<b>1</b>to review" in desk(manager, f"{batch.pk}/"), platform.paid) == (True, [])
    reviews.decide(batch.attempts.get(), decision, manager, REASON, "OTHER")
    sync(batch)
    platform.stand_in.skew = timedelta(days=22)
    sync(batch)
    stored = everything_stored()
    assert (len(platform.paid), ledger.spent(batch)["paid"]) == (paid, 50 * paid)
    assert ("AWITHDRAWS" in stored, worker.remote.id in stored) == (False, False)


@pytest.mark.parametrize("approved_first", [True, False])
def test_erasure_keeps_the_code_by_which_a_list_at_a_link_is_paid(study, manager, approved_first):
    batch = launch(study)
    worker = at_link(batch, "Ada Lovelace")
    worker.answer()
    attempt = worker.attempt
    steps = [
        lambda: signed_in(manager).post(
            f"/studies/study/batches/{batch.pk}/approve/", {"codes": attempt.code}
        ),
        lambda: erasure.erase(attempt.worker),
    ]
    for step in steps if approved_first else reversed(steps):
        step()
    [row] = ledger_rows(manager, batch)
    assert (row["state"], row["code"]) == ("due from you", attempt.code)
    assert "lovelace" not in everything_stored().lower()


def test_one_who_is_owed_can_be_erased_and_still_be_paid(study, manager, prolific):
    batch = launch(study, "prolific")
    worker = on_prolific(prolific, "AWITHDRAWS")
    worker.answer()
    prolific.skew = timedelta(hours=1)
    sync(batch)
    erasure.erase(worker.attempt.worker)
    assert f"Approve submission <code>{worker.remote.id}" in desk(manager, f"{batch.pk}/")
    prolific.market.approve(worker.remote)
    sync(batch)
    assert (ledger.spent(batch)["paid"], worker.remote.id in everything_stored()) == (50, False)


def test_the_manager_hears_of_the_same_id_on_another_platform(study, manager, prolific):
    launch(study, "prolific", wanted=1)
    on_prolific(prolific, "Twice1")
    attempt = at_link(launch(study), "Twice1").attempt
    url = f"/studies/study/batches/attempts/{attempt.pk}/"
    assert "Prolific has the same id" in signed_in(manager).post(url, {"action": "erase"}, follow=True).text
