import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.protocols import Protocol, builtin_names, load_protocol, parse_protocol
from tests.shared import ROOT

EXAMPLE = (ROOT / "frontend/static/vendler/examples/factuality.toml").read_text()


@pytest.mark.parametrize("name", builtin_names())
def test_a_builtin_survives_being_stored_as_json(name):
    protocol = load_protocol(name)
    assert (protocol.name, protocol.version) == (name, 1)
    assert Protocol.model_validate(protocol.model_dump(mode="json")) == protocol


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("confidence =", "confidense =", "line 16: questions[1].confidense: there is no such key. Did you"),
        ("{event}", "{verb}", "line 15: questions[1].prompt: {verb} names no mark"),
        ('"future"', '"Denied"', "line 25: questions[2].options[2].value: an earlier option has the same"),
        ('"future",', '"future", key = "s",', "line 25: questions[2].options[2].key: a key is a digit"),
        ("[0]", "[2]", "line 22: questions[2].show_if.happened: the values of 'happened' are [1, 0]"),
        ("{ happened", "{ why_not", "line 22: questions[2].show_if.why_not: 'why_not' is no earlier"),
        ('"why_not"', '"happened"', "line 19: questions[2].name: an earlier question uses"),
        ('label = "Event"', "", "line 8: marks[1].label: this key is required"),
        ('"binary"', "binary", "line 14: this is not valid TOML"),
        ("title", "version = 2\ntitle", "line 2: version: this must be 1"),
        ("[0]", "[" * 5000 + "]" * 5000, "nest"),
        ("title", "a." * 5000 + "title", "line 2: this key nests too deeply"),
        ("Decide", "x" * 300_000, "256 KB at most"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_reported_with_its_place(old, new, message):
    with pytest.raises(InputError) as raised:
        parse_protocol(EXAMPLE.replace(old, new).encode(), "mine.toml")
    assert message in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same():
    windows = EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig")
    assert parse_protocol(windows, "a") == parse_protocol(EXAMPLE.encode(), "a")


@given(st.integers(0, len(EXAMPLE)), st.integers(0, 12), st.text('[]{}=,."\n a1', max_size=3))
def test_a_damaged_file_loads_or_is_refused_by_name(at, cut, typed):
    try:
        outcome = parse_protocol((EXAMPLE[:at] + typed + EXAMPLE[at + cut :]).encode(), "mine.toml").questions
    except InputError as error:
        outcome = str(error).startswith("mine.toml")
    assert outcome
