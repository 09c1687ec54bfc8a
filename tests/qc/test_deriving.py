"""From the final spans of one study to the items of the next."""

import json
from io import StringIO
from math import comb

import pytest
from django.core.management import call_command

from annotation import jobs
from annotation.errors import InputError, NotFound
from annotation.models import Study
from annotation.protocols import load_protocol
from qc.deriving import actions
from tests.shared import shared
from tests.support.loop import work
from tests.support.marking import marking_study, span
from tests.support.studies import add_member, make_study, signed_in
from tests.support.transfer import Desk, items_of

pytestmark = pytest.mark.django_db

TEXTS = ["Rain fell and roads flooded .", "All was calm .", "Crews came ."]
MARKED = [(1, 4), (), (1,)]


def events(*places):
    return {"events": [span("EVENT", at) for at in places]}


def marked_study(count=3, **settings):
    study = marking_study(load_protocol("triggers"), TEXTS, **settings)
    work(add_member(study), lambda turn: events(*MARKED[turn]), count)
    return study


def derive(*arguments):
    call_command("derive", *arguments, "--json", stdout=(out := StringIO()), stderr=StringIO())
    return json.loads(out.getvalue())


def words(slug):
    items = items_of(Study.objects.get(slug=slug))
    return [" ".join(item.tokens[item.spans[n][0]] for n in item.spans if "predicate" in n) for item in items]


def test_litbank_gives_every_pair_of_triggers_on_a_line(tmp_path):
    source = Desk(tmp_path).load("novels", shared("litbank/events")).study
    pairs = sum(comb(len(item.judgements[0].answers["spans"]), 2) for item in items_of(source))
    assert derive("novels", "order", "--protocol", "temporal", "--window", "0")["items"] == pairs > 1000


@pytest.mark.parametrize(
    ("protocol", "window", "expected"),
    [
        ("arguments", 0, ["fell", "flooded", "came"]),
        ("temporal", 1, ["fell flooded"]),
        ("causal", 2, ["fell flooded", "fell came", "flooded came"]),
        ("event-event", 2, ["fell flooded", "fell came", "flooded came"]),
    ],
)
def test_an_item_for_each_span_or_each_two_within_the_window(tmp_path, protocol, window, expected):
    marked_study()
    derive("study", "next", "--protocol", protocol, "--window", str(window))
    assert words("next") == expected
    link = Desk(tmp_path).lines(Study.objects.get(slug="next"), "item")[0]["meta"]["derived"][0]
    assert (link["study"], link["item"], link["tokens"], link["offsets"]) == (
        "study",
        "item-0",
        [1],
        [[5, 9]],
    )


def test_a_second_run_adds_what_is_new_and_reports_what_has_changed():
    study = marked_study(count=2)
    assert derive("study", "next", "--protocol", "arguments")["items"] == 2
    work(study.members.get(), events(1))
    assert [derive("study", "next")["items"] for _ in range(2)] == [1, 0]

    study.judgements.filter(item__key="item-0").update(answers=events(1, 3))
    found = derive("study", "next")
    assert (found["items"], found["changed_keys"], found["withdrawn"]) == (1, ["document:0:4:EVENT"], 0)
    assert derive("study", "next", "--withdraw-changed")["withdrawn"] == 1
    assert (words("next"), derive("study", "next")["changed"]) == (["fell", "roads", "came"], 0)


def test_unfinished_and_tied_items_are_left_for_later():
    study = marked_study(replicas=2)
    work(add_member(study), events(1), count=1)
    found = derive("study", "next", "--protocol", "arguments")
    counts = dict(found["counts"])
    assert (found["items"], counts["Items left out: tied"], counts["Items left out: unfinished"]) == (0, 1, 2)


@pytest.mark.parametrize(
    ("protocol", "options", "message"),
    [
        ("eder", {}, "Spans cannot fill the items of eder"),
        ("triggers", {}, "Spans cannot fill"),
        ("temporal", {"window": -1}, "The window is 0 to 20"),
        ("temporal", {"labels": ["STATE"]}, "no label 'STATE'"),
    ],
)
def test_a_refusal_makes_no_study(protocol, options, message):
    with pytest.raises(InputError, match=message):
        actions.derive_into(marked_study(), "next", load_protocol(protocol), **options)
    assert Study.objects.count() == 1


def test_on_the_page_one_must_manage_both_studies_and_can_withdraw_what_changed():
    study, foreign = marked_study(), make_study(0, "temporal", "foreign")
    manager = add_member(study, "manager")
    with pytest.raises(NotFound):
        actions.start_deriving(manager, foreign.pk)
    manager.user.may_create_studies = True
    manager.user.save()
    browser, page = signed_in(manager), "/studies/study/derive/"
    browser.post(page, {"title": "Order", "protocol": "temporal", "replicas": 1, "plan": "none"})
    jobs.run_due_jobs("bulk")
    assert "Added 1 item" in browser.get(page).text

    study.judgements.filter(item__key="item-0").update(answers=events(1))
    browser.post(f"{page}more/", {"study": Study.objects.get(slug="order").pk})
    jobs.run_due_jobs("bulk")
    assert "1 item rests on a span that has since changed" in browser.get(page).text
    browser.post(f"{page}{study.jobs.filter(kind='derive').latest('pk').pk}/withdraw/")
    jobs.run_due_jobs("bulk")
    assert ("Withdrew 1 item" in browser.get(page).text, words("order")) == (True, [])
