import io
import logging
import re
from datetime import timedelta
from functools import partial

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from annotation.actions import people
from annotation.models import Invitation, User
from tests.support.studies import api, make_study, signed_in

pytestmark = pytest.mark.django_db

PASSWORD = "a long enough phrase"


def link(study, name="Newcomer", role=None):
    return f"/join/{people.invite(study, name, role).secret}/"


def test_a_link_survives_being_looked_at_and_works_once(study, client):
    url = link(study)
    assert Client().get(url).status_code == 200
    assert client.post(url, {"username": "new"}, follow=True).redirect_chain[-1][0] == "/studies/study/work/"
    assert Client().post(url, {"username": "second"}).status_code == 409
    assert [user.username for user in User.objects.all()] == ["new"]


def test_an_old_or_replaced_link_is_refused(study, client):
    replaced, expired = link(study), link(study)
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(replaced).status_code == 404
    assert b"expired" in client.get(expired).content


def test_a_signed_in_user_adds_the_study_to_their_account(annotator):
    signed_in(annotator).post(link(make_study(slug="second")))
    assert annotator.user.memberships.count() == 2


def test_a_new_link_never_opens_the_members_other_studies(study, annotator, client):
    signed_in(annotator).post(link(make_study(slug="private"), role="manager"))
    url = link(study, annotator.name)
    assert b"taken" in client.post(url, {"username": annotator.user.username.upper()}).content
    client.post(url, {"username": "someone-else"})
    assert client.get("/studies/study/work/").status_code == 200
    assert client.get("/studies/private/").status_code == 404


def test_sign_in_is_locked_after_five_wrong_passwords(study, client):
    Client().post(link(study), {"username": "new", "new_password": PASSWORD})
    assert Client().post("/sign-in/", {"username": "new", "password": PASSWORD}).status_code == 302
    for _ in range(5):
        client.post("/sign-in/", {"username": "new", "password": "wrong"})
    assert client.post("/sign-in/", {"username": "new", "password": PASSWORD}).status_code == 429


def test_an_account_link_resets_the_password(annotator, client):
    url = f"/join/{people.sign_in_link(annotator.user)}/"
    client.post(url, {"username": annotator.user.username, "new_password": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)


def test_a_new_token_replaces_the_old(annotator):
    old = api(annotator)
    token = signed_in(annotator).post("/studies/study/token/").context["token"]
    assert old.get("/api/v1/studies/study/").status_code == 401
    assert (
        Client(headers={"Authorization": f"Token {token}"}).get("/api/v1/studies/study/").status_code == 200
    )


def test_a_browser_session_needs_its_csrf_token(annotator):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = signed_in(annotator).cookies
    claim = partial(browser.post, "/api/v1/studies/study/next/", content_type="application/json")
    assert claim().status_code == 403
    token = browser.get("/studies/study/work/").cookies["vendler_csrf"].value
    assert claim(headers={"X-CSRFToken": token}).status_code == 200


def test_whoever_takes_over_a_place_ends_its_earlier_tokens(study, annotator, client):
    old = api(annotator)
    url = link(study, annotator.name)
    new = api(annotator)
    client.post(url, {"username": "successor"})
    assert [caller.get("/api/v1/studies/study/").status_code for caller in (old, new)] == [401, 200]


def test_a_reset_is_told_from_a_new_account_and_ends_the_old_password_and_sessions(client):
    def account(name):
        said = call_command("account", name, stdout=io.StringIO())
        return said, said[said.index("/join/") :]

    said, url = account("lead")
    assert "Created the account lead" in said
    client.post(url, {"username": "lead", "new_password": PASSWORD})
    said, url = account("LEAD")
    assert "lead exists" in said
    assert "This field is required" in Client().post(url, {"username": "lead"}).text
    assert client.get("/").status_code == 200
    Client().post(url, {"username": "lead", "new_password": "another long phrase"})
    assert User.objects.get().check_password("another long phrase")
    assert client.get("/").status_code == 302


def test_a_crash_under_a_link_logs_its_route_and_not_its_secret(study, monkeypatch):
    url, log = link(study), io.StringIO()
    monkeypatch.setattr(logging.root.handlers[0], "stream", log)
    monkeypatch.setattr("frontend.accounts.views.free_username", lambda name: 1 / 0)
    assert Client(raise_request_exception=False).get(url).status_code == 500
    assert "Internal Server Error: /join/<slug:secret>/" in log.getvalue()
    assert url.split("/")[2] not in log.getvalue()


def test_a_new_study_offers_the_example_protocol_and_its_items(manager):
    browser = signed_in(manager)
    links = re.findall(r'<a href="([^"]+)" download>', browser.get("/new/").text)
    files = [b"".join(browser.get(link).streaming_content) for link in links]
    assert [content[:7] for content in files] == [b"name = ", b"id,text"]
