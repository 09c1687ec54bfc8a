import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from functools import partial

import httpx
import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.serializers import serialize
from django.db import connection
from django.db.models import F
from django.test import Client

from annotation.actions import people, studies
from annotation.models import Invitation, Job, Study, Token, User
from frontend import resending
from frontend.models import Receipt
from tests.support.forms import Page, browser, read, send_twice
from tests.support.services import free_port, is_listening, wait_for
from tests.support.studies import signed_in

pytestmark = pytest.mark.django_db

PASSWORD = "a long enough phrase"
PEOPLE = "/studies/study/people/"


def everything_stored():
    return "".join(serialize("json", model._base_manager.all()) for model in apps.get_models())


def links_at(client, address):
    return re.findall(r"<code data-link>http://testserver(.*?)<", client.get(address).text)


def test_a_double_click_on_join_signs_the_person_in(study):
    client = browser()
    form = read(client, f"/join/{people.invite(study, 'Newcomer').secret}/").form("Join the study")
    before = client.cookies["vendler_csrf"].value
    assert send_twice(client, form).url == "/studies/study/"
    assert client.get("/studies/study/work/").status_code == 200
    assert client.cookies["vendler_csrf"].value != before
    assert User.objects.count() == 1


def test_join_is_safe_to_press_again_while_the_next_page_loads_and_to_go_back_to(study):
    client = browser()
    form = read(client, f"/join/{people.invite(study, 'Newcomer').secret}/").form("Join the study")
    assert [form.send(client).url, form.send(client).url] == ["/studies/study/"] * 2
    assert client.get(form.address).url == "/studies/study/"


def test_a_used_password_link_leads_its_owner_on_and_nobody_else(annotator, manager, client):
    link = f"/join/{people.sign_in_link(annotator.user)}/"
    client.post(link, {"username": "mine", "new_password": PASSWORD})
    assert (client.get(link).url, signed_in(manager).get(link).status_code) == ("/", 409)


def test_signing_in_twice_works_but_no_other_browser_gets_the_reply(annotator):
    annotator.user.set_password(PASSWORD)
    annotator.user.save()
    client, other = browser(), browser()
    form, typed = (
        read(client, "/sign-in/").form("Sign in"),
        {"username": annotator.user.username, "password": PASSWORD},
    )
    send_twice(client, form, **typed)
    assert client.get("/").status_code == 200
    other.get("/sign-in/")
    assert form.send(other, **typed).status_code == 403
    assert other.get("/").status_code == 302


def test_a_double_click_on_set_password_keeps_the_session_and_the_message(annotator):
    annotator.user.set_unusable_password()
    annotator.user.save()
    client = browser(annotator)
    form = read(client, "/account/").form("Set password")
    reply = send_twice(client, form, new_password1=PASSWORD, new_password2=PASSWORD)
    assert client.get(reply.url).text.count("Your password is set.") == 1


def test_a_form_acts_again_from_a_new_page_or_with_other_values(manager):
    client = browser(manager)
    form = read(client, "/new/").form("Create study")
    assert send_twice(client, form, title="Verbs").url == "/studies/verbs/import/"
    assert form.send(client, title="Nouns").url == "/studies/nouns/import/"
    assert (
        read(client, "/new/").form("Create study").send(client, title="Nouns").url
        == "/studies/nouns-2/import/"
    )
    assert "no-store" in client.get("/new/")["Cache-Control"]


def test_another_file_of_the_same_name_is_another_upload(manager):
    client = browser(manager)
    form = read(client, "/studies/study/import/").form("Upload and preview")
    for content in (b"one", b"one", b"two"):
        form.send(client, corpus=SimpleUploadedFile("a.conll", content))
    assert Job.objects.filter(kind="preview").count() == 2


def test_pause_resume_pause_acts_each_time_even_from_one_page(manager):
    client = browser(manager)
    form = read(client, "/studies/study/").form("Pause")
    for paused in (1, 0, 1):
        form.send(client, paused=paused)
        assert Study.objects.get().paused == paused


def test_a_script_that_sends_only_the_csrf_token_acts_each_time(manager):
    client = browser(manager)
    form = read(client, "/new/").form("Create study")
    del form.values[resending.FIELD]
    assert {form.send(client, title="Verbs").url for _ in range(2)} == {
        "/studies/verbs/import/",
        "/studies/verbs-2/import/",
    }


def test_a_form_that_crashed_can_be_sent_again(manager, monkeypatch):
    client = browser(manager)
    client.raise_request_exception = False
    form = read(client, "/new/").form("Create study")
    with monkeypatch.context() as patch:
        patch.setattr(studies, "create_study", lambda *args, **kwargs: 1 / 0)
        assert form.send(client, title="Verbs").status_code == 500
    assert form.send(client, title="Verbs").url == "/studies/verbs/import/"


def test_a_form_whose_process_died_is_not_repeated_blindly_and_old_receipts_go(manager):
    client = browser(manager)
    form = read(client, "/new/").form("Create study")
    form.send(client, title="Verbs")
    Receipt.objects.update(reply=None, created=F("created") - resending.PATIENCE)
    reply = form.send(client, title="Verbs")
    assert (reply.status_code, "whether it took effect" in reply.text, Study.objects.count()) == (
        409,
        True,
        2,
    )
    Receipt.objects.update(created=F("created") - resending.KEEP)
    form.send(client, title="Nouns")
    assert Receipt.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_the_second_sending_waits_for_the_first(manager, monkeypatch):
    client, waits, create = browser(manager), threading.Event(), studies.create_study
    form = read(client, "/new/").form("Create study")
    monkeypatch.setattr(
        resending.time, "sleep", lambda seconds: waits.set() or threading.Event().wait(seconds)
    )
    monkeypatch.setattr(
        studies, "create_study", lambda *args, **kwargs: waits.wait(20) and create(*args, **kwargs)
    )

    def send(_):
        own = browser()
        own.cookies = deepcopy(client.cookies)
        try:
            return form.send(own, title="Verbs").url
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(send, range(2))) == ["/studies/verbs/import/"] * 2


