"""The figures, tables and paragraph that a paper takes from the report."""

import csv
import io
import json
import random
import zipfile
from dataclasses import replace
from datetime import timedelta

import krippendorff
import numpy as np
import pytest
from django.core.management import call_command
from django.db.models import F
from sklearn.metrics import cohen_kappa_score

from annotation import jobs, summaries
from annotation.actions.withdrawal import withdraw_items
from annotation.formats.records import GoldRecord, JudgementRecord
from crowd.actions import reviews
from qc.agreement.figures import study_report
from qc.distribution import label_distribution
from qc.facts import walking
from qc.loop.reporting import concord
from qc.loop.reporting.report import report
from qc.stats.scales import Scale
from qc.stats.tallies import Tally
from tests.crowd.paid import at_link, launch, run_jobs
from tests.support.loop import make_team, work
from tests.support.marking import SENSES, SPANS, protocol_of, span
from tests.support.publishing import item, publish, study_of
from tests.support.studies import REQUIRED, add_member, make_study, signed_in

pytestmark = pytest.mark.django_db

LABELS = ["=1+1", "50% & $x_{i}^2 \\", "[事件] <a|b>"]
TWO = protocol_of(
    {"name": "event_type", "kind": "choice", "prompt": "?", "options": [{"value": one} for one in LABELS]},
    {"name": "size", "kind": "ordinal", "prompt": "?", "options": [{"value": n} for n in range(4)]},
)


def random_study(people=2, **settings):
    """And each person's codes, by question."""
    chance, codes = random.Random(1), np.zeros((2, people, 40), int)
    for question, size in enumerate((3, 4)):
        for number in range(40):
            right = chance.randrange(size)
            codes[question, :, number] = [
                right if chance.random() < 0.7 else chance.randrange(size) for _ in range(people)
            ]
    items = [
        item(
            number,
            *(
                JudgementRecord(f"P{person}", {"event_type": LABELS[kind], "size": size}, seconds=number + 1)
                for person, (kind, size) in enumerate(codes[:, :, number].T.tolist())
            ),
        )
        for number in range(40)
    ]
    return study_of(TWO, items, **settings), codes


def test_two_people_get_scikit_learns_kappas_and_a_paragraph_of_those_numbers(monkeypatch):
    monkeypatch.setattr(walking, "ITEMS_AT_ONCE", 7)
    study, (kinds, sizes) = random_study()
    found = report(study)
    plain, weighted = cohen_kappa_score(*kinds), cohen_kappa_score(*sizes, weights="quadratic")
    alpha = krippendorff.alpha(kinds, level_of_measurement="nominal")
    assert [row["kappa"] for row in found["cohen"]] == pytest.approx([plain, weighted])
    assert [row["question"] for row in found["fleiss"]] == ["event_type"]
    assert found["confusion"][0]["confusion"] == study_report(study, False)["questions"][0]["confusion"]
    for words in (
        "40 items from 40 documents",
        "80 annotations of 40 items from 2 annotators, 2 per item",
        f"was {alpha:.2f} for event_type",
        f"; Cohen's kappa was {plain:.2f} for event_type",
        f"quadratic weights was {weighted:.2f} for size",
        f"on {((kinds[0] != kinds[1]) | (sizes[0] != sizes[1])).sum()} of them",
        "median time per item was 20.5 seconds",
        "was not estimated",
    ):
        assert words in found["methods"]


def test_a_team_gets_the_mean_over_its_pairs():
    study, (kinds, _) = random_study(3)
    kappas = [cohen_kappa_score(kinds[a], kinds[b]) for a, b in ((0, 1), (0, 2), (1, 2))]
    row = report(study)["cohen"][0]
    assert [row[key] for key in ("kappa", "low", "pairs")] == pytest.approx([np.mean(kappas), min(kappas), 3])


