import csv
import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import Report
from annotation.formats.registry import sort_by_format
from annotation.formats.sources import Source
from annotation.models import Item, Judgement
from annotation.protocols import load_protocol
from mturk import results
from tests.support.formats import workbook

TEXT = "She [said] that it [rained]."
ASSIGNMENT = {
    "HITId": "3H",
    "WorkerId": "AWORKER1",
    "AssignmentStatus": "Approved",
    "SubmitTime": "Tue Mar 05 10:01:02 PST 2019",
    "WorkTimeInSeconds": "40",
}


def table(*rows, delimiter=","):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    # The website leaves the last two cells out of every row.
    writer.writerow([*ASSIGNMENT | rows[0], "Approve", "Reject"])
    writer.writerows((ASSIGNMENT | row).values() for row in rows)
    return out.getvalue()


def read(content, **columns):
    reading = Reading(load_protocol("eder"), columns=columns)
    return list(results.read([Source.of("batch.csv", content)], reading)), reading.report.warnings


@pytest.mark.parametrize("delimiter", ",;\t")
def test_an_assignment_becomes_a_judgement_without_the_worker_id(delimiter):
    row = {"Input.text": TEXT, "Answer.relation": "condition"}
    content = table(row, row | {"WorkerId": "AWORKER2"}, row, delimiter=delimiter)
    items, _ = read(content)
    first, second, third = (item.judgements[0] for item in items)
    assert results.recognises("batch.csv", content)
    assert (first.answers, first.seconds, first.created) == (
        {"relation": "condition"},
        40,
        "2019-03-05T10:01:02-08:00",
    )
    assert first.annotator == third.annotator != second.annotator
    assert "AWORKER" not in repr(items)


def test_numbered_columns_are_paired_by_number_and_a_short_list_is_fine():
    row = {f"Input.s{n}": f"She [said] that {n} [fell]." for n in (1, 2, 10)} | {"Input.s11": ""}
    row |= {"Answer.q.1.a": "condition", "Answer.q.10.a": "independent", "Answer.q.2.a": "optional argument"}
    items, _ = read(table(row), text="Input.s{n}", relation="q.{n}.a")
    assert [(item.tokens[3], item.judgements[0].answers["relation"]) for item in items] == [
        ("1", "condition"),
        ("2", "optional argument"),
        ("10", "independent"),
    ]


@pytest.mark.parametrize(
    "answer",
    [
        {"Answer.taskAnswers": json.dumps([{"relation": {"condition": False, "required argument": True}}])},
        {"Answer.taskAnswers": json.dumps([{"relation": "required argument"}])},
        {"Answer.relation.condition": "false", "Answer.relation.required argument": "true"},
    ],
)
def test_answers_of_mturks_own_form_elements_are_read(answer):
    [item], warnings = read(table({"Input.text": TEXT} | answer))
    assert (item.judgements[0].answers, warnings) == ({"relation": "required argument"}, [])


def test_rejected_work_and_unread_columns_are_reported():
    row = {"Input.text": TEXT, "Answer.relation": "condition", "Answer.comment": "fun"}
    items, warnings = read(table(row, row | {"AssignmentStatus": "Rejected"}))
    assert len(items) == 1
    assert warnings == [
        "1 case: rejected assignments were left out (batch.csv, line 3)",
        "1 case: answer columns were not read: answer.comment",
    ]


def test_a_time_that_a_spreadsheet_rewrote_is_left_out_with_a_warning():
    row = {"Input.text": TEXT, "Answer.relation": "condition", "WorkTimeInSeconds": "1.000"}
    [item], [warning] = read(table(row))
    assert (item.judgements[0].seconds, "WorkTimeInSeconds" in warning) == (None, True)


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        ({"Input.s": TEXT, "Answer.relation": "condition"}, {}, "--column text=Input.NAME"),
        ({"Input.text": TEXT, "Answer.q": "condition"}, {}, "answer.q. Name the right one"),
        ({"Input.text": TEXT, "Answer.q": "condition"}, {"relation": "Answer.x"}, "no column 'Answer.x'"),
        ({"Input.text": TEXT, "Answer.q": "condition"}, {"label": "Answer.q"}, "'label' is no field"),
        ({"Input.text": TEXT, "Answer.relation": "condition|independent"}, {}, "line 2: relation"),
        ({"Input.text": TEXT, "Answer.taskAnswers": "[1"}, {}, "line 2: Answer.taskAnswers"),
    ],
)
def test_a_mistake_is_named(row, columns, message):
    with pytest.raises(InputError, match=message):
        read(table(row), **columns)


