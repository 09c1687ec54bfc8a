import pytest
from django.core.management import CommandError

from annotation import jobs
from annotation.actions.studies import edit_guidelines, update_study
from annotation.models import Gold, Study
from qc.loop.actions.managing import change_plan
from qc.loop.models import plan_of
from qc.loop.reporting.accuracy import inspected_lots
from qc.loop.scheduling.advance import advance
from qc.rounds import actions
from tests.support.loop import make_team, work
from tests.support.pilots import PAST, TENSE, counts, finals, keys, vendler
from tests.support.studies import REQUIRED, add_member, signed_in

SURE = (
    '\n[[questions]]\nname = "sure"\nkind = "binary"\nprompt = "Sure?"\nshow_if = { tense = ["present"] }\n'
)


@pytest.fixture
def source(pilot):
    """Six items that two people answered. The first three have gold: past, present and future."""
    pilot.bring(range(6), {"ann": "past", "bob": lambda n: "past" if n % 2 else "future"}, "--replicas", 2)
    pilot.bring(range(3), {"x": ("past", "present", "future").__getitem__}, "--labels", "gold")
    return pilot.study


@pytest.mark.parametrize(
    ("options", "status", "gold"),
    [
        ([], (5, 0, 10), 3),
        (["--labels", "ignore"], (5, 0, 10), 0),
        (["--labels", "judgements"], (5, 10, 0), 3),
    ],
)
def test_a_copy_has_the_items_and_the_labels_that_were_asked_for(source, options, status, gold):
    vendler("withdraw", "study", keys(source)[-1])
    assert vendler("copy", "study", "next", *options)["items"] == 5
    assert counts("next") == status
    assert Gold.objects.filter(item__study__slug="next").count() == gold
    assert counts() == (5, 10, 0)


def test_a_copy_has_the_settings_guidelines_plan_and_if_wanted_the_members(source):
    update_study(source, plan="eder", certainty=0.9, replicas=4, aggregation="majority")
    change_plan(source, gate=0.8, release_dates=["2020-01-01"])
    edit_guidelines(source, "Look at the verb.")
    manager, expert = add_member(source, "manager"), add_member(source, "expert")
    vendler("copy", "study", "alone")
    vendler("copy", "study", "next", "--members")
    copy = Study.objects.get(slug="next")
    assert (copy.plan, copy.certainty, copy.replicas, copy.aggregation) == ("eder", 0.9, 4, "majority")
    assert (plan_of(copy).gate, plan_of(copy).release_dates) == (0.8, [])
    assert copy.current_guidelines().text == "Look at the verb."
    assert set(copy.members.values_list("user", "role")) == {
        (manager.user_id, "manager"),
        (expert.user_id, "expert"),
    }
    assert Study.objects.get(slug="alone").members.get().user == manager.user


def test_gold_that_no_longer_fits_is_listed_with_its_reason(pilot, source):
    changed = pilot.save("new.toml", TENSE.replace(', { value = "future" }', "") + SURE)
    copied = vendler("copy", "study", "next", "--protocol", changed, "--labels", "judgements")
    first, second, third, *_ = keys(source)
    reasons = {one["key"]: one["reason"] for one in copied["unfit_gold"]}
    assert reasons.keys() == {second, third}
    assert "no answer to the question 'sure'" in reasons[second]
    assert "'future' is no answer" in reasons[third]
    assert all(key in " ".join(copied["warnings"]) for key in reasons)
    assert copied["judgements"] == 9
    assert finals(Study.objects.get(slug="next"))[first] == PAST


def test_a_copy_that_cannot_be_made_leaves_nothing(source, monkeypatch):
    for options, cause in ((["next", "--protocol", "eder"], "have no mark"), (["study"], "already exists")):
        with pytest.raises(CommandError, match=cause):
            vendler("copy", "study", *options)
    monkeypatch.setattr(actions, "portions", lambda records: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        vendler("copy", "study", "next")
    assert Study.objects.count() == 1


def test_the_agreement_page_shows_the_rounds_that_its_reader_manages(pilot, source):
    client = signed_in(add_member(source, "manager"))
    client.post("/studies/study/copy/", {"title": "Next", "labels": "ignore"})
    jobs.run_due_jobs()
    pilot.bring(range(6), dict.fromkeys(["ann", "bob"], lambda n: "past" if n % 2 else "future"), slug="next")
    page = client.get("/studies/next/agreement/").context
    [(_, alphas)], [pair] = page["round_alphas"], page["confused"]
    assert [round(cell["alpha"], 3) for cell in alphas] == [-0.222, 1]
    assert (pair["labels"], pair["shares"]) == (("future", "past"), [0.5, 0])
    assert len(client.get("/studies/study/agreement/").context["hardest"][0][1]) == 3
    stranger = signed_in(add_member(Study.objects.get(slug="next"), "manager", "other"))
    assert [one["number"] for one in stranger.get("/studies/next/agreement/").context["rounds"]] == [2]


def test_gold_is_not_carried_to_options_that_have_swapped_their_labels(pilot, source):
    swapped = TENSE.replace('"past"', '"past", label = "Future"').replace(
        '"future" }', '"future", label = "Past" }'
    )
    copied = vendler("copy", "study", "next", "--protocol", pilot.save("new.toml", swapped))
    assert ["label that another had" in one["reason"] for one in copied["unfit_gold"]] == [True] * 3


def test_copied_inspections_alone_give_no_estimate(db):
    team = make_team(10, inspect=0.3)
    team.annotate_and_inspect(REQUIRED)
    vendler("copy", "study", "next", "--labels", "judgements", "--members")
    change_plan(copy := Study.objects.get(slug="next"), inspect=1)
    advance(copy)
    assert inspected_lots(copy) == {}
    work(copy.members.get(role="inspector"))
    assert [len(lot.outcomes) for lot in inspected_lots(copy).values()] == [10]