def test_fleiss_kappa_is_that_of_its_definition_on_the_items_with_the_commonest_count():
    tally = Tally(Scale("q", ("a", "b")))
    for codes in ([0, 0, 0], [0, 0, 0], [0, 0, 1], [1, 1, 1], [0, 1]):
        tally.add(list(enumerate(codes)))
    # Of the pairs, 10 of 12 agree. Of the answers, 8 are a and 4 are b.
    chance = (8 / 12) ** 2 + (4 / 12) ** 2
    expected = {"kappa": (10 / 12 - chance) / (1 - chance), "answers": 3, "items": 4}
    assert tally.fleiss() == pytest.approx(expected)


def test_kappa_is_undefined_without_variation_and_cohens_is_not_for_a_crowd():
    tally = Tally(Scale("q", ("a", "b")))
    for _ in range(20):
        tally.add([(0, 0), (1, 0)])
    assert (tally.fleiss()["kappa"], tally.cohen()["kappa"]) == (None, None)
    tally.add([(person, 1) for person in range(20)])
    assert tally.cohen() is None


@pytest.mark.parametrize("aggregation", ["majority", "dawid-skene"])
def test_label_shares_are_those_of_the_exported_labels(aggregation):
    study, _ = random_study(3, aggregation=aggregation)
    withdraw_items(study, study.items.values_list("pk", flat=True)[:5])
    counts = [[label["count"] for label in entry["labels"]] for entry in report(study)["label_shares"]]
    assert counts == [table["overall"][:-1] for table in label_distribution(study)["tables"]]


def test_spans_and_sets_get_the_agreement_pages_figures_and_a_large_study_a_sample(monkeypatch):
    def said(*tokens):
        return {
            "parts": [span("who", token) for token in tokens],
            "senses": ["cause", "enable"][: len(tokens)],
        }

    items = [item(n, said(0, 2), said(*[0, 2][: n % 3])) for n in range(9)]
    study = study_of(protocol_of(SPANS, SENSES), [*items, item(9, gold=GoldRecord(said(1)))])
    found, page = report(study), study_report(study, False)["questions"]
    assert [row["alpha"] for row in found["overlap"]] == pytest.approx([entry["alpha"] for entry in page])
    assert found["overlap"][0]["f1"] == pytest.approx(page[0]["f1"])
    assert found["settled"][0] == {"level": "gold", "items": 1}
    assert "Undefined" not in found["markdown"]
    monkeypatch.setattr(concord, "MOST_WITH_PARTS", 4)
    found = report(study)
    assert found["overlap"][0]["items"] == 4
    assert "from a random sample of the items" in found["markdown"]
    assert "a random sample of 4 items" in found["methods"]


@pytest.mark.one_database
def test_the_command_writes_each_table_safely_and_each_plot(tmp_path):
    random_study()
    found = json.loads(call_command("report", "study", "--json", "--paper", tmp_path))
    tables = {path.stem for path in tmp_path.glob("*.csv")}
    assert tables == {path.stem for path in tmp_path.glob("*.tex")} - {"methods"}
    assert len(tables) == found["markdown"].count("\n|---")
    assert {path.stem for path in tmp_path.glob("*.pdf")} == {
        "agreement",
        "confusion",
        "label-shares",
        "time",
    }
    assert "[事件] &lt;a|b&gt;" in (tmp_path / "label-shares.svg").read_text()
    latex = (tmp_path / "label-shares.tex").read_text()
    assert r"\texttt{event\_type} & 50\% \& \$x\_\{i\}\textasciicircum{}2 \textbackslash{} & " in latex
    assert r"for event\_type (95\% interval" in (tmp_path / "methods.tex").read_text()
    first = next(csv.DictReader(io.StringIO((tmp_path / "label-shares.csv").read_text())))
    shares = found["label_shares"][0]
    assert (first["Label"], float(first["Share"])) == (
        "'=1+1",
        shares["labels"][0]["count"] / shares["total"],
    )


