import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.records import ItemRecord, JudgementRecord
from annotation.protocols import Protocol, Question, Subject, parse_protocol
from qc.final_labels import final_label
from qc.loop.plan import Plan

SUBJECT = Subject([], {}, list("abcdefgh"))
LABELS = [{"value": "A"}, {"value": "B"}, {"value": "C"}]
NEAR = Plan(span_overlap=0.5)


def rules(kind, **keys):
    return Question(name="q", kind=kind, prompt="?", **keys).rules


def spans(*marked):
    return [{"label": label, "tokens": list(tokens)} for label, *tokens in marked]


def settled(*answers, plan=None):
    question = {"name": "q", "kind": "spans", "prompt": "?", "options": LABELS}
    protocol = Protocol(name="p", title="P", questions=[question])
    judgements = [JudgementRecord(str(n), {"q": answer}) for n, answer in enumerate(answers)]
    return final_label(protocol, ItemRecord("", [], {}, {}, judgements), plan=plan or Plan())


def test_spans_are_stored_in_the_order_of_the_text_each_once():
    typed = spans(("B", 3, 1), ("A", 1), ("B", 1, 3), ("A", 1, 3))
    assert rules("spans", options=LABELS).check(typed, SUBJECT) == spans(("A", 1), ("A", 1, 3), ("B", 1, 3))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (spans(("A", 8)), "outside"),
        (spans(("A", -1)), "outside"),
        (spans(("A",)), "one or more"),
        (spans(("A", True)), "one or more"),
        (spans(("Z", 1)), "none of the labels"),
        ([{"label": ["A"], "tokens": [1]}], "none of the labels"),
        ([{"label": "A"}], "keys"),
        (spans(("A", 1), ("A", 2), ("A", 3)), "at most 2"),
    ],
)
def test_a_bad_span_is_refused_with_its_cause(answer, cause):
    with pytest.raises(ValueError, match=cause):
        rules("spans", options=LABELS, most=2).check(answer, SUBJECT)


def test_each_span_is_voted_on_by_itself():
    final = settled(spans(("A", 1), ("A", 2)), spans(("A", 2), ("A", 3)), spans(("A", 1), ("B", 3)))
    assert final.answers == {"q": spans(("A", 1), ("A", 2))}


def test_a_span_with_half_the_votes_is_a_tie():
    final = settled(spans(("A", 1), ("A", 2)), spans(("A", 1)))
    assert final.ties == {"q": [spans(("A", 1)), spans(("A", 1), ("A", 2))]}


def test_near_spans_back_each_other_only_if_the_plan_says_so():
    given = spans(("A", 1, 2)), spans(("A", 1, 2, 3)), []
    assert settled(*given).answers == {"q": []}
    assert settled(*given, plan=NEAR).answers == {"q": spans(("A", 1, 2))}


def test_one_persons_nested_spans_do_not_back_each_other():
    assert settled(spans(("A", 1, 2), ("A", 1, 2, 3)), [], [], plan=NEAR).answers == {"q": []}


marked = st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 3), st.integers(0, 3)), max_size=4)


@given(marked, marked)
def test_agreeing_is_mutual_and_aligning_loses_no_span(one, other):
    kind = rules("spans", options=LABELS)
    one, other = (kind.check(spans(*answer), SUBJECT) for answer in (one, other))
    assert kind.same(one, other, NEAR) == kind.same(other, one, NEAR)
    assert list(map(len, kind.aligned([one, other], NEAR))) == [len(one), len(other)]


def test_sets_agree_when_they_share_as_much_as_the_plan_asks():
    kind = rules("multi", options=LABELS)
    agreed = [kind.same(["A", "B"], ["A", "B", "C"], Plan(set_overlap=share)) for share in (0.66, 0.67)]
    assert agreed == [True, False]
    assert kind.difference(["A", "B"], ["B", "C"], SUBJECT) == "Missing: C. Too much: A."


@pytest.mark.parametrize("cell", ['["C", "A"]', "['A', 'C']", "a; c", "A|C", "C, A,", "{A, C}"])
def test_a_set_is_read_as_people_type_it(cell):
    assert rules("multi", options=LABELS).parse_value(cell) == ["A", "C"]


def test_a_set_keeps_its_bounds():
    kind = rules("multi", options=LABELS, least=1, most=2)
    for answer, cause in [([], "at least 1 option"), (["A", "B", "C"], "at most 2 options")]:
        with pytest.raises(ValueError, match=cause):
            kind.check(answer, SUBJECT)


def test_typed_answers_have_a_limit_and_the_first_stands():
    kind = rules("text", most=5)
    for answer, cause in [
        ("  ", "Type an answer"),
        ("sixsix", "5 at most"),
        ("a\0", "NUL"),
        ("\ud83d", "NUL"),
    ]:
        with pytest.raises(ValueError, match=cause):
            kind.check(answer, SUBJECT)
    assert kind.same("one", "other", Plan())
    assert kind.combine(["one", "other", "other"]) == [("one", 1)]


def test_a_choice_has_up_to_500_options_and_then_no_keys():
    def protocol(count):
        options = ", ".join(f"{{ value = {n} }}" for n in range(count))
        head = 'name = "p"\ntitle = "P"\n[[questions]]\nname = "q"\nkind = "choice"\nprompt = "?"\n'
        return parse_protocol(f"{head}options = [{options}]".encode(), "p.toml")

    assert {option.key for option in protocol(500).questions[0].options} == {""}
    with pytest.raises(InputError, match="2 to 500 options"):
        protocol(501)
