import json
import shutil
import sys
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotation.errors import NotFound
from annotation.formats.records import GoldRecord
from annotation.models import Judgement
from annotation.protocols import load_protocol
from learning.classifiers import actions
from learning.classifiers.actions import load_model, train_version
from learning.classifiers.ranking import rank
from learning.estimators import training
from tests.support.classifiers import answers_for, noise, pairs, study_of, unlabelled
from tests.support.studies import add_items

pytestmark = pytest.mark.django_db


def train(*arguments):
    out = StringIO()
    call_command("train", *arguments, stdout=out)
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


def serving(study):
    return study.versions.get(serving=True).number


def unparsed(items):
    for item in items:
        del item.meta["dependency"]
    return items


def test_train_reports_the_promised_keys_and_records_the_version():
    study = study_of(pairs(40) + unlabelled(pairs(5, start=40)))
    result = train("study", "--json")
    assert [result["binary"][key] for key in ("accuracy", "precision", "recall", "roc_auc")] == [1, 1, 1, 1]
    assert (result["three_way"]["accuracy"], result["three_way"]["macro_f1"]) == (1, 1)
    version = study.versions.get()
    assert (version.serving, version.data["labels"], version.model) == (True, 40, "linear")
    assert Judgement.objects.count() == 40


def test_a_test_study_gives_the_scores_and_shared_sentences_are_pointed_out():
    study_of(pairs(40))
    study_of(pairs(8, wrong=[38, 39], start=36), "test")
    result = train("study", "--test", "test", "--json")
    assert (result["four_way"]["accuracy"], result["held_out"]["four_way"]["accuracy"]) == (0.75, 1)
    assert result["warnings"] == ["4 test items have a sentence that the training study has too."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--test", "study"], "cannot be tested on the study that it learns from"),
        (["--test", "empty"], "no final labels to test on"),
        (["--test", "other"], "asks other questions"),
        (["--model", "some/transformer"], "`transformers` extra"),
        (["--labels", "5"], "needs 20 or more"),
        (["--epochs", "0"], "not a whole number"),
    ],
)
def test_a_mistake_gives_its_cause_and_stores_nothing(arguments, cause, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "learning.estimators.transformer", raising=False)
    study = study_of(pairs(24))
    study_of([], "empty")
    study_of([], "other", load_protocol("subevent"))
    with pytest.raises(CommandError, match=cause):
        train("study", *arguments)
    assert not study.versions.exists()


def test_a_worse_version_is_recorded_but_does_not_serve():
    study = study_of(unparsed(pairs(40)))
    train_version(study, "linear")
    text = train("study", "--model", "Rules")
    assert "rules (i)" in text
    assert text.endswith("Version 1 still serves.\n")
    assert study.versions.get(number=2).comparison == {"version": 1, "items": 40, "new": 0.75, "old": 1}
    train_version(study, "linear")
    assert serving(study) == 3


def test_the_old_version_is_judged_on_todays_labels_not_by_its_old_score():
    study = study_of(pairs(40))
    train_version(study, "rules")
    add_items(study, noise(20, start=40))
    compared = train_version(study, "rules").comparison
    assert compared["items"] == 60
    assert compared["new"] == compared["old"] < 1
    assert serving(study) == 2


def test_a_run_that_fails_while_saving_leaves_the_old_version_serving(monkeypatch):
    study = study_of(pairs(40, wrong=[5]))
    first = train_version(study, "linear")
    with monkeypatch.context() as broken:
        broken.setattr(training, "save", lambda model, folder: (folder / "no" / "room").touch())
        with pytest.raises(FileNotFoundError):
            train_version(study, "linear")
    assert list(study.versions.all()) == [first]
    assert first.predictions.count() == 1
    assert load_model(first).probabilities(pairs(1))["relation"].argmax() == 0
    assert train_version(study, "linear").number == serving(study) == 2


def test_a_version_whose_files_are_lost_is_replaced():
    study = study_of(unparsed(pairs(24)))
    shutil.rmtree(train_version(study, "linear").folder)
    assert "could not be opened" in train_version(study, "rules").notes[-1]
    assert serving(study) == 2


def test_old_automatic_versions_lose_their_files_and_requested_ones_keep_them(monkeypatch):
    monkeypatch.setattr(actions, "KEPT", 1)
    study = study_of(pairs(4))
    versions = [train_version(study, "rules", automatic=number > 0) for number in range(4)]
    assert [version.folder.exists() for version in versions] == [True, False, True, True]
    with pytest.raises(NotFound, match="no longer kept"):
        load_model(study.versions.get(number=2))


def test_a_capped_run_learns_from_the_latest_labels_and_still_checks_them_all():
    study = study_of(pairs(60, wrong=[2, 50]))
    version = train_version(study, "linear", most=40)
    assert version.data["labels"] == 40
    assert "Only the 40 most recently" in version.notes[0]
    assert set(version.predictions.values_list("item__key", flat=True)) == {"pair-2", "pair-50"}


def test_the_ranker_puts_wrong_answers_first_and_never_reads_gold():
    def ranked(slug, items):
        study = study_of(items, slug)
        keys = dict(study.judgements.values_list("pk", "item__key"))
        return {keys[pk]: chance for pk, chance in rank(study, list(keys)).items()}

    plain = ranked("plain", pairs(80, wrong=[3, 41]))
    assert set(sorted(plain, key=plain.get)[-2:]) == {"pair-3", "pair-41"}
    misleading = pairs(80, wrong=[3, 41])
    for item in misleading:
        item.gold = GoldRecord(answers_for(item, 0))
    assert ranked("gold", misleading) == pytest.approx(plain)
