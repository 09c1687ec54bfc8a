"""Getting back in: the sign-in form, its lockout, and what a manager's link can and cannot restore."""

import io
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from annotation.actions import people
from annotation.errors import Conflict
from annotation.models import User
from tests.support.forms import Page, read
from tests.support.studies import api, make_study, signed_in

pytestmark = pytest.mark.django_db

OLD, NEW = "a long enough phrase", "another long phrase"


@pytest.fixture
def person(annotator):
    annotator.user.username = "Élève"
    annotator.user.set_password(OLD)
    annotator.user.save()
    return annotator


def sign_in(username, password):
    return Client().post("/sign-in/", {"username": username, "password": password}).status_code


def new_link(member):
    return f"/join/{people.invite(member.study, member.name).secret}/"


def join_second_study(member):
    invited = people.invite(make_study(slug="second"), "Guest")
    people.accept_invitation(people.find_invitation(invited.secret), member.user)
    return invited.member


def test_case_does_not_count_in_a_username(person, client):
    assert [sign_in(name, OLD) for name in ("Élève", "élève", " ÉLÈVE ")] == [302] * 3
    assert sign_in("élève", OLD.upper()) == 200
    link = f"/join/{people.invite(person.study, 'Other').secret}/"
    assert "taken" in client.post(link, {"username": "élève"}).text
    assert "Élève exists" in call_command("account", "élève", stdout=io.StringIO())


def test_older_accounts_that_differ_only_in_case_each_keep_their_name(person):
    User.objects.create_user("élève", password=NEW)
    assert [sign_in("Élève", OLD), sign_in("élève", NEW)] == [302, 302]


@pytest.mark.parametrize("name", ["Élève", "Personne"])
def test_wrong_passwords_are_counted_across_spellings(person, name):
    spellings = [name, name.lower(), name.upper(), name.swapcase(), f"{name} "]
    assert [sign_in(spelling, "wrong") for spelling in spellings] == [200] * 4 + [429]
    call_command("axes_reset_username", "Élève", stdout=io.StringIO())
    assert sign_in("élève", OLD) == 302


def test_trying_during_a_lockout_does_not_lengthen_it(person):
    def wait(minutes):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))

    for _ in range(5):
        sign_in("Élève", "wrong")
    wait(9)
    assert [sign_in("Élève", "wrong"), sign_in("Élève", OLD)] == [429, 429]
    wait(2)
    assert sign_in("Élève", OLD) == 302


def test_an_error_on_the_join_form_keeps_the_password(person, client):
    link = f"/join/{people.invite(person.study, 'Other').secret}/"
    again = Page(link, client.post(link, {"username": "Élève", "new_password": NEW}).text)
    again.form("Join the study").send(client, username="other")
    assert User.objects.get(username="other").check_password(NEW)


def test_a_slip_in_the_old_password_keeps_the_new_one(person):
    client, typed = signed_in(person), {"new_password1": NEW, "new_password2": NEW}
    again = Page("/account/", client.post("/account/", typed | {"old_password": "slip"}).text)
    again.form("Set password").send(client, old_password=OLD)
    assert User.objects.get().check_password(NEW)


def test_a_new_link_restores_an_account_that_is_in_no_other_study(person, manager, client):
    session, script = signed_in(person), api(person)
    from_the_server = f"/join/{people.sign_in_link(person.user)}/"
    page = signed_in(manager).post(f"/studies/study/people/{person.pk}/", {"action": "link"})
    assert "sets a new password for their account, Élève" in page.text
    form = read(client, page.context["links"][0]["url"]).form("Join the study")
    assert "This field is required" in form.send(client).text
    form.send(client, new_password=NEW)
    assert client.get("/studies/study/work/").context["user"] == person.user
    assert [sign_in("Élève", OLD), sign_in("Élève", NEW), User.objects.count()] == [200, 302, 2]
    ended = [session.get("/"), script.get("/api/v1/studies/study/"), Client().get(from_the_server)]
    assert [reply.status_code for reply in ended] == [302, 401, 404]


@pytest.mark.parametrize("status", ["active", "removed"])
def test_a_new_link_sets_no_password_once_the_account_is_in_another_study(person, client, status):
    form = read(client, new_link(person)).form("Join the study")
    people.update_member(join_second_study(person), status=status)
    assert "taken" in form.send(client, new_password=NEW).text
    person.user.set_password(NEW)
    with pytest.raises(Conflict, match="other studies"):
        people.restore_account(people.find_invitation(form.address.split("/")[2]), person.user)
    assert (sign_in("Élève", OLD), client.get("/").status_code) == (302, 302)


def test_an_account_is_not_split_without_a_word_and_can_be_made_whole(person, manager, client):
    join_second_study(person)
    page = signed_in(manager).post(f"/studies/study/people/{person.pk}/", {"action": "link"})
    link = page.context["links"][0]["url"]
    assert ["vendler account Élève" in text for text in (page.text, client.get(link).text)] == [True, True]
    form = read(client, link).form("Join the study with a second account")
    assert "other studies of Élève stay" in client.get(form.send(client).url, follow=True).text

    first, link = Client(), new_link(person)
    to_sign_in = next(address for address in read(first, link).links if "sign-in" in address)
    arrived = read(first, to_sign_in).form("Sign in").send(first, username="élève", password=OLD)
    assert "will move to it" in first.get(arrived.url).text
    first.post(link)
    assert person.user.memberships.count() == 2
