"""Every form that a manager can reach by links, with each of its buttons. A new one is covered by itself."""

import re
from copy import deepcopy
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import get_resolver, resolve

import frontend
from annotation import jobs
from annotation.actions.people import update_member
from annotation.models import Member, Study
from learning.classifiers.actions import train_version
from qc.loop.actions.gold import ask_panel
from tests.support.classifiers import pairs, study_of
from tests.support.forms import Page, browser
from tests.support.loop import planned_study, work
from tests.support.studies import add_member, make_study, signed_in
from tests.vendler.test_routes import routes
from vendler.demo import crowd

pytestmark = pytest.mark.django_db

HUGE = "9" * 30
WORDS = "a long enough phrase"
# What drawing a page may store, and the receipts themselves.
INCIDENTAL = {"Summary", "Receipt"}


@pytest.fixture
def client():
    """The manager of studies in which most kinds of form have something to act on."""
    crowd.prepare("crowd")
    manager = Study.objects.get().members.get(role="manager")
    planned, modelled = (
        planned_study(6, gold=2, test_items=2, stages=2),
        study_of(pairs(60, wrong=[4]), "model"),
    )
    for study in (planned, modelled, make_study(protocol="subevent", slug="events")):
        Member.objects.create(study=study, user=manager.user, name="lead", role="manager")
    train_version(modelled, "linear")
    add_member(planned)
    update_member(add_member(planned), status="removed")
    ask_panel(planned, 1)
    work(planned.members.get(name="lead"))
    jobs.run_due_jobs()
    return browser(manager)


def kind_of(address):
    """Addresses that differ only in a row's number are of one kind."""
    return re.sub(r"\d+", "N", address.partition("#")[0])


def walk(client):
    """One page of each kind."""
    waiting, seen = ["/"], {"/"}
    while waiting:
        reply = client.get(address := waiting.pop())
        assert reply.status_code < 500, address
        if reply.status_code == 200 and reply["Content-Type"].startswith("text/html"):
            yield (page := Page(address, reply.text))
            for link in page.links:
                inside = link.startswith("/") and not link.startswith(("/static/", "/api/"))
                if inside and not Path(urlsplit(link).path).suffix and kind_of(link) not in seen:
                    seen.add(kind_of(link))
                    waiting.append(link)


def every_form(pages):
    found = {}
    for page in pages:
        for form in page.forms:
            found.setdefault((resolve(urlsplit(form.address).path).view_name, kind_of(form.button)), form)
    return found


def filled(form):
    samples = {"file": lambda: SimpleUploadedFile("a.csv", b"id,text\n1,It rains.\n"), "number": lambda: "1"}
    empty = {name: kind for name, kind in form.required.items() if not any(form.values.get(name, []))}
    empty |= {"corpus": "file"} if form.button == "Upload and preview" else {}  # Or pasted text.
    return {name: samples.get(kind, lambda: WORDS)() for name, kind in empty.items()}


def stored():
    models = [model for model in apps.get_models() if model.__name__ not in INCIDENTAL]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}


def outcome(reply):
    cookies = {name: cookie.value for name, cookie in reply.cookies.items() if name != "vendler_csrf"}
    return reply.status_code, reply.get("Location"), cookies


def test_a_form_sent_twice_acts_once_and_gets_the_same_reply(client):
    forms, acted, wrong = every_form(walk(client)), set(), []
    cookies, before = deepcopy(client.cookies), stored()
    for name, form in forms.items():
        with transaction.atomic():
            replies, states = [], []
            for _ in range(2):
                client.cookies = deepcopy(cookies)
                replies.append(outcome(form.send(client, **filled(form))))
                states.append(stored())
            transaction.set_rollback(True)
        if states[0] != before:
            acted.add(name[1])
            if replies[0][0] != 302:
                wrong.append((name, "acts without a redirect"))
        if states[0] != states[1] or replies[0] != replies[1]:
            wrong.append((name, "acts twice, or replies differently"))
    assert not wrong
    known = {"Create study", "Make links", "New link", "New token", "Set password", "Sign out", "Export"}
    known |= {"Upload and preview", "Ask the experts", "Make the ticked ones gold", "Bring back", "Pause"}
    assert known <= acted


def test_every_form_has_the_tag_that_draws_the_pages_id():
    """Also those that appear only in states which the walk does not reach. Workers' pages read no cookie."""
    paths = [path for path in Path(frontend.__file__).parent.rglob("*.html") if "workers" not in path.parts]
    forms = [
        form for path in paths for form in re.findall(r'(?s)<form[^>]*"post".*?</form>', path.read_text())
    ]
    assert len(forms) > 40
    assert not [form for form in forms if "{% csrf_token %}" not in form]


def test_no_number_is_too_large_for_an_address_or_a_field(client):
    client.raise_request_exception = False
    pages = list(walk(client))
    forms, cookies = every_form(pages), deepcopy(client.cookies)
    addresses = {re.sub(r"\d+", HUGE, page.address) for page in pages}
    by_view = {resolve(urlsplit(page.address).path).view_name: urlsplit(page.address).path for page in pages}
    query = "&".join(f"{name}={HUGE}" for name in ("page", "after", "member", "version", "state", "shown"))
    addresses |= {f"{path}?{query}" for path in by_view.values()}
    crashed = [address for address in sorted(addresses) if client.get(address).status_code >= 500]
    for form in forms.values():
        names = {*form.values, *form.required, "item", "attempt"} - {"csrfmiddlewaretoken", "page_id"}
        tries = [(form.address, {name: HUGE}) for name in names] + [(re.sub(r"\d+", HUGE, form.address), {})]
        for address, values in tries:
            client.cookies = deepcopy(cookies)
            with transaction.atomic():
                if client.post(address, form.values | filled(form) | values).status_code >= 500:
                    crashed.append((address, values))
                transaction.set_rollback(True)
    assert not crashed


def test_a_huge_number_in_any_route_is_not_found(manager):
    client, wrong = signed_in(manager), []
    client.raise_request_exception = False
    for route in routes(get_resolver().url_patterns):
        numbered = re.sub(r"<(\w+_id|number|stage)>", HUGE, route)
        path = "/" + re.sub(r"<\w+>", "study", numbered)
        for method in ("GET", "POST") if HUGE in path else ():
            reply = client.generic(method, path, '{"answers": {}, "comment": "Odd"}', "application/json")
            in_words = not path.startswith("/api/") or reply["Content-Type"] == "application/json"
            if not (400 <= reply.status_code < 500 and in_words):
                wrong.append((method, route, reply.status_code))
    assert not wrong
