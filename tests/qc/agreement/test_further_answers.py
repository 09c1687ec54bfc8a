"""A study that asks until sure: its final labels, its alpha and its exports."""

import csv
import random

import pytest
from django.core.management import CommandError

from annotation.actions import queue
from annotation.actions.studies import create_study, update_study
from annotation.models import Study
from qc.exports import labelled_records
from qc.loop import replication
from qc.loop.reporting.report import report
from tests.qc.agreement.test_command import agreement, intervals
from tests.support.agreement import answered_study, judged
from tests.support.crowds import KINDS, asking
from tests.support.studies import add_items, add_member, answer_next, sample_item, signed_in
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db
FIRST = [[0, 0], [1, 1], [0, 0], [1, 1], [0, 1], [1, 0]]
FURTHER = {4: [1, 1, 1], 5: [0, 1, 0]}


def finals(study):
    return {record.key: record.final for record in labelled_records(study) if hasattr(record, "key")}


def judgements(item, *, further):
    def one(n, value):
        return judged(f"p{n}", {"distributive": value}, 3, notes={"further": True} if n > 1 else {})

    return [one(n, value) for n, value in enumerate(FIRST[item] + FURTHER.get(item, []) * further)]


@pytest.fixture
def adaptive():
    study = answered_study([judgements(n, further=True) for n in range(6)], certainty=0.99, replicas=5)
    replication.decide_all(study)
    return study


@pytest.fixture
def fixed():
    """Alpha of a study that gave each item its first two answers alone."""
    answered_study([judgements(n, further=False) for n in range(6)], slug="fixed", replicas=2)
    return intervals(agreement("fixed"))


@pytest.mark.parametrize("kind", KINDS)
def test_the_asking_stops_on_the_label_that_is_exported(kind):
    (protocol, values), chance = asking(kind), random.Random(1)
    study = create_study("study", protocol, certainty=0.9, replicas=5)
    add_items(study, [sample_item(n, protocol) for n in range(6)])
    truth = {f"item-{n}": values[n % len(values)] for n in range(6)}
    # The careless come first, so that a majority would often differ.
    for accuracy in (0.3, 0.3, 1, 1, 1):
        member = add_member(study)
        while lease := queue.claim(member):
            right = chance.random() < accuracy
            answer_next(member, {"q": truth[lease.item.key] if right else chance.choice(values)})
    replication.decide_all(study)
    unsettled = study.slots.filter(state="open").values_list("item__key", flat=True)
    labels = [f for key, f in finals(study).items() if key not in unsettled and "disputed" not in f.notes]
    assert labels
    assert study.judgements.count() > 12
    assert [(final.ties, final.notes) for final in labels] == [({}, {})] * len(labels)
    # On a scale, the certainty also counts the neighbouring steps.
    assert min(final.probability["q"] for final in labels) >= (0.7 if kind in ("ordinal", "range") else 0.9)


def test_alpha_is_that_of_the_first_answers_and_labels_use_all(adaptive, fixed):
    result = agreement("study")
    assert intervals(result) == fixed
    assert "still open: 6 of the answers" in " ".join(result["warnings"])
    assert [finals(adaptive)[key].answers["distributive"] for key in ("item-4", "item-5")] == [1, 0]
    page = signed_in(add_member(adaptive, "manager")).get("/studies/study/agreement/")
    assert "leave out 6 further answers" in page.text


def test_the_report_states_the_rule_and_the_same_alpha(adaptive, fixed):
    written = report(adaptive)["markdown"]
    assert "2 judgements per item, and then for one more while the item's label is less than 99" in written
    [row] = [line for line in written.splitlines() if "without the further answers" in line]
    assert f"{fixed['distributive'][1]:.3f}" in row
    assert "These figures leave out the annotations that an item got for being uncertain." in written


def test_labels_and_alpha_stay_when_the_rule_is_turned_off(adaptive, fixed):
    before = {key: final.probability for key, final in finals(adaptive).items()}
    update_study(adaptive, certainty=None)
    assert {key: final.probability for key, final in finals(adaptive).items()} == before
    assert intervals(agreement("study")) == fixed


@pytest.mark.parametrize("format_name", ["csv", "xlsx", "jsonl"])
def test_an_export_keeps_them_apart(adaptive, fixed, tmp_path, format_name):
    desk = Desk(tmp_path)
    path = desk.export(adaptive, format_name)
    if format_name != "jsonl":
        assert intervals(agreement(path)) == fixed
    desk.load("copy", path, protocol="event-entity")
    assert intervals(agreement("copy")) == fixed
    assert desk.load("study", path).judgements == 0


def test_a_jsonl_copy_asks_on_by_the_same_rule_unless_it_gets_a_quota(adaptive, tmp_path):
    desk = Desk(tmp_path)
    desk.load("copy", path := desk.export(adaptive, "jsonl"))
    desk.load("other", path, replicas=3)
    copy, other = (Study.objects.get(slug=slug) for slug in ("copy", "other"))
    assert replication.rule_of(copy) == replication.rule_of(adaptive)
    assert finals(copy) == finals(adaptive)
    assert copy.slots.filter(state="open").count() == adaptive.slots.filter(state="open").count()
    assert (other.certainty, other.replicas) == (None, 3)


def test_the_csv_marks_further_answers_and_disputed_items(adaptive, tmp_path):
    path = Desk(tmp_path).export(adaptive, "csv")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert [row["further"] for row in rows if row["item"] == "item-4"] == ["false"] * 2 + ["true"] * 3
    assert {row["item"] for row in rows if row["disputed"] == "true"} == {"item-5"}
    path.write_text(path.read_text("utf-8").replace(",true,true,", ",maybe,true,"), "utf-8")
    with pytest.raises(CommandError, match="`further` is 'maybe'"):
        agreement(path)
