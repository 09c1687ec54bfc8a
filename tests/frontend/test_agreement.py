import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import jobs, summaries
from annotation.models import Slot
from tests.support.agreement import answered_study, judged, two_good_and_a_contrary
from tests.support.studies import INDEPENDENT, add_member, make_study, signed_in

PAGE = "/studies/study/agreement/"


@pytest.fixture
def study(db):
    return answered_study(two_good_and_a_contrary())


@pytest.fixture
def client(manager):
    return signed_in(manager)


def addresses(study):
    person = study.members.get(name="cy").pk
    paths = (
        "",
        "questions/distributive/",
        f"questions/distributive/people/{person}/",
        "alpha.csv",
        "confusion.svg",
    )
    return [PAGE + path for path in paths]


@pytest.mark.parametrize("role", ["annotator", "expert"])
def test_only_the_studys_manager_sees_agreement(study, role):
    colleague, stranger = add_member(study, role), add_member(make_study(slug="other"), "manager")
    for visitor, status in ((signed_in(colleague), 403), (signed_in(stranger), 404)):
        assert {visitor.get(address).status_code for address in addresses(study)} == {status}
        assert visitor.post(PAGE + "aggregation/", {"method": "ridit"}).status_code == status


def test_a_low_figure_leads_to_its_people_and_items(study, client):
    assert "0.568" in client.get(PAGE).text
    question = client.get(PAGE + "questions/distributive/").context
    assert question["people"][0]["member"].name == "cy"
    assert [row["item"].key for row in question["disputes"]] == ["item-0", "item-3", "item-6", "item-9"]
    person = client.get(addresses(study)[2]).context
    assert [given for _, given in person["disputes"][0]["answers"]] == [
        {"distributive": v} for v in (0, 0, 1)
    ]


def test_an_item_that_awaits_the_managers_blind_review_is_not_shown(study, client):
    Slot.objects.create(study=study, item=study.items.get(key="item-0"), level="audit", position=0)
    shown = client.get(PAGE + "questions/distributive/").context["disputes"]
    assert [row["item"].key for row in shown] == ["item-3", "item-6", "item-9"]


def test_revisions_have_a_page_of_their_own(db):
    shorter = INDEPENDENT | {"revision": [1, 5]}
    study = answered_study([[judged("ann", INDEPENDENT), judged("bob", shorter)]], "eder")
    client = signed_in(add_member(study, "manager"))
    assert "chance agreement is already perfect" in client.get(PAGE).text
    assert "0.571" in client.get(PAGE + "questions/revision/").text


@pytest.mark.parametrize(
    ("items", "text"),
    [([], "No answers yet"), ([[judged("ann", {"distributive": 1})]], "Ask for more judgements")],
)
def test_a_study_without_overlap_says_what_to_do(db, items, text):
    assert text in signed_in(add_member(answered_study(items), "manager")).get(PAGE).text


def test_tables_and_plots_download(client):
    table = client.get(PAGE + "alpha.csv")
    assert table["Content-Disposition"] == 'attachment; filename="study-alpha.csv"'
    assert table.text.splitlines()[1].startswith("distributive,nominal,0.56")
    assert client.get(PAGE + "confusion.pdf?question=distributive").content.startswith(b"%PDF")
    for path in ("durations.svg", "secrets.csv", "questions/mood/", "confusion.svg?question=mood"):
        assert client.get(PAGE + path).status_code == 404


def test_a_large_study_is_computed_by_a_job(client, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setitem(
        summaries.recipes, "agreement", summaries.Recipe(summaries.recipes["agreement"].path, 0)
    )
    assert "Computing agreement" in client.get(PAGE).text
    assert client.get(PAGE + "alpha.csv").status_code == 404
    jobs.run_due_jobs()
    with django_assert_max_num_queries(18):
        assert "0.568" in client.get(PAGE).text


def test_the_manager_chooses_the_aggregation(study, client):
    client.post(PAGE + "aggregation/", {"method": "dawid-skene"})
    assert client.post(PAGE + "aggregation/", {"method": "dice"}).status_code == 400
    study.refresh_from_db()
    assert study.aggregation == "dawid-skene"


def upload(client, text):
    return client.post(PAGE + "comparison/", {"labels": SimpleUploadedFile("mine.csv", text.encode())})


def test_outside_labels_are_compared_by_a_job_and_may_use_the_sources_ids(study, client):
    study.items.filter(key="item-0").update(meta={"id": "first"})
    upload(client, "item,label\nfirst,0\n" + "".join(f"item-{n},{n % 2}\n" for n in range(1, 12)))
    jobs.run_due_jobs()
    assert "From mine.csv" in client.get(PAGE).text
    assert client.get(PAGE + "comparison.csv").text.splitlines()[1].endswith(",12,0")


def test_unusable_labels_are_explained(client):
    assert "there is no column" in upload(client, "item,kind\n1,a\n").text
    upload(client, "item,label\nunknown,a\n")
    jobs.run_due_jobs()
    assert "found 0" in client.get(PAGE).text
