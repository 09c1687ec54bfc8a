import pytest
from django.core.management import CommandError

from annotation import jobs
from annotation.models import Study
from tests.support.pilots import counts, keys, vendler
from tests.support.studies import add_member, signed_in


def sampled(pilot, slug, numbers, *options):
    pilot.bring(numbers, None, *options, slug=slug)
    return set(keys(Study.objects.get(slug=slug)))


def test_a_sample_depends_on_its_seed_alone_and_a_larger_one_holds_it(pilot):
    first = sampled(pilot, "a", range(100), "--sample", 10)
    assert len(first) == 10
    assert first != sampled(pilot, "all", range(10))
    assert sampled(pilot, "b", reversed(range(100)), "--sample", 10) == first
    assert sampled(pilot, "c", range(100), "--sample", 10, "--seed", 1) != first
    assert sampled(pilot, "d", range(100), "--sample", 30) > first


def test_the_same_files_add_nothing_as_a_sample_and_the_rest_as_a_whole(pilot):
    labels = {"ann": "past", "bob": "future"}
    added = [pilot.bring(range(40), labels, *options) for options in (["--sample", 5], ["--sample", 5], [])]
    assert [(one["items"], one["judgements"]) for one in added] == [(5, 10), (0, 0), (35, 70)]
    assert ["Items left out of the sample", 35] in added[0]["counts"]


def test_a_sample_of_text_keeps_every_sentence_as_context(pilot):
    folder = pilot.files(
        "news", {f"{n}.txt": f"It rained on day {n}. We stayed in. Then we left." for n in range(4)}
    )
    assert vendler("import", "study", folder, "--protocol", "triggers", "--sample", 2)["items"] == 2
    assert len(pilot.lines(pilot.study, "sentence")) == 12
    assert vendler("import", "study", folder)["items"] == 10


def test_a_sample_that_is_too_large_warns_and_an_empty_one_is_refused(pilot):
    with pytest.raises(CommandError, match="one item or more"):
        pilot.bring(range(3), None, "--sample", 0)
    assert not Study.objects.exists()
    assert "the sample of 9 has them all" in pilot.bring(range(3), None, "--sample", 9)["warnings"][0]


def test_a_preview_shows_the_sample_that_is_then_stored(pilot):
    pilot.bring([100])
    client, page = signed_in(add_member(pilot.study, "manager")), "/studies/study/import/"
    with pilot.rows(range(20)).open("rb") as file:
        client.post(page, {"corpus": file, "labels": "ignore", "preview": 1, "sample": 4})
    jobs.run_due_jobs()
    preview = pilot.study.jobs.get(kind="preview")
    assert preview.result["items"] == 4
    client.post(page, {"accept": preview.pk})
    jobs.run_due_jobs()
    assert counts() == (5, 0, 5)
