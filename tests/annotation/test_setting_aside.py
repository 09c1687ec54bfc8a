"""Withdrawing many items, and setting imports and imported labels aside."""

from itertools import permutations

import pytest
from django.core.management import CommandError
from django.urls import reverse

from annotation import jobs
from annotation.actions import answers, queue, setting_aside
from annotation.context import context_of
from annotation.models import Gold, Item, Judgement
from learning.classifiers.actions import read_examples
from qc.agreement.tables import study_table
from qc.loop.reporting.accuracy import inspected_lots
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, waiting, work
from tests.support.pilots import FUTURE, PAST, TENSE, counts, finals, keys, vendler
from tests.support.studies import OPTIONAL, add_member, answer_next, signed_in


def aside(pilot, number, *options):
    return vendler("setaside", "study", "--import", pilot.study.intakes.order_by("pk")[number].pk, *options)


def state(pilot):
    standings = list(Judgement.objects.order_by("pk").values_list("standing", flat=True))
    return counts(), finals(pilot.study), standings, Gold.objects.count()


def test_keys_are_withdrawn_all_or_not_at_all(pilot):
    pilot.bring(range(4), {"ann": "past"}, "--replicas", 2)
    before, (first, second, *_) = state(pilot), keys(pilot.study)
    with pytest.raises(CommandError, match="No item has the key 'nope'"):
        vendler("withdraw", "study", first, "nope")
    assert state(pilot) == before
    assert [vendler("withdraw", "study", first, first, second)["items"] for _ in range(2)] == [2, 0]
    assert counts() == (2, 2, 2)
    assert vendler("withdraw", "study", first, second, "--undo")["items"] == 2
    assert state(pilot) == before


def test_the_gold_of_a_withdrawn_item_trains_no_model_and_is_in_no_table(pilot):
    pilot.bring(range(3), {"ann": "past"}, "--labels", "gold")
    vendler("withdraw", "study", gone := keys(pilot.study)[0])
    assert len(read_examples(pilot.study)) == 2
    assert gone not in study_table(pilot.study).items


def test_an_import_leaves_with_its_items_labels_and_gold_and_comes_back_whole(pilot):
    pilot.bring(range(3), {"ann": "past"})
    alone = counts(), finals(pilot.study)
    pilot.bring(range(1, 5), {"bob": "future", "cy": "future"})
    pilot.bring(range(1), {"x": "present"}, "--labels", "gold")
    before = state(pilot)
    for number in (1, 2, 1):
        aside(pilot, number)
    assert (counts(), finals(pilot.study)) == alone
    assert Judgement.objects.count() == 11
    assert [line["withdrawn"] for line in pilot.lines(pilot.study, "item") if "withdrawn" in line] == [
        "import"
    ] * 2
    for number in (1, 2, 2):
        aside(pilot, number, "--undo")
    assert state(pilot) == before


def test_an_item_that_a_manager_withdrew_stays_out_when_its_import_comes_back(pilot):
    pilot.bring(range(3))
    first, second, _ = keys(pilot.study)
    vendler("withdraw", "study", first)
    aside(pilot, 0)
    vendler("withdraw", "study", second)
    aside(pilot, 0, "--undo")
    assert counts() == (1, 0, 1)


def test_corrected_files_can_follow_a_wrong_import(pilot):
    pilot.bring(range(3), {"ann": "past"})
    pilot.bring(range(3), {"ann": "future"})  # Too early: these are surplus.
    aside(pilot, 0)
    assert counts() == (3, 0, 3)
    assert pilot.bring(range(3), {"ann": "future"})["judgements"] == 3
    for number in (1, 2):
        aside(pilot, number)
    assert counts() == (0, 0, 0)
    again = pilot.bring(range(2), {"ann": "future"})
    assert (again["items"], again["judgements"], counts()) == (2, 2, (2, 2, 0))
    assert list(finals(pilot.study).values()) == [FUTURE] * 2
    aside(pilot, 0, "--undo")
    assert list(finals(pilot.study).values()) == [FUTURE, FUTURE, PAST]
    assert counts() == (3, 3, 0)