def test_two_web_processes_act_once_between_them(site):
    addresses = []
    for _ in range(2):
        port = free_port()
        site.start(
            "granian", "--interface=wsgi", "--host=127.0.0.1", f"--port={port}", "vendler.wsgi:application"
        )
        wait_for(partial(is_listening, port), 120, "a web process")
        addresses.append(f"http://127.0.0.1:{port}")
    client = httpx.Client(base_url=addresses[0], timeout=90)

    def send_to_both(path, button, **values):
        form = Page(path, client.get(path).text).form(button)
        sent = {"data": form.values | values, "cookies": dict(client.cookies), "timeout": 90}
        with ThreadPoolExecutor(2) as pool:
            replies = list(pool.map(lambda address: httpx.post(address + form.address, **sent), addresses))
        assert (
            len({(reply.headers["Location"], reply.cookies.get("vendler_session")) for reply in replies}) == 1
        )
        client.cookies.update(replies[1].cookies)
        return replies[1].headers["Location"]

    send_to_both(httpx.URL(site.run("account", "lead")["link"]).path, "Continue", new_password=PASSWORD)
    assert send_to_both("/new/", "Create study", title="Verbs") == "/studies/verbs/import/"
    assert client.get("/studies/verbs-2/").status_code == 404
    shown = send_to_both("/studies/verbs/people/", "Make links", names="First\nSecond")
    assert client.get(shown).text.count("data-link") == 2


def test_links_outlive_a_double_click_a_reload_and_paging(manager):
    client = browser(manager)
    names = "\n".join(f"Person {number}" for number in range(101))
    shown = send_twice(client, read(client, PEOPLE).form("Make links"), names=names).url
    links = links_at(client, shown)
    assert len(set(links)) == 101
    second_page = next(link for link in read(client, shown).links if "page=2" in link)
    assert links_at(client, second_page) == links_at(client, shown) == links
    stayed = read(client, second_page).form("Set").send(client).url
    assert "page=2" in stayed
    assert Client().post(links[0], {"username": "first"}).status_code == 302
    assert links_at(client, stayed) == links[1:]


def test_a_new_link_outlives_a_reload_until_it_is_replaced(manager, annotator):
    client = browser(manager)
    first = send_twice(client, read(client, PEOPLE).form("New link")).url
    [link] = links_at(client, first)
    assert (links_at(client, first), Client().get(link).status_code) == ([link], 200)
    second = read(client, first).form("New link").send(client).url
    assert links_at(client, second) not in ([], [link])
    assert "used or replaced" in client.get(first).text
    assert client.get(f"{PEOPLE}{annotator.pk}/?page=2").url == f"{PEOPLE}?page=2"


def test_a_secret_is_shown_to_one_browser_for_an_hour_and_is_stored_nowhere(manager, annotator):
    client = browser(manager)
    with_link = read(client, PEOPLE).form("New link").send(client).url
    with_token = send_twice(client, read(client, "/account/").form("New token")).url
    [link], token = links_at(client, with_link), client.get(with_token).context["token"]
    assert (
        Client(headers={"Authorization": f"Token {token}"}).get("/api/v1/studies/study/").status_code == 200
    )
    read(client, "/sign-in/").form("Sign in").send(client, username="nobody", password="wrong")
    rows = everything_stored()
    assert not [
        text for text in (link.split("/")[2], token, client.cookies["vendler_csrf"].value) if text in rows
    ]
    assert not re.search(r"csrfmiddlewaretoken=\w", rows)

    def shown(to):
        return links_at(to, with_link), to.get(with_token).context["token"]

    assert (shown(client), shown(signed_in(manager))) == (([link], token), ([], None))
    Invitation.objects.update(expires=F("expires") - timedelta(hours=1))
    Token.objects.update(created=F("created") - timedelta(hours=1))
    assert shown(client) == ([], None)


@pytest.mark.parametrize("typed", [PASSWORD, "wrong"])
def test_a_link_on_the_way_to_which_one_signs_in_is_stored_nowhere(study, typed):
    secret, client = people.invite(study, "Newcomer").secret, browser()
    User.objects.create_user("known", password=PASSWORD)
    form = read(client, f"/sign-in/?next=/join/{secret}/").form("Sign in")
    reply = send_twice(client, form, username="known", password=typed)
    assert reply.get("Location") == (f"/join/{secret}/" if typed == PASSWORD else None)
    assert secret not in everything_stored()


def test_the_search_on_a_page_whose_form_is_refused_is_stored_nowhere(manager):
    client, page = browser(manager), f"{PEOPLE}?q=AWITHDRAWS"
    client.defaults["HTTP_REFERER"] = page
    assert send_twice(client, read(client, PEOPLE).form("Set"), role="").url == page
    assert "AWITHDRAWS" not in everything_stored()


def test_a_buttons_address_explains_itself_when_it_is_opened(manager):
    reply = signed_in(manager).get("/studies/study/pause/")
    assert (reply.status_code, reply["Allow"], "use its button" in reply.text) == (405, "POST", True)