def test_the_card_and_the_report_tell_the_same_accuracy_and_only_the_report_has_people(tmp_path):
    team = make_team(10, inspect=0.4, expert=0.5, final_check=0.4)
    team.annotate_and_inspect(REQUIRED)
    for _ in range(2):
        work(team.expert)
        work(team.manager)
    found = report(team.study)
    publish(team.study, tmp_path / "out")
    card, final = (tmp_path / "out/README.md").read_text(), found["accuracy"]["final"]
    for text in (card, found["markdown"]):
        assert f"(95% interval {final['low']:.1%} to {final['high']:.1%}; {final['checked']} checks)" in text
        assert "4 judgements by 1 person in inspection" in text
    assert team.annotator.pseudonym not in card


def test_pay_is_by_the_median_time_of_finished_lists(tmp_path):
    study = make_study(6)
    batch, manager = (
        launch(study, reward=150, list_length=2, per_item=1, wanted=3),
        add_member(study, "manager"),
    )
    for minutes in (5, 6, 20):
        (visitor := at_link(batch, f"Worker{minutes}")).answer()
        visitor.page()
        batch.attempts.filter(pk=visitor.attempt.pk).update(
            consented=F("finished") - timedelta(minutes=minutes)
        )
    assert summaries.figures(study, "report").data["pay"] == []
    for attempt, decision in zip(batch.attempts.all(), ("approve", "approve", "reject"), strict=True):
        reviews.decide(attempt, decision, manager, "The answers were given without reading. " * 3)
    run_jobs()
    found = summaries.figures(study, "report").data
    assert "finished 3 lists of items for $1.50 each, which is $15.00 an hour" in found["methods"]
    assert found["pay"][0]["paid"] == 300
    assert "; 1 list was rejected." in found["methods"]
    publish(study, tmp_path / "out")
    assert "| 1.50 | 6.0 | 15.00 | 3.00 |" in (tmp_path / "out/README.md").read_text()


def test_the_page_offers_the_files_and_still_shows_an_earlier_releases_report(study, manager, monkeypatch):
    client, page = signed_in(manager), "/studies/study/quality/report/"
    assert "No item has a final label yet" in client.get(page).text
    assert zipfile.ZipFile(io.BytesIO(client.get(f"{page}paper.zip").content)).namelist() == [
        "methods.txt",
        "methods.tex",
    ]
    assert client.get(f"{page}alpha.tex").status_code == 404
    study.summaries.update(data={"markdown": "# As it was"})
    assert "No item has a final label yet" in client.get(page).text
    # A large study waits for a job.
    monkeypatch.setitem(summaries.recipes, "report", replace(summaries.recipes["report"], quick_up_to=0))
    study.summaries.update(data={"markdown": "# As it was"})
    assert "<h1>As it was</h1>" in client.get(page).text
    assert client.get(f"{page}paper.zip?outdated").status_code == 404


def test_the_export_page_keeps_what_was_typed_and_makes_the_zip(study, manager):
    client, page = signed_in(manager), "/studies/study/export/"
    said = {"format": "dataset", "licence": "Our own terms", "splits": "80,10", "no_text": "on"}
    refused = client.post(page, said)
    assert (refused.status_code, list(refused.context["form"].errors)) == (400, ["splits"])
    assert not study.jobs.filter(kind="export").exists()
    client.post(page, said | {"splits": "100"})
    jobs.run_job((job := study.jobs.get(kind="export")).pk)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get(f"{page}{job.pk}/").streaming_content)))
    assert b"Our own terms" in archive.read("README.md")
    assert b"cook" not in archive.read("train.jsonl")
    assert 'value="Our own terms"' in client.get(page).text
    # The dataset's fields are hidden under another format, but are still sent.
    assert client.post(page, said | {"format": "csv"}).status_code == 302
    assert study.jobs.filter(kind="export").count() == 2
