import pytest
from django.test import Client
from django.urls import reverse

from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Gold
from crowd import signs
from crowd.actions import attempts, batches, erasure
from crowd.models import Attempt, Batch, Signs
from tests.crowd.paid import SETTINGS, at_link, complete, desk, draft, launch
from tests.qc.agreement.test_command import printed
from tests.support.studies import OPTIONAL, REQUIRED, make_study, signed_in

pytestmark = pytest.mark.django_db

ON = {"counts_signs": True, "consent": f"We store your answers. {signs.SENTENCE}"}


def tell(worker, lease, visit=1, **counts):
    form = dict.fromkeys(signs.COUNTS, 0) | {"lease": lease["lease"], "visit": visit} | counts
    return Client(enforce_csrf_checks=True).post(f"/crowd/work/{worker.token}/signs/", form).status_code


def totals(worker):
    return tuple(signs.by_attempt([worker.attempt])[worker.attempt.pk].values())


def loads_the_script(worker):
    return "signs.js" in Client().get(f"/crowd/work/{worker.token}/items/").text


@pytest.mark.parametrize("consent", ["We store your answers.", f'[Hello](/ "{signs.SENTENCE}")'])
def test_counting_needs_the_sentence_where_workers_see_it(study, consent):
    with pytest.raises(InputError, match="must say: For each item"):
        draft(study, counts_signs=True, consent=consent)
    assert not Batch.objects.exists()
    batch = draft(study, counts_signs=True, consent="> " + signs.SENTENCE.replace(" never ", "\n**never** "))
    with pytest.raises(InputError):
        batches.save_draft(study, "link", batch, **SETTINGS | {"consent": consent})


def test_whoever_consented_without_the_sentence_is_not_counted(manager):
    plain = launch(manager.study, list_length=1)
    with pytest.raises(Conflict):
        batches.save_draft(manager.study, "link", plain, **SETTINGS | ON)
    before, after = at_link(plain), at_link(launch(manager.study, list_length=1, **ON))
    assert before.attempt.worker == after.attempt.worker
    assert (loads_the_script(before), loads_the_script(after)) == (False, True)
    lease = before.next()
    assert (tell(before, lease, copies=1), tell(after, lease, copies=1)) == (403, 404)
    assert not Signs.objects.exists()
    before.answer()
    assert "Pastes" not in desk(manager, f"attempts/{before.attempt.pk}/") + desk(manager, f"{plain.pk}/")


def test_counts_outlast_a_retry_a_reload_and_an_undo_and_are_added_once(study):
    worker = at_link(launch(study, **ON))
    lease = worker.next()
    for copies in (1, 2, 2, 1):  # The last two come again, and late.
        assert tell(worker, lease, copies=copies, pastes=1) == 204
    tell(worker, lease, visit=2, copies=1, departures=4)
    following = worker.send(lease).data["next"]
    again = worker.api.post(f"/api/v1/leases/{lease['lease']}/undo/").data
    tell(worker, again, visit=2, copies=2, departures=4)
    worker.send(again, OPTIONAL)
    tell(worker, following, pastes=50)
    worker.api.post(f"/api/v1/leases/{following['lease']}/skip/")
    assert totals(worker) == (4, 1, 4)


def test_bad_reports_store_nothing_and_rows_are_bounded(study, monkeypatch):
    worker = at_link(launch(study, **ON))
    lease = worker.next()
    for bad in ({"copies": -1}, {"pastes": "my text"}, {"departures": 10**6}, {"visit": "x"}, {"copies": ""}):
        assert tell(worker, lease, **bad) == 400
    assert not Signs.objects.exists()
    monkeypatch.setattr(signs, "MAX_VISITS", 2)
    assert [tell(worker, lease, visit) for visit in (1, 2, 3, 2)] == [204, 204, 409, 204]


def test_a_report_does_not_take_up_a_lapsed_attempt(study):
    worker = at_link(launch(study, **ON))
    lease = worker.next()
    attempts.lapse(worker.attempt)
    assert tell(worker, lease, departures=1) == 204
    assert worker.attempt.state == Attempt.State.LAPSED


def test_on_a_platform_they_do_not_hold_up_automatic_approval(platform):
    batch = launch(make_study(2), platform.name, auto_approve=True, **ON)
    worker = platform.visit()
    lease = worker.next()
    assert loads_the_script(worker)
    tell(worker, lease, copies=999, pastes=999, departures=999)
    complete(worker, batch)
    assert (worker.attempt.state, totals(worker)) == (Attempt.State.APPROVED, (999, 999, 999))
    assert tell(worker, lease, visit=2, copies=1) == 409


def test_the_review_shows_them_no_export_does_and_erasure_removes_them(manager, tmp_path):
    batch = launch(manager.study, **ON)
    worker = at_link(batch)
    lease = worker.next()
    first, second = worker.answer()
    Gold.objects.bulk_create([Gold(item_id=first, answers=REQUIRED), Gold(item_id=second, answers=OPTIONAL)])

    def exports():
        for name in ("csv", "jsonl"):
            printed("export", "study", "--format", name, "-o", tmp_path / name)
        return [(tmp_path / name).read_text() for name in ("csv", "jsonl")]

    before = exports()
    tell(worker, lease, copies=7, pastes=8, departures=9)
    assert exports() == before
    page = signed_in(manager).get(reverse("batches:attempt", args=["study", worker.attempt.pk]))
    for words in (
        "<b>1 of 2</b>right on gold",
        "<b>7</b>copies",
        "<b>8</b>pastes",
        "<b>9</b>times",
        "not proof",
    ):
        assert words in page.text
    assert [counts and counts["copies"] for _, counts in page.context["rows"]] == [7, None]
    assert '<td class="number">8</td>' in desk(manager, f"{batch.pk}/")

    attempt = worker.attempt
    erasure.erase(worker.attempt.worker)
    with pytest.raises(NotAllowed):  # A request that was already under way.
        signs.record(attempt, lease["lease"], 3, dict.fromkeys(signs.COUNTS, 1))
    assert not Signs.objects.exists()
