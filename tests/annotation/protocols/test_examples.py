import csv

import pytest
from django.core.management import call_command

from annotation.models import Gold, Judgement, Study
from tests.shared import ROOT
from vendler.demo import cast, uds

EXAMPLES = ROOT / "frontend/static/vendler/examples"


@pytest.mark.parametrize("name", ["factuality.toml", "factuality.csv"])
def test_the_manual_shows_the_example_files_as_they_are(name):
    assert (EXAMPLES / name).read_text() in (ROOT / "docs/protocols.md").read_text()


@pytest.mark.django_db
def test_the_factuality_example_runs_from_import_to_export(tmp_path):
    for _ in range(2):
        call_command(
            "import", "facts", EXAMPLES / "factuality.csv", "--protocol", EXAMPLES / "factuality.toml"
        )
    study = Study.objects.get(slug="facts")
    assert (study.items.count(), Gold.objects.count()) == (4, 2)
    cast.work(
        cast.simulated(study, 1), 1, lambda lease: ({"happened": 0, "why_not": "future"}, {"happened": 4})
    )
    call_command("export", "facts", "--format", "csv", "-o", tmp_path / "facts.csv")
    rows = csv.DictReader((tmp_path / "facts.csv").read_text("utf-8-sig").splitlines())
    found = [(row["question"], row["value"], row["confidence"]) for row in rows]
    assert found == [("happened", "0", "4"), ("why_not", "future", "")]


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("prepare", "items"),
    [(uds.prepare_subevent, 10), (uds.prepare_event_event, 8), (uds.prepare_event_entity, 8)],
)
def test_each_demo_study_has_three_answers_to_every_item(prepare, items):
    prepare("demo")
    assert Judgement.objects.count() == 3 * items