JSON = st.recursive(
    st.none() | st.booleans() | st.sampled_from(["condition", "", "x"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["relation", "condition", ""]), inner)
    ),
)


@given(JSON)
def test_any_json_cell_gives_the_answer_or_a_message(value):
    try:
        [item], _ = read(table({"Input.text": TEXT, "Answer.taskAnswers": json.dumps([value])}))
    except InputError:
        return
    assert item.judgements[0].answers == {"relation": "condition"}


def test_the_import_tells_a_results_file_from_a_table_and_adds_nothing_twice(db, tmp_path):
    row = {"Input.sentence1": TEXT, "Answer.q1": "condition"}
    (path := tmp_path / "Batch_1_batch_results.csv").write_text(table(row, row | {"WorkerId": "AWORKER2"}))
    for _ in range(2):
        call_command("import", "old", path, "--protocol=eder", "--column=relation=q{n}", stdout=io.StringIO())
    assert (Item.objects.count(), Judgement.objects.count()) == (1, 2)


@pytest.mark.parametrize(("suffix", "columns"), [("", {}), ("_1", {}), ("", {"relation": "relation"})])
@pytest.mark.parametrize("order", [1, -1])
def test_what_the_requester_uploaded_is_never_a_workers_answer(suffix, columns, order):
    row = {f"Input.text{suffix}": TEXT, f"Input.relation{suffix}": "condition", "Answer.relation": "{}"}
    row = dict(list(row.items())[::order])
    items, warnings = read(table(row, row | {"WorkerId": "A2", "Answer.relation": "independent"}), **columns)
    assert [[j.answers for j in item.judgements] for item in items] == [[], [{"relation": "independent"}]]
    assert f"not read as answers: input.relation{suffix}" in warnings[1]


def test_an_uploaded_column_cannot_be_named_as_the_answer():
    with pytest.raises(InputError, match=r"Input\.label is what the requester uploaded"):
        read(table({"Input.text": TEXT, "Input.label": "condition"}), relation="Input.label")


def test_what_a_worker_typed_never_replaces_the_item():
    row = {"Input.text": TEXT, "Answer.text": "I [liked] [it]", "Input.explanation": "Ours"}
    [item], _ = read(table(row | {"Answer.relation": "condition"}))
    assert (item.tokens[1], item.judgements[0].notes) == ("said", {})


def answers_to(protocol, *rows, **columns):
    reading = Reading(load_protocol(protocol), columns=columns)
    items = results.read([Source.of("batch.csv", table(*rows))], reading)
    return [item.judgements[0].answers for item in items]


@pytest.mark.parametrize(
    ("box", "columns"),
    [
        (lambda on: {"Answer.distributive.on": str(on).lower()}, {}),
        (lambda on: {"Answer.distributive_1.on": str(on).upper()}, {}),
        (lambda on: {"Answer.each.on": int(on)}, {"distributive": "Answer.each.on"}),
        (lambda on: {"Answer.taskAnswers": json.dumps([{"distributive": {"on": on}}])}, {}),
    ],
)
def test_a_checkbox_is_yes_or_no(box, columns):
    rows = ({"Input.text": "[argument: Cats] [purr]."} | box(on) for on in (True, False))
    assert answers_to("event-entity", *rows, **columns) == [{"distributive": 1}, {"distributive": 0}]


def test_an_empty_box_is_no_answer_to_a_question_that_was_not_asked():
    boxes = {"natural_parts": "false", "telic": "true", "dynamic": "false", "part_similarity": "false"}
    row = {f"Answer.{name}.on": cell for name, cell in boxes.items()}
    assert answers_to("subevent", {"Input.text": "It [fell].", "Answer.situation_duration": "2"} | row) == [
        {"natural_parts": 0, "telic": 1, "dynamic": 0, "situation_duration": [2, 2]}
    ]


def test_results_that_excel_saved_are_still_results():
    rows = list(csv.reader(io.StringIO(table({"Input.text": TEXT, "Answer.relation": "condition"}))))
    assert list(sort_by_format([Source.of("b.xlsx", workbook(Batch=rows))], None, Report())) == ["mturk"]
