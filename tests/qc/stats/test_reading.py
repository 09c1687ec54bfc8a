import pytest

from annotation.errors import InputError
from annotation.formats.sources import Source
from annotation.protocols import load_protocol
from qc.stats.reading import read_labels, read_table

PLAIN = "item,annotator,value\n"
NAMED = "item,annotator,question,value\n"
STAGED = "item,annotator,question,value,level,round,current\n"
RANKED = "item,annotator,value,measurement,rank\n"


def read(text, **options):
    return read_table(Source.of("t.csv", text), **options)


def answers(table, question="value"):
    r = table.questions[question]
    return [
        (table.items[item], table.annotators[who], r.scale.values[value])
        for item, who, value in zip(r.item, r.annotator, r.value, strict=True)
    ]


def test_ids_that_differ_in_letter_case_are_two_people():
    table = read(f"{PLAIN}1,aB3x,yes\n1,Ab3X,no\n")
    assert table.annotators == ["aB3x", "Ab3X"]
    assert "may be ids" in table.warnings[0]


@pytest.mark.parametrize(
    "text", ['[{"data":{"text":"It may [rain]."}}]', '[\n  {\n  "item": 1},\n{"item": 2}]']
)
def test_a_json_array_is_named(text):
    with pytest.raises(InputError, match="JSON array"):
        read(text)


def test_spellings_of_one_value_or_person_are_one():
    table = read("Item;Annotator;Value\n1;Zoë;Yes.\n2;zoe\u0308 ;ＹＥＳ\n3;Zoë;1,0\n4;Zoë;1\n")
    assert (table.annotators, table.questions["value"].value.tolist()) == (["Zoë"], [1, 1, 0, 0])


def test_numbers_are_ordered_as_numbers():
    assert read(PLAIN + "1,a,10\n1,b,9\n2,a,-1.5\n", level="ordinal").questions["value"].scale.values == (
        -1.5,
        9,
        10,
    )


def test_a_point_that_may_group_thousands_gets_a_warning():
    assert "read as a decimal" in read(PLAIN + "1,a,1.500\n1,b,800\n", level="interval").warnings[0]
    assert not read(PLAIN + "1,a,1.500\n1,b,0.800\n", level="interval").warnings


def test_missing_values_are_left_out_aloud_unless_the_scale_has_them():
    text = PLAIN + "1,a,x\n1,b,NA\n1,c,\n"
    table = read(text)
    assert (answers(table), len(table.warnings)) == ([("1", "a", "x")], 1)
    assert "2 of the values" in table.warnings[0]
    assert len(answers(read(text, values=["x", "NA"]))) == 2


def test_names_that_differ_only_in_spelling_stay_apart_with_a_warning():
    assert read(PLAIN + "01,a,x\n1,a,x\n").warnings == ["'01' and '1' were taken for different items."]
    assert read(PLAIN + "1,a,x\n1,b,x;\n").warnings == ["'x' and 'x;' were taken for different values."]


HISTORY = STAGED + (
    "1,a,natural_parts,1,annotation,1,false\n1,a,natural_parts,0,annotation,1,true\n"
    "1,a,dynamic,1,annotation,1,true\n1,a,natural_parts,1,rework,2,true\n1,b,natural_parts,1,inspection,1,true\n"
)


def test_only_current_blind_first_round_answers_count():
    table = read(HISTORY)
    assert answers(table, "natural_parts") == [("1", "a", 0)]
    assert "3 of the rows" in table.warnings[0]


def test_rework_replaces_a_whole_judgement():
    table = read(HISTORY, rework=True)
    assert (answers(table, "natural_parts"), answers(table, "dynamic")) == ([("1", "a", 1)], [])


def test_a_built_in_protocol_is_recognised_by_its_questions_and_values():
    scale = read(NAMED + "1,a,Situation_Duration_lbound,3\n").questions["situation_duration_lbound"].scale
    assert (scale.level, len(scale.values), scale.parents) == ("ordinal", 12, ("natural_parts",))
    table = read(NAMED + '1,a,relation,condition\n1,a,revision,"[0, 2]"\n')
    assert answers(table, "revision") == [("1", "a", {0, 2})]


def test_a_question_that_only_shares_a_built_in_name_keeps_its_own_values():
    assert read(NAMED + "1,a,relation,cause\n1,b,relation,effect\n").questions["relation"].scale.values == (
        "cause",
        "effect",
    )


def test_an_export_carries_its_own_measurement_and_order():
    scale = (
        read(RANKED + "1,a,high,ordinal,3\n1,b,low,ordinal,1\n2,a,mid,ordinal,2\n").questions["value"].scale
    )
    assert (scale.level, scale.values) == ("ordinal", ("low", "mid", "high"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PLAIN + "1,a,x\n2,a,x\n\n1,A,y\n", {}, "line 5: this repeats .* from line 2"),
        (PLAIN + "1,a,1\n1,b,high\n", {"level": "ordinal"}, "line 3: 'high' is off the scale .*--scale"),
        (PLAIN + '1,a,1\n1,b,"1,500"\n', {"level": "interval"}, "line 3: .*thousands"),
        (PLAIN + '1,a,"2,5"\n1,b,1.500\n', {"level": "interval"}, "line 3: .*thousands"),
        (PLAIN + "1,a,low\n1,b,loow\n", {"values": ["low", "high"]}, "line 3: 'loow' is off the scale"),
        (PLAIN + "1,a,low\n", {"values": ["low", "Low"]}, "each of them once"),
        (PLAIN + "1,a,low\n", {"values": ["low", "high"], "level": "interval"}, "needs numbers"),
        (NAMED + "1,a,telic,1\n1,b,telic,7\n2,a,telic,0\n", {}, "line 3: '7' is off the scale of 'telic'"),
        (NAMED + "1,a,relation,condition\n1,a,revision,some words\n", {}, "line 3: .*kept tokens"),
        (NAMED + "1,a,mood,1\n", {"protocol": load_protocol("eder")}, "line 2: .*no question 'mood'"),
        (
            RANKED + "1,a,lo,ordinal,1\n1,b,low,ordinal,1\n2,a,low,ordinal,1\n",
            {},
            "line 2: 'lo' is off the scale",
        ),
        (RANKED + "1,a,x,ordinal,1\n1,b,x,nominal,1\n", {}, "line 3: .*measurement is ordinal"),
        (STAGED + "1,a,q,1,easy,1,true\n", {}, "line 2: the level 'easy'"),
        (STAGED + "1,a,q,1,annotation,0,true\n", {}, "line 2: the round '0'"),
        (STAGED + "1,a,q,1,annotation,1,maybe\n", {}, "line 2: `current` is 'maybe'"),
        ("item,annotator,value,confidence\n1,a,x,sure\n", {}, "line 2: the confidence 'sure'"),
        (PLAIN + "1,a,x\n,b,x\n", {}, "line 3: the item is empty"),
        (PLAIN, {}, "no current answers"),
        (NAMED + "".join(f"1,a,q{n},1\n" for n in range(201)), {}, "line 202: .*200 questions"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_a_mistake_is_reported_with_its_line(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_an_item_has_one_outside_label():
    assert read_labels(Source.of("l.csv", "item,label\n1,a\n1,A\n2,\n")) == {"1": "a"}
    with pytest.raises(InputError, match="line 3: item '1' already has another label"):
        read_labels(Source.of("l.csv", "item,label\n1,a\n1,b\n"))
