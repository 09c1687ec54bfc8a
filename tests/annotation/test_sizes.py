"""Imports and exports with many people, many judgements or long items."""

import tracemalloc
from collections import deque

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import records
from annotation.errors import InputError
from annotation.formats.records import JudgementRecord
from annotation.importing import storing
from annotation.models.studies import MAX_REPLICAS
from annotation.records import StudyRecords
from tests.support.studies import REQUIRED, add_items, make_study, row_counts, sample_item
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db


def votes(desk, slug, pairs, **options):
    rows = [(f"I [hope] to [win] {item}", f"w{person}", "optional argument") for item, person in pairs]
    return desk.load(slug, desk.table("text annotator relation", rows), protocol="eder", **options)


def test_an_import_asks_no_more_queries_for_many_annotators_than_for_ten(tmp_path):
    def queries(people):
        with CaptureQueriesContext(connection) as captured:
            study = votes(Desk(tmp_path), f"by-{people}", [(n // 10, n % people) for n in range(300)]).study
        assert len(set(study.members.values_list("pseudonym"))) == people
        return len(captured)

    assert queries(300) == queries(10)


def test_an_import_takes_as_many_judgements_of_an_item_as_a_study_may_ask_for(tmp_path):
    desk = Desk(tmp_path)
    assert votes(desk, "s", [(0, n) for n in range(MAX_REPLICAS)], replicas=MAX_REPLICAS).judgements == 1000
    assert votes(desk, "s", [(0, 0)]).judgements == 0
    before = row_counts()
    for slug, people in (("s", [MAX_REPLICAS]), ("new", range(MAX_REPLICAS + 1))):
        with pytest.raises(InputError, match="An item can have 1,000 judgements at most"):
            votes(desk, slug, [(0, n) for n in people])
    assert row_counts() == before


def test_a_study_that_is_already_past_the_limit_can_be_copied(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    study = votes(desk, "s", [(0, n) for n in range(3)]).study
    monkeypatch.setattr(storing, "MAX_REPLICAS", 2)
    assert desk.load("copy", desk.export(study, "jsonl")).judgements == 3


def long_text(item):
    item.sentences[0].tokens += [f"word{n}" for n in range(1000)]


def long_column(item):
    item.meta["columns"] = {"note": "x" * 50_000}


def many_judgements(item):
    item.judgements = [JudgementRecord(f"w{n}", REQUIRED) for n in range(60)]


@pytest.mark.parametrize("enlarge", [long_text, long_column, many_judgements])
def test_export_memory_does_not_grow_with_the_number_of_large_items(enlarge, monkeypatch):
    monkeypatch.setattr(records, "CHUNK_WEIGHT", 1024**2)

    def peak(count):
        items = [sample_item(number) for number in range(count)]
        for item in items:
            enlarge(item)
        add_items(study := make_study(0, slug=f"of-{count}"), items)
        tracemalloc.start()
        try:
            [(last, _)] = deque(enumerate(StudyRecords(study).stream(), 1), maxlen=1)
            assert last == 2 * count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(120) < 1.5 * peak(30)
