"""A small study of tense, and commands run in the test's own process."""

import io
import json

import pytest
from django.core.management import call_command

from annotation.formats.records import ItemRecord
from annotation.models import Study
from qc.exports import labelled_records
from tests.support.transfer import Desk

TENSE = """name = "tense"
title = "Tense"

[[questions]]
name = "tense"
kind = "choice"
prompt = "When?"
options = [{ value = "past" }, { value = "present" }, { value = "future" }]
"""
PAST, PRESENT, FUTURE = ({"tense": value} for value in ("past", "present", "future"))


def vendler(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=out)
    return json.loads(out.getvalue())


class Pilot(Desk):
    def rows(self, numbers, labels=None, name="table.csv"):
        """`labels` has a value, or a function of the item's number, for each annotator."""
        rows = [
            (f"s{n}", f"Sentence {n} ends here.", who, label(n) if callable(label) else label)
            for n in numbers
            for who, label in (labels or {"": ""}).items()
        ]
        return self.table("id sentence annotator tense", rows, name)

    def bring(self, numbers, labels=None, *options, slug="study"):
        protocol = self.save("tense.toml", TENSE)
        return vendler("import", slug, self.rows(numbers, labels), "--protocol", protocol, *options)

    @property
    def study(self):
        return Study.objects.get(slug="study")


@pytest.fixture
def pilot(db, tmp_path):
    return Pilot(tmp_path)


def counts(slug="study"):
    """Items, judgements and open slots."""
    return tuple(vendler("status", slug).values())


def finals(study):
    items = (record for record in labelled_records(study) if isinstance(record, ItemRecord))
    return {item.key: item.final and item.final.answers for item in items}


def keys(study):
    return list(study.items.order_by("pk").values_list("key", flat=True))
