import pytest

from annotation.actions.people import update_member
from tests.support.forms import Page, read
from tests.support.loop import planned_study
from tests.support.studies import add_member, answer_next, signed_in

pytestmark = pytest.mark.django_db

PEOPLE = "/studies/study/people/"


def test_bring_back_does_not_admit_someone_who_is_back_already():
    study = planned_study(gold=2, test_items=2)
    client, candidate = signed_in(add_member(study, "manager")), add_member(study)
    update_member(candidate, status="removed")
    form = read(client, PEOPLE).form("Bring back")
    form.send(client)
    assert not study.members.filter(status="removed").exists()
    study.members.filter(pk=candidate.pk).update(status="candidate")
    form.send(client)
    assert study.members.get(pk=candidate.pk).status == "candidate"


def test_a_refused_name_keeps_the_list_that_was_typed(study, manager):
    names = f"First\n{'x' * 151}"
    reply = signed_in(manager).post(PEOPLE, {"names": names, "role": "expert"}, headers={"Referer": PEOPLE})
    assert "1 to 150 printable" in reply.text
    values = Page(PEOPLE, reply.text).form("Make links").values
    assert (values["names"][0].strip(), values["role"], study.members.count()) == (names, ["expert"], 1)


def test_the_item_list_says_whose_items_it_holds_or_that_it_could_not_filter(manager, annotator):
    answer_next(annotator)
    client = signed_in(manager)
    assert f"judgement by {annotator.name}" in client.get(f"/studies/study/items/?member={annotator.pk}").text
    assert "“member” was left out" in client.get(f"/studies/study/items/?member={'9' * 30}").text
