import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Judgement, Sentence
from tests.learning.induction.planted import Planted
from tests.learning.ontologies.answered import answered_study


def induce(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("induce", *map(str, arguments), "--restarts", "1", stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_files_need_no_database_and_a_seed_repeats_the_result(tmp_path):
    layer = tmp_path / "roles.json"
    layer.write_text(Planted(40).layer(lambda uds_id: "%%" in uds_id and "arg" in uds_id))
    options = layer, "--types", "role=2", "--seed", "3", "-o"
    printed, progress = induce(*options, tmp_path / "a", "--json")
    described, _ = induce(*options, tmp_path / "b")
    assert [set(found["means"]) for found in json.loads(printed)["types"]["role"]] == [
        {"volition", "awareness"}
    ] * 2
    assert "Fitting 2 role types" in progress
    assert "Role types: 2" in described
    for name in ("posteriors.csv", "parameters.json", "types.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_study_and_a_file_meet_in_one_graph_and_only_current_judgements_count(db, tmp_path):
    answered_study()
    Judgement.objects.filter(item__key="item-60").update(standing="excluded")
    factual = {
        f"document-{n // 10}-{n}-semantics-pred-6": {
            "factuality": {"factual": {"value": {"p": int(n % 3 == 0)}}}
        }
        for n in range(1, 60)
    }
    (tmp_path / "factuality.json").write_text(json.dumps({"data": {"all": factual}}))
    printed, _ = induce(
        tmp_path / "factuality.json", "--study", "events", "--types", "event=2", "-o", tmp_path, "--json"
    )
    result = json.loads(printed)
    assert sum(result["items"]["event"].values()) == 59
    state, process = (found["means"] for found in result["types"]["event"])
    assert max(state["telic"], state["factual"]) < 0.15 < 0.85 < min(process["telic"], process["factual"])
    assert "person-0" not in (tmp_path / "parameters.json").read_text()


def test_studies_whose_ids_clash_are_refused(db, tmp_path):
    answered_study(items=1)
    other = answered_study("roles", "event-entity", items=1)
    Sentence.stored.filter(document__study=other).update(tokens=list("different"))
    with pytest.raises(CommandError, match="roles: sentence document-0-1 has other words"):
        induce("--study", "events", "roles", "-o", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give raw UDS files"),
        (["absent.json"], "no such file"),
        (["--study", "study"], "study of the eder protocol"),
        (["absent.json", "-o", f"{__file__}/below"], "a file is in the way"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(study, tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        induce("-o", tmp_path / "out", *arguments)
    assert not (tmp_path / "out").exists()


def test_a_layer_in_another_encoding_is_read_when_that_is_named(tmp_path):
    layer = tmp_path / "roles.json"
    layer.write_text(Planted(40).layer(lambda uds_id: "%%" in uds_id and "arg" in uds_id), encoding="utf-16")
    options = layer, "--types", "role=2", "-o", tmp_path / "a"
    with pytest.raises(CommandError, match="name its encoding"):
        induce(*options)
    assert "Role types: 2" in induce(*options, "--encoding", "utf-16")[0]