def test_the_text_of_an_import_that_is_set_aside_is_not_exported(pilot):
    for name in ("right", "wrong"):
        vendler("import", "study", pilot.save(f"{name}.txt", f"It was {name}."), "--protocol", "triggers")
    aside(pilot, 1)
    vendler("export", "study", "--format", "brat", "-o", pilot.folder / "out")
    assert [path.name for path in (pilot.folder / "out").glob("*.txt")] == ["right.txt"]


def test_a_members_imported_labels_leave_and_their_own_answers_stay(pilot):
    pilot.bring(range(3), {"ann": "past"})
    pilot.bring([3])
    answer_next(add_member(pilot.study, name="ann"), FUTURE)
    before = state(pilot)
    assert vendler("setaside", "study", "--member", "ann")["members"] == ["ann"]
    assert counts() == (4, 1, 3)
    with pytest.raises(CommandError, match="are set aside"):
        pilot.bring([9], {"ann": "past"})
    vendler("setaside", "study", "--member", "ann", "--undo")
    assert state(pilot) == before


def test_a_change_of_mind_after_a_job_has_died_halfway_restores_everything(pilot, monkeypatch):
    pilot.bring(range(4), {"ann": "past", "bob": "past"})
    before, intake = state(pilot), pilot.study.intakes.get()

    def die(share):
        if share > 0.7:
            raise SystemExit

    with pytest.raises(SystemExit):
        setting_aside.set_aside(intake, progress=die)
    assert set(state(pilot)[2]) == {"excluded", "withdrawn"}
    setting_aside.start_setting_aside(intake, False)
    jobs.run_due_jobs()
    assert state(pilot) == before


def test_a_filter_withdraws_what_was_counted_and_undo_restores_only_that(pilot):
    pilot.bring(range(2), {"ann": "past"})
    pilot.bring(range(2, 6))
    vendler("withdraw", "study", keys(pilot.study)[-1])
    client, page = signed_in(add_member(pilot.study, "manager")), "/studies/study/items/withdraw/"
    assert "Withdraw 3 items" in client.get(f"{page}?show=unanswered").text
    assert client.post(f"{page}?show=unanswered", {"count": 2}).status_code == 409
    client.post(f"{page}?show=unanswered", {"count": 3})
    jobs.run_due_jobs()
    assert counts() == (2, 2, 0)
    client.post(page, {"reverse": pilot.study.jobs.get(kind="withdraw").pk})
    jobs.run_due_jobs()
    assert counts() == (5, 2, 3)


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_an_item_is_in_the_study_while_any_import_that_has_it_is(pilot, order):
    files = [range(3), range(2, 5), range(4, 6)]
    for numbers in files:
        pilot.bring(numbers)
    in_force = {0, 1, 2}
    for number in (*order, *order):
        aside(pilot, number, *["--undo"] * (number not in in_force))
        in_force ^= {number}
        items = len({item for one in in_force for item in files[one]})
        assert counts() == (items, 0, items)


def test_restoring_an_item_does_not_bring_it_back_without_its_import(pilot):
    pilot.bring(range(2))
    first, second = keys(pilot.study)
    vendler("withdraw", "study", first)
    aside(pilot, 0)
    restored = vendler("withdraw", "study", first, second, "--undo")
    assert (restored["items"], restored["set_aside"], counts()) == (0, 2, (0, 0, 0))
    aside(pilot, 0, "--undo")
    assert counts() == (2, 0, 2)


def test_a_corrected_table_leaves_no_wrong_sentence_in_the_context(pilot):
    def bring(*rows):
        table = pilot.table("document sentence topic", [("d", *row) for row in rows])
        return vendler("import", "study", table, "--protocol", pilot.save("tense.toml", TENSE))

    bring(("It began.", "sport"), ("It endd.", "sport"))
    aside(pilot, 0)
    warnings = bring(("It began.", "art"), ("It ended.", "art"))["warnings"]
    assert any("first import's other columns" in warning for warning in warnings)
    after = context_of(pilot.study.items.earliest("pk"))["after"]
    assert [sentence["tokens"][1] for sentence in after] == ["ended"]


