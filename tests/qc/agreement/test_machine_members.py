import csv
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation import jobs
from annotation.actions.studies import create_study
from annotation.models import Gold, Judgement
from tests.qc.agreement.test_command import agreement, exported, printed
from tests.support.agreement import answered_study, judged, two_good_and_a_contrary
from tests.support.crowds import asking
from tests.support.machines import add_machine, borderline_study
from tests.support.marking import WHY, protocol_of
from tests.support.studies import INDEPENDENT, REQUIRED, add_items, add_member, sample_item, signed_in

pytestmark = pytest.mark.django_db

PAGE = "/studies/study/agreement/"


def study_of(protocol, items):
    study = create_study("study", protocol)
    add_items(study, [sample_item(n, protocol, judgements=own) for n, own in enumerate(items)])
    return study


def of_machines(*arguments):
    """Without the labels, which only a protocol has."""
    found = agreement(*arguments, "--bootstrap", 0)["replacement"]
    return {name: {q: one | {"labels": None} for q, one in own.items()} for name, own in found.items()}


@pytest.mark.parametrize("kind", ["choice", "ordinal", "range", "revision", "multi", "spans"])
@pytest.mark.one_database
def test_an_export_gives_what_its_study_gives(kind, tmp_path):
    (protocol, values), chance = asking(kind), random.Random(0)
    # Only the machine ever gives the last value.
    people = [[judged(name, {"q": chance.choice(values[:-1])}) for name in "abc"] for _ in range(34)]
    study = study_of(protocol, [*people, []])
    machine = add_machine(
        study, [{"q": chance.choice(values)} for _ in range(35)], notes={0: {"example": True}}
    )
    items = list(study.items.order_by("pk"))
    Gold.objects.bulk_create(Gold(item=item, answers={"q": values[0]}) for item in (*items[:4], items[-1]))
    Judgement.objects.filter(item=items[1], member__name="a").update(notes={"suggested": machine.pk})
    found = of_machines("study")
    assert found == of_machines(exported(tmp_path))
    for one in found[machine.pseudonym].values():
        assert [one[key] for key in ("items", "gold_items", "examples", "suggested")] == [33, 4, 1, 1]
        assert [person["items"] for person in one["people"]] == [32, 33, 33]


def test_a_withdrawn_item_is_left_out_with_its_gold():
    study, machine = borderline_study()
    first = study.items.order_by("pk").first()
    Gold.objects.create(item=first, answers={"distributive": 0})
    study.items.filter(pk=first.pk).update(withdrawn="manager")
    found = of_machines("study")[machine.pseudonym]["distributive"]
    assert (found["answers"], found["gold_items"]) == (59, 0)


def test_a_member_can_be_named_as_a_machine_for_one_run(tmp_path):
    study = answered_study(two_good_and_a_contrary(30))
    study.members.filter(name="cy").update(name="Model 3")
    for source, name in (("study", "Model 3"), ("study", "cy"), (exported(tmp_path), "cy")):
        result = agreement(source, "--machine", name, "--epsilon", 0.2, "--bootstrap", 0)
        assert (result["annotators"], result["questions"]["distributive"]["alpha"]) == (2, 1)
        found = result["replacement"][name]["distributive"]
        assert (found["winning_rate"], round(found["advantage"], 2), found["passed"]) == (0, 0.67, False)
    assert agreement("study", "--bootstrap", 0)["replacement"] == {}
    with pytest.raises(CommandError, match="Did you mean 'Model 3'"):
        agreement("study", "--machine", "model3")


def test_a_follow_up_is_tested_where_it_was_asked():
    given = [INDEPENDENT] * 10 + [REQUIRED] * 20
    study = answered_study([[judged(name, one) for name in "ab"] for one in given], "eder")
    add_machine(study, [REQUIRED, *given[1:]])
    found = of_machines("study", "--names")["model"]
    assert (found["relation"]["tested"], found["revision"]["needed"]["items"]) == (2, 21)


def test_typed_answers_are_not_compared():
    study = study_of(protocol_of(WHY), [[judged(name, {"why": name}) for name in "ab"] for _ in range(30)])
    add_machine(study, [{"why": "other"}] * 30)
    found = of_machines("study", "--names")["model"]["why"]
    assert (found["passed"], found["agreement"], found["needed"]) == (None, None, None)
    assert "not compared" in found["verdict"]


@pytest.mark.parametrize("epsilon", ["-0.1", "1", "nan", "20"])
def test_epsilon_is_a_share(epsilon):
    with pytest.raises(CommandError, match="--epsilon is a share"):
        agreement("study", f"--epsilon={epsilon}")


def test_the_page_and_the_terminal_follow_who_the_people_are():
    study, machine = borderline_study()
    Judgement.objects.filter(pk=study.judgements.filter(member__name="ann").last().pk).update(
        notes={"suggested": machine.pk}
    )
    client = signed_in(add_member(study, "manager"))
    strict, lenient = client.get(PAGE).text, client.get(f"{PAGE}?against=experts").text
    assert "It is not shown to stand in" in strict
    assert "It can stand in" in lenient
    assert "<h3>model " in strict
    assert "suggestion in view: 1 judgement" in strict
    assert client.get(f"{PAGE}?against=nobody").status_code == 400
    rows = list(csv.DictReader(client.get(f"{PAGE}replacement.csv").text.splitlines()))
    assert [(row["epsilon"], row["passed"]) for row in rows][::2] == [("0.1", "False"), ("0.2", "True")]
    text = " ".join(printed("agreement", "study", "--epsilon", 0.2, "--bootstrap", 0).split())
    assert "It can stand in" in text
    assert "Tested: 'ann', 'bob', 'cy'." in text
    assert "95% of the time" in text
    assert "“Yes, each one” for “No, only together” (6)" in text


def test_a_machine_is_shown_before_any_person_has_answered(study, manager):
    assert "machines" not in signed_in(manager).get(PAGE).context
    add_machine(study, [REQUIRED])
    assert "2 more people and 30 more items" in signed_in(manager).get(PAGE).text


def test_the_page_for_a_table_takes_the_names_of_machines(manager, settings, tmp_path, monkeypatch):
    settings.DATA = tmp_path
    monkeypatch.setattr("qc.stats.folder.render", lambda *plot: b"")  # Drawing is slow.
    client, content = (
        signed_in(manager),
        'item,Ann,Bob,"Big, new"\n' + "".join(f"{n},u,u,u\n" for n in range(30)),
    )
    form = {"table": SimpleUploadedFile("t.csv", content.encode()), "machine": '"Big, new"'}
    address = client.post("/agreement/", form).url
    jobs.run_due_jobs()
    page = client.get(address)
    assert "It can stand in" in page.text
    assert (page.context["report"]["annotators"], page.context["form"]["machine"].value()) == (
        2,
        '"Big, new"',
    )
