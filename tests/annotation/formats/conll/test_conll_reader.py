import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.conll import candidates, reader
from annotation.formats.options import Reading
from annotation.formats.sources import Source
from tests.shared import shared
from tests.support.formats import BAKER, EDER, conll, items_of, read, read_items

TEXT = conll(BAKER)
CHAIN = """
We     PRP  (ARG0*)  (ARG0*)  (ARG0*)  *     *
try    VBP  (V*)     *        *        *     *
to     TO   (ARG1*   *        *        *     *
stop   VB   *        (V*)     *        *     *
being  VBG  *        (ARG1*   *        (V*)  *
seen   VBN  *        *        (V*)     *     *
late   JJ   *)       *)       *        *     (V*)
again  RB   *        *        *        *     (ARGM-TMP*)
"""


def test_a_contained_verb_makes_an_item_with_both_events():
    first, second = read_items(reader, TEXT)
    assert first.key == "nw/town/00/town_0001:0:4-3"
    assert first.spans == {
        "predicate1": [4],
        "event1": [*range(8)],
        "predicate2": [3],
        "event2": [0, 1, 2, 3],
    }
    assert first.meta == {
        "roles1": [["ARG0", 0, 4], ["V", 4, 5], ["ARG1", 5, 8]],
        "roles2": [["ARG0", 0, 2], ["R-ARG0", 2, 3], ["V", 3, 4]],
    }
    assert second.spans["predicate2"] == [6]


def test_each_filter_reports_what_it_removed():
    records, report = read(reader, conll(CHAIN))
    assert [item.key.rpartition(":")[2] for item in items_of(records)] == ["1-3", "3-5"]
    assert report.counts == {
        "Sentences": 1,
        candidates.CONTAINED: 7,
        candidates.NO_ARGUMENT: 2,
        candidates.NOT_VERBS: 2,
        candidates.TRANSITIVE: 1,
        candidates.CANDIDATES: 2,
    }


@pytest.mark.parametrize(
    ("split", "left"), [("dev", [4142, 3511, 1697, 1274]), ("train", [40599, 33957, 17845, 12399])]
)
def test_propbank_ewt_has_the_known_pairs(split, left):
    records, report = read(reader, shared(f"propbank-ewt/ewt-{split}.gold_conll").read_bytes())
    removed = [
        report.counts[n] for n in (candidates.NO_ARGUMENT, candidates.NOT_VERBS, candidates.TRANSITIVE)
    ]
    assert [report.counts[candidates.CONTAINED] - sum(removed[:n]) for n in range(4)] == left
    assert len({item.key for item in items_of(records)}) == left[-1]
    assert {r.sentences[0].genre for r in items_of(records)} == {
        "answers",
        "email",
        "newsgroup",
        "reviews",
        "weblog",
    }


@pytest.mark.parametrize(
    "text",
    [
        conll(BAKER, propbank=True),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(" ", "\t").replace("#begin\t", "#begin ").replace("#end\t", "#end "),
        "\n# A title\n" + TEXT.replace("\n\n", "\n  \n\n"),
        TEXT.replace(" -\n", "\n"),
        TEXT.replace(" 01 ", " - "),
    ],
    ids=["propbank", "windows", "tabs", "comments", "no coreference", "no framesets"],
)
def test_other_layouts_give_the_same_items(text):
    assert reader.recognises("corpus", Source.of("corpus", text).head())
    expected = [(item.key, item.tokens, item.spans, item.meta) for item in read_items(reader, TEXT)]
    assert [(item.key, item.tokens, item.spans, item.meta) for item in read_items(reader, text)] == expected


def test_sentences_without_items_keep_their_document_part_genre_and_split():
    text = conll("Hello UH", "Goodbye UH") + conll("Again RB", part=1)
    records, _ = read(reader, text, "test-run.zip/data/development/nw/town_0001.v4_gold_conll")
    assert [(r.document, r.position, r.genre, r.split) for r in records] == [
        ("nw/town/00/town_0001", 0, "nw", "dev"),
        ("nw/town/00/town_0001", 1, "nw", "dev"),
        ("nw/town/00/town_0001/part-001", 0, "nw", "dev"),
    ]


def test_the_second_column_of_the_propbank_release_numbers_sentences():
    records, _ = read(reader, conll("Hi UH", "Bye UH", document="google/ewt/email/00/a.xml", propbank=True))
    assert [(r.document, r.position, r.genre) for r in records] == [
        ("google/ewt/email/00/a.xml", position, "email") for position in (0, 1)
    ]