def test_an_answer_to_a_withdrawn_item_counts_once_the_item_is_restored(pilot):
    pilot.bring(range(1))
    [key], ann = keys(pilot.study), add_member(pilot.study)
    lease = queue.claim(ann)
    vendler("withdraw", "study", key)
    assert answers.answer(ann, lease.pk, PAST).standing == "surplus"
    vendler("withdraw", "study", key, "--undo")
    assert (counts(), finals(pilot.study)) == ((1, 1, 0), {key: PAST})


def test_items_that_were_withdrawn_during_their_inspection_get_it_when_they_are_restored(db):
    team = make_team(6)
    work(team.annotator)
    out = keys(team.study)[:4]
    vendler("withdraw", "study", *out)
    team.inspect()
    assert team.study.lots.get().phase == "done"
    vendler("withdraw", "study", *out, "--undo")
    advance(team.study)
    assert waiting(team.study, "inspection") == 4
    team.inspect(OPTIONAL)
    assert [sorted(lot.outcomes) for lot in inspected_lots(team.study).values()] == [[False] * 4 + [True] * 2]


def test_what_an_export_had_set_aside_does_not_come_back_with_the_export(pilot):
    pilot.bring(range(2))
    pilot.bring(range(2, 3))
    aside(pilot, 1)
    number = pilot.load("again", pilot.export(pilot.study, "jsonl")).study.intakes.get().pk
    for options in ([], ["--undo"]):
        vendler("setaside", "again", "--import", number, *options)
    assert counts("again") == (2, 0, 2)


def bring_document(pilot, words, *options):
    table = pilot.table("document sentence", [("d", f"It {word}.") for word in words])
    vendler("import", "study", table, "--protocol", pilot.save("tense.toml", TENSE), *options)


def words_around(slug):
    context = context_of(Item.objects.filter(study__slug=slug, withdrawn="").earliest("pk"))
    return [sentence["tokens"][1] for sentence in (*context["before"], *context["after"])]


@pytest.mark.parametrize("aside_first", [True, False])
def test_a_sample_keeps_its_context_when_the_whole_import_is_set_aside(pilot, aside_first):
    bring_document(pilot, words := ["began", "lasted", "ended"])
    if aside_first:
        aside(pilot, 0)
    bring_document(pilot, words, "--sample", 1)
    aside(pilot, 0)
    vendler("copy", "study", "next")
    assert (counts()[0], len(words_around("study")), len(words_around("next"))) == (1, 2, 2)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_copy_has_no_item_or_sentence_of_an_import_that_is_set_aside(pilot, by_hand):
    bring_document(pilot, ["began", "endd"])
    if by_hand:
        vendler("withdraw", "study", keys(pilot.study)[1])
    aside(pilot, 0)
    bring_document(pilot, ["began", "ended"])
    vendler("copy", "study", "next")
    assert words_around("study") == words_around("next") == ["ended"]
    assert Item.objects.filter(study__slug="next").count() == 2


def test_the_manager_is_told_when_later_files_may_have_to_come_again(pilot):
    pilot.bring(range(2), {"ann": "past"})
    pilot.bring(range(2), {"ann": "future"})
    client = signed_in(add_member(pilot.study, "manager"))

    first, second = pilot.study.intakes.order_by("pk")
    [warning] = aside(pilot, 0)["warnings"]
    assert f"later imports ({second.pk})" in warning
    assert not aside(pilot, 0, "--undo")["warnings"] + aside(pilot, 1)["warnings"]
    aside(pilot, 1, "--undo")
    page = reverse("studies:set-aside", args=["study", first.pk])
    assert warning in client.post(page, {"aside": "1"}, follow=True).text
