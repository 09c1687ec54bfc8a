import pytest

from annotation import jobs
from annotation.actions import answers, queue
from annotation.models import Job, Level, Slot
from learning.classifiers.actions import train_version
from learning.classifiers.models import Schedule
from tests.support.classifiers import noise, pairs, study_of
from tests.support.studies import REQUIRED, add_member, signed_in

pytestmark = pytest.mark.django_db
PAGE = "/studies/study/models/"


@pytest.fixture
def study():
    study = study_of(pairs(60, wrong=[4, 9]))
    train_version(study, "linear")
    return study


def test_only_this_studys_manager_gets_in(study):
    outsider = add_member(study_of([], "other"), "manager")
    for member in (add_member(study), add_member(study, "inspector"), add_member(study, "expert"), outsider):
        client = signed_in(member)
        for path in ("", "1/", "mistakes/", "1/relation-curve.svg"):
            assert client.get(PAGE + path).status_code in (403, 404)
        client.post(f"{PAGE}train/", {"model": "linear"})
    assert not Job.objects.filter(kind="train").exists()
    assert signed_in(outsider).get("/studies/other/models/1/").status_code == 404


def test_a_manager_cannot_name_a_folder_or_any_model_of_their_own(study, manager, tmp_path):
    client = signed_in(manager)
    for name in (str(tmp_path), "someone/their-model"):
        client.post(f"{PAGE}train/", {"model": name})
        assert client.post(PAGE, {"every": 5, "model": name}).status_code == 400
    assert not Job.objects.filter(kind="train").exists()
    assert not Schedule.objects.exists()


def test_the_page_says_when_the_model_is_no_better_than_the_majority():
    study = study_of(noise(60))
    train_version(study, "linear")
    assert "does no better than the majority" in signed_in(add_member(study, "manager")).get(PAGE).text


def test_a_failed_run_shows_its_cause():
    client = signed_in(add_member(study_of(pairs(3)), "manager"))
    client.post(f"{PAGE}train/", {"model": "linear"})
    jobs.run_due_jobs("training")
    assert "needs 20 or more final labels, and the study has 3" in client.get(PAGE).text


def test_plots_download_as_svg_and_pdf(study, manager):
    client = signed_in(manager)
    assert "no better than" not in client.get(PAGE).text.lower()
    assert b"<svg" in client.get(f"{PAGE}1/relation-ranges.svg").content
    assert client.get(f"{PAGE}1/relation-curve.pdf").content.startswith(b"%PDF")
    assert client.get(f"{PAGE}1/unasked-curve.svg").status_code == 404


def listed(client):
    return {row["item"].key for row in client.get(f"{PAGE}mistakes/").context["rows"]}


def test_a_likely_mistake_goes_to_the_expert_and_leaves_the_list(study, manager):
    client, expert = signed_in(manager), add_member(study, "expert")
    assert listed(client) == {"pair-4", "pair-9"}
    foreign = study_of(pairs(1), "other").items.get()
    client.post(f"{PAGE}mistakes/", {"item": [study.items.get(key="pair-4").pk, foreign.pk, "nonsense"]})
    assert listed(client) == {"pair-9"}
    lease = queue.claim(expert)
    assert (lease.item.key, lease.slot.level) == ("pair-4", Level.ADJUDICATION)
    answers.answer(expert, lease.pk, REQUIRED)
    assert queue.claim(expert) is None
    assert [found.item.key for found in train_version(study, "linear").predictions.all()] == ["pair-9"]


def test_an_item_that_awaits_the_managers_blind_audit_is_not_listed(study, manager):
    Slot.objects.create(study=study, item=study.items.get(key="pair-9"), level=Level.AUDIT, position=0)
    assert listed(signed_in(manager)) == {"pair-4"}


def test_the_link_counts_what_the_list_holds_and_both_say_what_is_held_back(study, manager):
    client, items = signed_in(manager), study.items.filter(key__in=["pair-4", "pair-9"])
    for held, item in enumerate(items, 1):
        Slot.objects.create(study=study, item=item, level=Level.AUDIT, position=held)
        link = f'<span class="badge">{len(listed(client))}</span> <span class="muted">and {held} held back'
        assert link in client.get(PAGE).text
    page = client.post(f"{PAGE}mistakes/", {"item": item.pk}, follow=True).text
    assert ("2 are held back" in page, "Nothing was sent" in page, "No likely" in page) == (True, True, False)
