import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.protocols import check_answers, load_protocol
from annotation.protocols.revision import suggest_revisions
from benchmarks.suggested_cuts import usable_revisions
from tests.shared import shared

EDER = load_protocol("eder")
SIGNALS = [
    "if",
    "whenever",
    "as long as",
    "on condition that",
    "on the condition that",
    "unless",
    "provided that",
]


def suggest(label, first, second, *, roles=True):
    """Event 1 is the sentence with [LABEL spans]. Event 2 lists its spans, found from its verb outwards."""
    tokens, outer = [], []
    for name, span, word in re.findall(r"\[(\S+) ([^]]+)]|(\S+)", first):
        outer += [[name, len(tokens), len(tokens) + len(span.split())]] if name else []
        tokens += (span or word).split()
    spans = [(name, span.split()) for name, span in re.findall(r"\[(\S+) ([^]]+)]", second)]
    verb = tokens.index(dict(spans)["V"][0])
    inner = []
    for name, words in spans:
        found = (at for at in range(len(tokens)) if tokens[at : at + len(words)] == words)
        start = min(found, key=lambda at: abs(at - verb))
        inner.append([name, start, start + len(words)])
    marks = {}
    for number, event in (("1", outer), ("2", inner)):
        marks[f"event{number}"] = [i for _, start, end in event for i in range(start, end)]
        marks[f"predicate{number}"] = [start for name, start, _ in event if name == "V"]
    suggestion = suggest_revisions(tokens, marks, {"roles1": outer, "roles2": inner} if roles else {})[label]
    return " ".join(tokens[index] for index in suggestion.kept), suggestion.automatic


@pytest.mark.parametrize("roles", [True, False])
@pytest.mark.parametrize("signal", [*SIGNALS, "even if", "only if"])
@pytest.mark.parametrize(
    "order",
    [
        "[ARG0 we] [V sail] [ARGM-ADV {signal} the fog has lifted]",
        "[ARGM-ADV {Signal} the fog has lifted] , [ARG0 we] [V sail]",
        "[ARGM-ADV {Signal} the fog has lifted] [ARG0 we] [V sail]",
        "[ARG0 we] , [ARGM-ADV {signal} the fog has lifted] , [V sail]",
    ],
)
def test_each_signal_in_each_clause_order_is_cut_automatically(order, signal, roles):
    first = order.format(signal=signal, Signal=signal.capitalize())
    assert suggest("condition", first, "[ARG1 the fog] [V lifted]", roles=roles) == ("we sail", True)


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("[V Call] [ARGM-TMP whenever you like]", "[ARGM-TMP whenever] [ARG0 you] [V like]", "Call"),
        ("[ARG0 She] [V comes] [ARGM-ADV if invited]", "[ARG1 She] [V invited]", "She comes"),
        ("[V Go] [ARGM-ADV if it clears and we agree]", "[ARG1 it] [V clears]", "Go"),
        ("[V said] [ARG1 that if it rains , we stay]", "[ARG1 it] [V rains]", "said we stay"),
    ],
)
def test_the_condition_rule_leaves_nothing_dangling(first, second, left):
    assert suggest("condition", first, second) == (left, True)


@pytest.mark.parametrize("roles", [True, False])
@pytest.mark.parametrize("word", ["until", "when", "once", "as soon as", "in case", "so long as"])
def test_another_subordinator_is_dropped_too_but_wants_confirming(word, roles):
    first = f"[V Stir] [ARG1 the custard] [ARGM-TMP {word} it thickens]"
    assert suggest("condition", first, "[ARG1 it] [V thickens]", roles=roles) == ("Stir the custard", False)


def test_a_signal_that_belongs_to_another_clause_does_not_apply():
    first = "[V Leave] [ARGM-TMP when people who ask if it hurts arrive]"
    assert suggest("condition", first, "[ARG1 people who ask if it hurts] [V arrive]") == ("Leave", False)


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("[ARG0 The cook , who sings] [V left]", "[ARG0 The cook] [R-ARG0 who] [V sings]", "The cook left"),
        (
            "[V sold] [ARG1 the bike stored there]",
            "[ARG1 the bike] [V stored] [ARGM-LOC there]",
            "sold the bike",
        ),
        ("[V ate] [ARG1 the pie Ann made]", "[ARG1 the pie] [ARG0 Ann] [V made]", "ate the pie"),
        ("[ARGM-TMP While Bo slept] [ARG0 I] [V read]", "[ARG0 Bo] [V slept]", "I read"),
        ("[V made] [ARG1 plans for moving house]", "[V moving] [ARG1 house]", "made plans"),
        ("[V saw] [ARG1 a newly painted door]", "[ARGM-TMP newly] [V painted] [ARG1 door]", "saw a door"),
        (
            "[V says] [ARG1 the man who fell is well]",
            "[ARG1 the man] [R-ARG1 who] [V fell]",
            "says the man is well",
        ),
        ("[V met] [ARG1 Bo ( who rows ) and Al]", "[ARG0 Bo] [R-ARG0 who] [V rows]", "met Bo and Al"),
        (
            "[V sat] [ARGM-LOC in a room that echoed]",
            "[ARG1 a room] [R-ARG1 that] [V echoed]",
            "sat in a room",
        ),
        (
            "[V chose] [ARG1 to resign , a step that hurt]",
            "[ARG0 a step] [R-ARG0 that] [V hurt]",
            "chose to resign",
        ),
    ],
)
def test_an_independent_event_loses_its_own_words_and_leaves_the_shared_ones(first, second, left):
    assert suggest("independent", first, second) == (left, False)


@st.composite
def any_item(draw):
    words = [
        "if",
        "as",
        "long",
        "and",
        ",",
        "-",
        "who",
        "the",
        "is",
        "to",
        "(",
        ")",
        "moved",
        "going",
        "Bo",
        "",
    ]
    tokens = draw(st.lists(st.sampled_from(words), min_size=1, max_size=10))
    index = st.integers(0, len(tokens) - 1)
    role = st.tuples(
        st.sampled_from(["V", "ARG0", "R-ARG1", "ARGM-ADV", "ARGM-DIS"]), index, st.integers(0, 11)
    )
    spans, meta = {}, {}
    for number in "12":
        predicate = draw(st.sets(index, min_size=1, max_size=2))
        spans[f"predicate{number}"] = sorted(predicate)
        spans[f"event{number}"] = sorted(predicate | set(range(len(tokens))) - draw(st.sets(index)))
        meta[f"roles{number}"] = draw(st.none() | st.text(max_size=2) | st.lists(role, max_size=3))
    return tokens, spans, meta


@settings(max_examples=300)
@given(any_item())
def test_every_suggestion_is_a_valid_revision(item):
    tokens, spans, meta = item
    suggestions = suggest_revisions(tokens, spans, meta)
    assert set(suggestions) == {"independent", "condition"}
    for label, suggestion in suggestions.items():
        answers = {"relation": label, "revision": suggestion.kept}
        assert check_answers(EDER, spans, answers, {})[0] == answers


def test_the_suggestion_is_what_annotators_typed_in_three_cases_of_five():
    cases = list(usable_revisions(shared("eder/dev.json")))
    assert len(cases) == 301
    assert sum(case.matches() for case in cases) >= 0.6 * 301
