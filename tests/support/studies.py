"""Small studies, made through the real actions."""

import secrets

import pytest
from django.apps import apps
from django.core.cache import cache
from django.test import Client
from rest_framework.test import APIClient

from annotation.actions import answers, people, queue
from annotation.actions.studies import create_study
from annotation.formats.records import ItemRecord, Report, SentenceRecord
from annotation.importing.intake import store_records
from annotation.models import User
from annotation.protocols import load_protocol

REQUIRED = {"relation": "required argument"}
OPTIONAL = {"relation": "optional argument"}
INDEPENDENT = {"relation": "independent", "revision": [0, 1, 5, 6, 7]}


def sample_item(number, protocol="eder", **fields):
    """An item for any built-in protocol: "The cook who [2 baked] bread [1 opened] shop N ."."""
    tokens = f"The cook who baked bread opened shop {number} .".split()
    spans = {
        "predicate": [5],
        "argument": [1],
        "predicate1": [5],
        "predicate2": [3],
        "event1": list(range(8)),
        "event2": list(range(5)),
    }
    meta = {
        "roles1": [["ARG0", 0, 5], ["V", 5, 6], ["ARG1", 6, 8]],
        "roles2": [["ARG0", 0, 2], ["R-ARG0", 2, 3], ["V", 3, 4], ["ARG1", 4, 5]],
    }
    names = (load_protocol(protocol) if isinstance(protocol, str) else protocol).span_names
    sentence = SentenceRecord(f"document-{number // 10}", number, tokens, split="train")
    return ItemRecord(f"item-{number}", [sentence], {name: spans[name] for name in names}, meta, **fields)


def add_items(study, records):
    return store_records(study, ["test"], [list(records)], Report())


def make_study(items=3, protocol="eder", slug="study", **settings):
    study = create_study(slug, load_protocol(protocol), **settings)
    add_items(study, [sample_item(number, study.protocol) for number in range(items)])
    return study


def row_counts():
    return {model: model._base_manager.count() for model in apps.get_app_config("annotation").get_models()}


def add_member(study, role="annotator", name=None):
    """A member with an account. Under a quality plan, an annotator starts as a candidate."""
    invited = people.invite(study, name or f"{role}-{study.members.filter(role=role).count() + 1}", role)
    people.accept_invitation(
        people.find_invitation(invited.secret), User(username=f"user-{secrets.token_hex(4)}")
    )
    invited.member.refresh_from_db()
    return invited.member


def answer_next(member, given=REQUIRED, confidence=None):
    return answers.answer(member, queue.claim(member).pk, given, confidence)


def signed_in(member):
    client = Client()
    client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def api(member):
    client = APIClient(headers={"Authorization": f"Token {people.new_token(member)}"})
    client.default_format = "json"
    return client


@pytest.fixture(autouse=True)
def _fresh_rate_limits():
    cache.clear()


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def annotator(study):
    return add_member(study)


@pytest.fixture
def manager(study):
    return add_member(study, "manager")
