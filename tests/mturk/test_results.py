import csv
import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.sources import Source
from annotation.models import Item, Judgement
from annotation.protocols import load_protocol
from mturk import results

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
