import pytest

from annotation.actions import queue
from annotation.models import Study
from annotation.protocols.loading import builtin_text
from tests.support.pilots import PAST, TENSE
from tests.support.studies import add_member, answer_next, signed_in

EDITOR = "/studies/study/protocol/"
REWORDED, WIDER = TENSE.replace("When?", "Which tense?"), TENSE.replace("[{", '[{ value = "none" }, {')


@pytest.fixture
def client(pilot):
    pilot.bring(range(3))
    return signed_in(add_member(pilot.study, "manager"))


def test_wording_applies_in_place_is_recorded_and_a_stale_editor_is_refused(pilot, client):
    answer_next(add_member(pilot.study), PAST)
    for _ in range(2):
        assert client.post(EDITOR, {"protocol": REWORDED, "version": 1}).status_code == 302
    change = pilot.study.protocol_changes.get()
    assert (change.differences, change.judgements) == (
        [["questions › tense › prompt", "When?", "Which tense?"]],
        1,
    )
    assert "Someone has changed" in client.post(EDITOR, {"protocol": TENSE, "version": 1}).text
    assert pilot.study.protocol.questions[0].prompt == "Which tense?"


def test_meaning_changes_in_place_only_until_the_first_answer(pilot, client):
    assert client.post(EDITOR, {"protocol": WIDER}).status_code == 302
    answer_next(add_member(pilot.study), {"tense": "none"})
    assert client.post(f"{EDITOR}check/", {"protocol": TENSE}).json()["needs_copy"]
    assert "Copy the study with this protocol" in client.post(EDITOR, {"protocol": TENSE}).text
    assert "none" in pilot.study.protocol.questions[0].values


def test_checking_gives_lines_or_else_a_preview_of_the_studys_own_items(client):
    def check(text, **more):
        return client.post(f"{EDITOR}check/", {"protocol": text, **more}).json()

    assert check(TENSE.replace("prompt", "promt"))["errors"][1].startswith("line 7: questions[1].promt")
    assert "no mark 'predicate1'" in check(builtin_text("causal"))["errors"][0]
    assert check(REWORDED, at=-1)["preview"]["item"]["tokens"][:2] == ["Sentence", "2"]


def test_a_study_starts_from_a_protocol_written_in_the_browser(client):
    assert "Mark the events" in client.get("/new/protocol/?from=triggers").context["form"]["protocol"].value()
    client.post("/new/protocol/", {"title": "Mine", "protocol": WIDER.replace("\n", "\r\n")})
    assert Study.objects.get(slug="mine").protocol.questions[0].values[0] == "none"


def test_meaning_does_not_change_under_an_item_that_is_on_screen(pilot, client):
    queue.claim(add_member(pilot.study))
    assert "Copy the study with this protocol" in client.post(EDITOR, {"protocol": WIDER}).text
