import pytest

from annotation.models import Gold
from frontend.quality import gold as gold_page
from qc.loop.actions.gold import ask_panel
from qc.loop.review.final_check import final_draws
from qc.loop.scheduling.advance import advance
from tests.support.forms import read
from tests.support.loop import planned_study, work
from tests.support.studies import add_member, signed_in

pytestmark = pytest.mark.django_db

GOLD = "/studies/study/quality/gold/"


def explanations():
    return list(Gold.objects.order_by("pk").values_list("explanation", flat=True))


@pytest.fixture
def client():
    return signed_in(add_member(planned_study(0, gold=3), "expert"))


@pytest.mark.parametrize(("button", "left"), [("Save", ["One", "Two", ""]), ("Remove", ["Two", ""])])
def test_any_button_saves_every_explanation_that_was_typed(client, button, left):
    read(client, GOLD).form(button).send(client, explanation=["One", "Two", ""])
    assert explanations() == left


def test_saving_leaves_alone_what_was_not_edited(client):
    Gold.objects.update(explanation="Two\nlines")
    form = read(client, GOLD).form("Save")
    Gold.objects.filter(pk=Gold.objects.order_by("pk")[1].pk).update(explanation="A colleague's")
    reply = form.send(client, explanation=["Mine", "Twolines", "Twolines"])
    assert explanations() == ["Mine", "A colleague's", "Two\nlines"]
    assert "1 explanation saved." in client.get(reply.url).text


def test_an_explanation_of_what_is_no_longer_gold_is_handed_back(client):
    form = read(client, GOLD).form("Save")
    Gold.objects.order_by("pk").last().delete()
    reply = form.send(client, explanation=["One", "Two", "Three"])
    assert "no longer gold: Three" in client.get(reply.url).text
    assert explanations() == ["One", "Two"]


@pytest.fixture
def expert():
    """One who has answered all ten items, of which three are drawn for the final check."""
    study = planned_study(10, final_check=0.3)
    expert = add_member(study, "expert")
    advance(study)
    ask_panel(study, 10)
    work(expert)
    return expert


def test_items_of_the_final_check_are_offered_but_not_ticked(expert):
    client = signed_in(expert)
    text = client.get(GOLD).text
    assert (text.count('name="item"'), text.count(">Final check<"), "accuracy estimate" in text) == (
        10,
        3,
        True,
    )
    read(client, GOLD).form("Make the ticked ones gold").send(client)
    assert (Gold.objects.count(), final_draws(expert.study).filter(item__gold=None).count()) == (7, 3)


def test_the_heading_counts_all_agreed_items_when_only_some_are_listed(expert, monkeypatch):
    monkeypatch.setattr(gold_page, "MOST_PROPOSED", 4)
    text = signed_in(expert).get(GOLD).text
    assert ("agree on 10" in text, "the first 4" in text, text.count(" checked>")) == (True, True, 4)
