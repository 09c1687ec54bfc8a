import csv

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from crowd.models import Batch
from tests.crowd.paid import SETTINGS, at_link, complete, launch, on_prolific, run_jobs, sync
from tests.crowd.stand_ins import mturk, prolific  # noqa: F401
from tests.support.studies import add_items, add_member, make_study, sample_item, signed_in

ROOT = "/studies/study/batches"
FORM = SETTINGS | {"reward": "0,29", "budget": "$10", "days": 7, "at_once": 100}


def test_the_page_says_what_holds_of_each_platform_and_what_is_missing(manager):
    text = signed_in(manager).get(f"{ROOT}/").text
    assert text.count("never been run against the live service") == 2
    assert all(
        words in text for words in ("a date that has passed", "PROLIFIC_API_TOKEN", "AWS_ACCESS_KEY_ID")
    )
    assert "in the server&#x27;s environment" in signed_in(manager).post(f"{ROOT}/new/mturk/", FORM).text


def test_a_launch_shows_fees_and_low_pay_and_needs_a_tick(manager, request, settings):
    settings.SITE_URL = "https://localhost"
    stand_in, client = request.getfixturevalue("mturk"), signed_in(manager)
    url = client.post(f"{ROOT}/new/mturk/", FORM | {"minutes": 3, "countries": "us, uk"}).url
    run_jobs()
    text = client.get(url).text
    assert all(
        words in text
        for words in ('total">$0.70', "pays $5.80 an hour", "under $7.25", "a date that has passed")
    )
    assert client.post(f"{url}steer/", {"action": "launch", "total": 70}).status_code == 400
    client.post(f"{url}steer/", {"action": "launch", "total": 70, "agree": "on"})
    run_jobs()
    assert (len(stand_in.market.hits), Batch.objects.get().countries) == (2, ["US", "GB"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reward": "1,000"}, "two decimals"),
        ({"budget": "9" * 11}, "at most"),
        ({"title": "x" * 129}, "128"),
        ({"consent": "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 260}, "In the consent text"),
    ],
)
def test_a_mistake_in_the_form_is_named_and_stores_nothing(manager, change, message):
    assert message in signed_in(manager).post(f"{ROOT}/new/link/", FORM | change).text
    assert not Batch.objects.exists()


def test_a_draft_can_be_changed_and_discarded_but_a_launched_batch_cannot(study, manager):
    client = signed_in(manager)
    url = client.post(f"{ROOT}/new/link/", FORM).url
    assert 'value="0.29"' in client.get(f"{url}edit/").text
    client.post(f"{url}edit/", FORM | {"reward": "1"})
    assert Batch.objects.get().reward == 100
    client.post(f"{url}steer/", {"action": "discard"})
    launched = launch(study)
    assert client.post(f"{ROOT}/{launched.pk}/edit/", FORM).status_code == 404
    assert client.post(f"{ROOT}/{launched.pk}/steer/", {"action": "discard"}).status_code == 409
    assert list(Batch.objects.all()) == [launched]


def test_hourly_pay_follows_the_measured_median(study, manager):
    batch = launch(study, reward=50, per_item=2)
    worker = at_link(batch)
    worker.answer()
    attempt = worker.attempt
    batch.attempts.update(consented=attempt.finished - batch.allowed_time / 3)
    client = signed_in(manager)
    assert "an hour." not in client.get(f"{ROOT}/{batch.pk}/").text
    client.post(f"{ROOT}/{batch.pk}/approve/", {"attempt": attempt.pk})
    assert "At the median time, this pays $3.00 an hour" in client.get(f"{ROOT}/{batch.pk}/").text


def test_the_ledger_of_an_open_link_says_what_is_due_for_which_code(study, manager):
    batch, client = launch(study, reward=50), signed_in(manager)
    worker = at_link(batch)
    worker.answer()
    client.post(f"{ROOT}/{batch.pk}/approve/", {"attempt": worker.attempt.pk})
    [row] = csv.DictReader(client.get(f"{ROOT}/{batch.pk}/ledger.csv").text.splitlines())
    assert (row["state"], row["amount"], row["code"]) == ("due from you", "0.50", worker.attempt.code)


def test_a_reason_that_prolific_would_refuse_is_kept_in_the_form(study, manager, request):
    stand_in = request.getfixturevalue("prolific")
    batch = launch(study, "prolific")
    attempt = complete(on_prolific(stand_in), batch).attempt
    data = {"action": "reject", "feedback": "Too short.", "category": "OTHER"}
    text = signed_in(manager).post(f"{ROOT}/attempts/{attempt.pk}/", data).text
    assert ("100 characters" in text, "Too short.</textarea>" in text) == (True, True)


def test_the_ledger_has_amounts_and_no_id_or_formula(study, manager, request):
    stand_in, client = request.getfixturevalue("prolific"), signed_in(manager)
    batch = launch(study, "prolific", auto_approve=True)
    attempt = complete(on_prolific(stand_in, "private"), batch).attempt
    client.post(
        f"{ROOT}/attempts/{attempt.pk}/",
        {"action": "bonus", "amount": ".29", "reason": "=1+1", "token": "a" * 32},
    )
    sync(batch)
    text = client.get(f"{ROOT}/{batch.pk}/ledger.csv").text
    rows = [
        (row["kind"], row["amount"], row["fee"], row["reason"]) for row in csv.DictReader(text.splitlines())
    ]
    assert (rows, "private" in text) == (
        [("reward", "0.50", "0.17", ""), ("bonus", "0.29", "0.10", "'=1+1")],
        False,
    )


def test_the_attempt_shows_consent_and_names_as_text_and_can_be_erased(study, manager):
    attempt, client = at_link(launch(study), "<b>ada</b>").attempt, signed_in(manager)
    url = f"{ROOT}/attempts/{attempt.pk}/"
    text = client.get(url).text
    assert all(words in text for words in ("&lt;b&gt;ada", "Consented on", "We store your answers."))
    assert "ada&lt;" not in client.post(url, {"action": "erase"}, follow=True).text


def test_only_the_studys_managers_reach_its_batches(study, annotator):
    batch = launch(study)
    attempt = at_link(batch).attempt
    outsider = signed_in(add_member(make_study(slug="other"), "manager"))
    for path in (f"{batch.pk}/", f"{batch.pk}/ledger.csv", f"attempts/{attempt.pk}/"):
        assert signed_in(annotator).get(f"{ROOT}/{path}").status_code == 403
        assert outsider.get(f"/studies/other/batches/{path}").status_code == 404


def test_only_the_workers_pages_may_be_framed_and_they_set_no_cookie(study, manager):
    batch = launch(study)
    worker = at_link(batch)
    for url in (worker.url, worker.reply.url, f"{worker.reply.url}items/", "/crowd/unknown/"):
        reply = Client().get(url)
        assert ("X-Frame-Options" in reply, bool(reply.cookies)) == (False, False)
        assert reply["Content-Security-Policy"].endswith("frame-ancestors *")
    assert (
        "frame-ancestors 'none'" in signed_in(manager).get(f"{ROOT}/{batch.pk}/")["Content-Security-Policy"]
    )


def test_the_batch_page_costs_the_same_queries_for_any_number_of_workers(study, manager):
    batch, client, counts = launch(study, per_item=5), signed_in(manager), []
    for name in "abc":
        at_link(batch, name).answer(1)
        with CaptureQueriesContext(connection) as queries:
            client.get(f"{ROOT}/{batch.pk}/")
        counts.append(len(queries))
    assert counts == [counts[0]] * 3
    assert counts[0] <= 20


def test_nothing_is_called_approved_before_the_platform_has_approved_it(study, manager, request):
    stand_in, client = request.getfixturevalue("prolific"), signed_in(manager)
    batch = launch(study, "prolific")
    data = {"attempt": complete(on_prolific(stand_in), batch).attempt.pk}
    text = client.post(f"{ROOT}/{batch.pk}/approve/", data, follow=True).text
    assert ("Approved: 1" in text, "asks Prolific to approve 1 list" in text) == (False, True)


def test_a_code_pasted_again_is_not_called_unknown(study, manager):
    batch, client = launch(study), signed_in(manager)
    worker = at_link(batch)
    worker.answer()
    for words in ("Approved: 1.", "1 list was approved before."):
        text = client.post(f"{ROOT}/{batch.pk}/approve/", {"codes": worker.attempt.code}, follow=True).text
        assert (words in text, "No waiting work" in text) == (True, False)


@pytest.mark.parametrize(("typed", "lists"), [("", 3), (2, 2)])
def test_an_edited_draft_keeps_its_number_of_lists_only_if_that_was_typed(manager, typed, lists):
    client = signed_in(manager)
    url = client.post(f"{ROOT}/new/link/", FORM | {"wanted": typed}).url
    shown = client.get(f"{url}edit/").context["form"]["wanted"].value()
    client.post(f"{url}edit/", FORM | {"list_length": 1, "wanted": shown or ""})
    assert Batch.objects.get().places == lists


def test_a_draft_says_when_the_open_items_have_changed(study, manager):
    client = signed_in(manager)
    url = client.post(f"{ROOT}/new/link/", FORM).url
    assert "now need" not in client.get(url).text
    add_items(study, [sample_item(number) for number in range(3, 8)])
    assert "now need 4 lists, not 2" in client.get(url).text


def test_a_rejected_list_and_its_replacement_fill_one_place(study, manager):
    batch, client = launch(study, wanted=1), signed_in(manager)
    for name, decision in (("Ada", "reject"), ("Ben", "approve")):
        worker = at_link(batch, name)
        worker.answer()
        client.post(f"{ROOT}/attempts/{worker.attempt.pk}/", {"action": decision, "feedback": "No."})
    assert "1 of 1" in client.get(f"{ROOT}/").text
    assert "1 of 1 lists are accepted" in client.get(f"{ROOT}/{batch.pk}/").text
    assert "No." not in client.get(f"{ROOT}/attempts/{worker.attempt.pk}/").text