def test_a_skeleton_beside_its_filled_file_is_passed_over():
    skeleton = Source.of("c/a.v4_gold_skel", conll("[WORD] UH"))
    sources = [
        Source(s.name, s.size, s.opener, named=False)
        for s in (Source.of("c/a.v4_gold_conll", TEXT), skeleton)
    ]
    reading = Reading(EDER)
    assert len(items_of(reader.read(sources, reading))) == 2
    assert "a.v4_gold_skel" in reading.report.warnings[0]


def test_a_parse_beside_the_corpus_gives_dependency_labels():
    words = [line.split()[0] for line in BAKER.strip().splitlines()]
    edges = zip(
        [2, 5, 4, 2, 0, 7, 5, 7, 5],
        ["det", "nsubj", "nsubj", "acl", "root", "mark", "xcomp", "obj", "punct"],
        strict=True,
    )
    rows = [
        f"{n + 1}\t{words[n]}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n" for n, (head, label) in enumerate(edges)
    ]
    text = conll(BAKER, BAKER.replace("bread", "buns"))
    records, report = read(reader, text, text=[Source.of("a.conllu", "".join(rows))])
    assert [item.meta.get("dependency") for item in items_of(records)] == ["none", "xcomp", None, None]
    assert report.warnings[0].startswith("2 pairs have no dependency label")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[: TEXT.index("hopes")], "line 6: the file is truncated"),
        (TEXT.removesuffix("#end document\n"), "line 11: the file is truncated"),
        (TEXT.replace("#end document\n", TEXT), "line 12: the document of line 1 is truncated"),
        (conll(BAKER, propbank=True).rsplit("\n", 3)[0], "line 1: .*unbalanced.*truncated"),
        (
            TEXT.replace("(ARG1*)", "(ARG1*"),
            r"line 9: unbalanced brackets in column 14: \(ARG1 is never closed",
        ),
        (
            TEXT.replace("(R-ARG0*)", "*)"),
            "line 4: unbalanced brackets in column 12: this one closes nothing",
        ),
        (TEXT.replace("(R-ARG0*)", "B-ARG0"), "line 4: 'B-ARG0' in column 12 is no role bracket"),
        (conll("[WORD] UH\n[WORD] ."), r"line 2: this is a skeleton file, with \[WORD\]"),
        (TEXT.replace(" WP ", " "), "line 4: this row has 14 columns, but its sentence began with 15"),
        (conll(BAKER, BAKER).replace("\n\n", "\n", 1), "line 11: word number 0 is out of order"),
        ("Some plain words that go on for eight columns or more.", "line 1: this is no CoNLL-2012 row"),
        (conll("a DT\n" * 1001), "1,000 words at most"),
        (TEXT.replace("baker", "ba\0ker"), "line 3: .*NUL"),
        ("# Nothing\n", "holds no CoNLL-2012 sentence"),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_input_names_its_cause_and_line(text, message):
    with pytest.raises(InputError, match=message):
        read(reader, text)


@given(st.integers(1, len(TEXT) - len("ument\n")))
def test_a_file_cut_anywhere_is_refused(length):
    with pytest.raises(InputError):
        read(reader, TEXT[:length])


@given(st.integers(0, len(TEXT)), st.integers(0, 3), st.text("()*V- \n#²0", max_size=3))
def test_a_damaged_file_is_read_or_refused_with_a_message(at, length, damage):
    try:
        items = read_items(reader, TEXT[:at] + damage + TEXT[at + length :])
    except InputError:
        return
    assert all(item.spans["predicate2"][0] in item.spans["event1"] for item in items)


@pytest.mark.parametrize("propbank", [False, True])
@pytest.mark.parametrize("tree", ["(TOP(S*", "*"])
def test_an_unbalanced_parse_is_a_warning_and_the_roles_are_read(tree, propbank):
    text = conll(BAKER, propbank=propbank)
    records, report = read(reader, text.replace("(TOP*", tree))
    assert [item.spans for item in items_of(records)] == [item.spans for item in read_items(reader, text)]
    [warning] = report.warnings
    assert f"unbalanced brackets in column 6; their roles were read (corpus, line {2 - propbank})" in warning


def test_part_minus_one_is_a_document_without_parts():
    text = conll(BAKER, BAKER, part=-1)
    assert [item.key for item in read_items(reader, text)] == [
        item.key for item in read_items(reader, conll(BAKER, BAKER))
    ]
    assert reader.recognises("a", text.split("\n", 1)[1])
