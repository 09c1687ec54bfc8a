import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats import jsonl, jsonl_schema
from annotation.formats.conll import reader as conll_reader
from annotation.formats.records import (
    FinalLabel,
    FlagRecord,
    GoldRecord,
    ItemRecord,
    JudgementRecord,
    SentenceRecord,
)
from annotation.formats.sources import Source
from annotation.protocols import builtin_names, load_protocol, parse_protocol
from tests.support.formats import BAKER, conll, items_of, read, written

LENGTH = parse_protocol(
    b"""
    name = "length"
    title = "Length"
    [[questions]]
    name = "lasts"
    kind = "range"
    prompt = "?"
    confidence = true
    options = [{value = 0}, {value = 1}]
    """,
    "length.toml",
)


def corpus():
    records, _ = read(conll_reader, conll(BAKER, "Hello UH"), "dev.conll")
    answers = {"relation": "independent", "revision": [0, 1, 4]}
    item = records[1]
    item.judgements = [
        JudgementRecord(
            "ann", answers, {}, {"suggestion_changed": True}, "rework", 2, "excluded", "expert", 1.5
        ),
        JudgementRecord("bo", {"relation": "condition"}, created="2026-01-02T03:04:05+00:00", guidelines=2),
    ]
    item.gold = GoldRecord(answers, "It describes the baker.")
    item.flags = [FlagRecord("bo", "Odd\u2028line\n😀", True)]
    item.final = FinalLabel({}, "annotation", {"relation": ["condition", "independent"]})
    return records


TEXT = written(jsonl, corpus())[0]


def test_everything_reads_back_as_it_was_written():
    assert read(jsonl, TEXT)[0] == corpus()
    assert read(jsonl, "\ufeff" + TEXT.replace("\n", "\r\n\r\n"))[0] == corpus()


@pytest.mark.parametrize("name", builtin_names())
def test_the_header_gives_back_the_protocol_and_the_study(name):
    source = Source.of("export", written(jsonl, [], load_protocol(name), title="Pilot")[0])
    assert jsonl.recognises(source.name, source.head())
    assert jsonl.protocol_of(source).model_dump() == load_protocol(name).model_dump()
    assert jsonl.study_of(source) == {"title": "Pilot"}


def test_pseudonyms_stay_pseudonyms():
    records, _ = read(jsonl, written(jsonl, corpus(), pseudonyms=True)[0])
    assert [judgement.pseudonymous for judgement in items_of(records)[0].judgements] == [True, True]


@given(st.lists(st.text('a "\\\r\n\x85\u2028é😀'), min_size=1), st.integers(0, 1))
def test_two_sentence_items_with_any_words_crossed_bounds_and_no_confidence_read_back(tokens, lower):
    first, second = SentenceRecord("d", 0, tokens), SentenceRecord("d", 1, ["\\u0000"], glued=[0])
    item = ItemRecord("k", [first, second], {}, judgements=[JudgementRecord("a", {"lasts": [lower, 0]})])
    assert read(jsonl, written(jsonl, [first, item, second], LENGTH)[0], protocol=LENGTH)[0] == [
        first,
        item,
        second,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"predicate2":[3]', '"predicate2":[]', "line 3: the span 'predicate2' is empty"),
        (
            '"predicate2":[3]',
            '"predicate2":[9]',
            "line 3: the span 'predicate2' lies outside the item's tokens",
        ),
        ('"predicate2":[3]', '"predicate2":[8]', "line 3: the span 'predicate2' lies outside 'event2'"),
        ('"predicate2":[3]', '"predicate2":["3"]', r"line 3: spans.*: Expected `int`, got `str`"),
        ('"predicate2":[3],', "", "line 3: the span 'predicate2' is missing"),
        ('"rework"', '"guess"', r"line 3: judgements\[0\]\.level: .*guess"),
        ('"excluded"', '"gone"', r"line 3: judgements\[0\]\.standing"),
        ('{"relation":"condition"}', '{"relation":"cause"}', "line 3: 'cause' is no answer to 'relation'"),
        ('{"relation":"condition"}', '{"tone":1}', "line 3: the protocol has no question 'tone'"),
        ('"confidence":{}', '"confidence":{"relation":6}', "line 3: the confidence in 'relation'"),
        ("[0,1,4]", "[0,1]", "line 3: 'revision' adds a word or strikes the predicate"),
        ("2026-01-02", "yesterday", r"line 3: judgements\[1\]: `created` is no ISO 8601"),
        ('"seconds":1.5', '"seconds":NaN', "line 3: this is not valid JSON"),
        ('"seconds":1.5', '"secs":1.5', r"line 3: judgements\[0\]: .*unknown field `secs`"),
        ("Odd", "\\u0000", "line 3: .*NUL"),
        ('"position":0,"tokens"', '"position":5,"tokens"', "line 3: the item must follow its sentence"),
        ('"version":1,"protocol"', '"version":2,"protocol"', "line 1: this Vendler reads version 1"),
        ('"name":"eder"', '"name":"other"', "for the protocol other, not eder"),
        ('"items":2', '"items":3', "line 6: the end line counts"),
        ('"items":2}', '"items":2}\n{}', "line 7: there is more after the end line"),
        ('{"type":"end"', '[]\n{"type":"end"', "line 6: Expected `object`, got `array`"),
        ('"type":"end"', '"type":"stop"', "line 6: type: .*stop"),
        ('"confidence":false', '"confidence":"often"', r"line 1: protocol\.questions\.0\.confidence"),
        ('"notes":{}', '"notes":{"a":' + "[" * 300 + "]" * 300 + "}", "line 3: .*deeper than 200 levels"),
    ],
)
def test_a_bad_line_is_named(old, new, message):
    assert old in TEXT
    with pytest.raises(InputError, match=message):
        read(jsonl, TEXT.replace(old, new, 1))


def test_deep_nesting_behind_another_fault_is_refused():
    line = f'{{"a":{"9" * 5000},"b":{"[" * 50_000}{"]" * 50_000}}}'
    with pytest.raises(InputError, match=r"line 6: .*deeper"):
        read(jsonl, TEXT.replace('{"type":"end"', line + '\n{"type":"end"'))


def test_a_file_cut_anywhere_is_called_truncated():
    content = TEXT.encode()
    ends = [at + 1 for at, byte in enumerate(content[:-1]) if byte == ord("\n")]
    for length in [*ends, content.index("😀".encode()) + 1, *range(1, len(content) - 1, 53)]:
        with pytest.raises(InputError, match="truncated"):
            read(jsonl, content[:length])


@pytest.mark.parametrize(
    ("part", "record"),
    [
        (jsonl_schema.Sentence, SentenceRecord),
        (jsonl_schema.Judgement, JudgementRecord),
        (jsonl_schema.Gold, GoldRecord),
        (jsonl_schema.Final, FinalLabel),
    ],
)
def test_fields_stand_in_the_order_in_which_they_are_passed_to_records(part, record):
    assert part.__struct_fields__ == record.__slots__[: len(part.__struct_fields__)]


def test_the_lines_have_a_type():
    kinds = [json.loads(line)["type"] for line in TEXT.split("\n")[:-1]]
    assert kinds == ["header", "sentence", "item", "item", "sentence", "end"]
