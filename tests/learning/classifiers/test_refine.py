import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotation.formats.events import Event
from annotation.protocols.roles import Role
from learning.classifiers.actions import train_version
from learning.estimators.spans import arguments
from tests.support.classifiers import pairs, study_of
from tests.support.treebanks import DOGS

GIVEN = """\
#begin document (d); part 000
d 0 0 Ada NNP * - - - - (PERSON) (ARG0*) * (1)
d 0 1 met VBD * meet 01 - - * (V*) * -
d 0 2 people NNS * - - - - * (ARG1* (ARG0*) (2
d 0 3 who WP * - - - - * * (R-ARG0*) -
d 0 4 sing VBP * sing 01 - - * *) (V*) 2)

d 0 0 She PRP * - - - - * (ARG0*) * (1)
d 0 1 said VBD * say 01 - - * (V*) * -
d 0 2 that IN * - - - - * (ARG1* * -
d 0 3 prices NNS * - - - - * * (ARG1*) -
d 0 4 rose VBD * rise 01 - - * *) (V*) -

#end document
"""
REFINED = GIVEN.replace("(ARG1* (ARG0*)", "(ARG1*) (ARG0*)").replace("*) (V*) 2)", "* (V*) 2)")


@pytest.fixture
def refine(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train_version(study_of(pairs(24)), "linear")

    def run(text, *options, reference=None):
        (tmp_path / "in.conll").write_text(text)
        if reference:
            (tmp_path / "right.conll").write_text(reference)
            options = (*options, "--reference", "right.conll")
        out = StringIO()
        call_command("refine", "in.conll", "--study", "study", "-o", "out.conll", *options, stdout=out)
        return out.getvalue()

    return run


def test_non_arguments_are_pruned_and_every_other_cell_stays(refine, tmp_path):
    result = json.loads(refine(GIVEN, "--json"))
    assert (tmp_path / "out.conll").read_text() == REFINED
    assert [result[key] for key in ("sentences", "pairs", "non_arguments", "events_refined")] == [2, 2, 1, 1]
    assert "2 pairs have no dependency label" in result["warnings"][0]
    (tmp_path / "other.conllu").write_text(DOGS)
    assert "has exactly their words" in refine(GIVEN, "--text", "other.conllu")


def test_a_file_without_pairs_comes_back_as_it_was(refine, tmp_path):
    text = GIVEN.replace("VB", "NN")
    assert json.loads(refine(text, "--json", reference=text))["refined"]["f1"] is None
    assert (tmp_path / "out.conll").read_text() == text


def test_output_without_tags_is_refined_too(refine, tmp_path):
    def untagged(text):
        return text.replace(" VBD ", " - ").replace(" VBP ", " VERB ")

    refine(untagged(GIVEN))
    assert (tmp_path / "out.conll").read_text() == untagged(REFINED)


def test_a_reference_gives_span_scores_for_all_events_and_for_refined_ones(refine):
    # The labeller also missed an argument, in an event that needs no refining.
    given = GIVEN.replace("She PRP * - - - - * (ARG0*)", "She PRP * - - - - * *")
    result = json.loads(refine(given, "--json", reference=REFINED))
    assert result["all"]["before"] == pytest.approx({"precision": 5 / 6, "recall": 5 / 7, "f1": 10 / 13})
    assert (result["all"]["precision"], result["all"]["recall"]) == (1, pytest.approx(6 / 7))
    assert (result["refined"]["events"], result["refined"]["before"]["f1"], result["refined"]["f1"]) == (
        1,
        0.5,
        1,
    )
    assert "Refined events (1), after" in refine(given, reference=REFINED)


def test_a_continuation_is_part_of_its_argument():
    event = Event(2, [Role("ARG1", 0, 2), Role("V", 2, 3), Role("C-ARG1", 3, 4)])
    assert arguments(event) == {("ARG1", frozenset({0, 1, 3}))}


@pytest.mark.parametrize(
    ("text", "options", "reference", "cause"),
    [
        (GIVEN.replace("(ARG1*)", "(ARG1*"), [], None, "in.conll, line 11: unbalanced"),
        (GIVEN, [], GIVEN.replace("prices", "wages"), "right.conll, line 8: this sentence differs"),
        (GIVEN, [], GIVEN + GIVEN, "more sentences"),
        (GIVEN, ["--model-version", "7"], None, "no version 7"),
    ],
    ids=["brackets", "words", "length", "version"],
)
def test_a_mistake_is_named_and_an_earlier_output_survives(refine, tmp_path, text, options, reference, cause):
    (tmp_path / "out.conll").write_text("earlier")
    with pytest.raises(CommandError, match=cause):
        refine(text, *options, reference=reference)
    assert (tmp_path / "out.conll").read_text() == "earlier"


def test_a_study_without_a_model_is_told_to_train(db, tmp_path):
    study_of(pairs(1))
    with pytest.raises(CommandError, match="Run `vendler train study` first"):
        call_command("refine", "in.conll", "--study", "study", "-o", tmp_path / "out.conll")


def test_a_file_in_another_encoding_with_part_minus_one_and_a_broken_parse_is_refined(refine, tmp_path):
    def as_shipped(text):
        return text.replace("d 0 0 Ada NNP *", "d 0 0 Zoë NNP (NP*").replace("d 0 ", "d -1 ")

    (tmp_path / "old.conll").write_text(as_shipped(GIVEN), encoding="cp1252")
    out = StringIO()
    call_command("refine", "old.conll", "--study=study", "-o", "new.conll", "--encoding=cp1252", stdout=out)
    assert (tmp_path / "new.conll").read_text(encoding="utf-8") == as_shipped(REFINED)
    assert "unbalanced brackets in column 6" in out.getvalue()
