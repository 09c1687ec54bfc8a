import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.conll import reader, writer
from annotation.formats.conll.parsing import read_sentences
from annotation.formats.records import FinalLabel, SentenceRecord
from annotation.formats.sources import Source
from annotation.protocols.roles import Role
from tests.shared import shared
from tests.support.formats import BAKER, conll, items_of, read, written

TEXT = conll(BAKER)
HOPES = 12  # The role column of that verb.


def keeping(*kept):
    return FinalLabel({"relation": "independent", "revision": list(kept)}, "annotation")


def refined(*finals, text=TEXT):
    records, _ = read(reader, text)
    for item, final in zip(items_of(records), finals, strict=False):
        item.final = final
    return written(writer, records)


def column(text, index):
    return " ".join(line.split()[index] for line in text.splitlines()[1:10])


def test_a_corpus_without_revisions_comes_back_byte_for_byte():
    text = shared("propbank-ewt/ewt-dev.gold_conll").read_text(encoding="utf-8")
    assert refined(text=text)[0].splitlines(keepends=True) == text.splitlines(keepends=True)


def test_a_revision_changes_its_own_column_only():
    text, _ = refined(keeping(0, 1, 4, 5, 6, 7))
    assert column(text, HOPES) == "(ARG0* *) * * (V*) (ARG1* * *) *"
    assert [n for n in range(15) if column(text, n) != column(TEXT, n)] == [HOPES]


def test_an_event_with_several_revisions_loses_the_union_of_their_cuts():
    text, report = refined(keeping(0, 1, 4, 5, 6, 7), keeping(0, 1, 2, 3, 4))
    assert column(text, HOPES) == "(ARG0* *) * * (V*) * * * *"
    assert report.counts["Events refined"] == 1


def test_tied_revisions_cut_what_they_agree_on_and_tied_labels_nothing():
    revisions = FinalLabel(
        {"relation": "independent"}, "annotation", {"revision": [[0, 1, 4, 5, 6, 7], [4, 5, 6, 7]]}
    )
    text, report = refined(
        revisions, FinalLabel({}, "annotation", {"relation": ["condition", "independent"]})
    )
    assert column(text, HOPES) == "(ARG0* *) * * (V*) (ARG1* * *) *"
    assert ["tied" in warning for warning in report.warnings] == [True, True]


def test_a_span_that_falls_apart_is_continued_and_an_orphaned_continuation_takes_its_place():
    assert writer.prune([Role("ARG0", 0, 5)], {2}) == [("ARG0", 0, 2), ("C-ARG0", 3, 5)]
    roles = [Role("ARG1", 0, 2), Role("V", 2, 3), Role("C-ARG1", 3, 5)]
    assert writer.prune(roles, {0, 1, 2}) == [("V", 2, 3), ("ARG1", 3, 5)]


def test_padded_columns_stay_aligned():
    lines = [
        line if line[:1] == "#" else "".join(f"{cell:>22}" for cell in line.split())
        for line in TEXT.split("\n")
    ]
    text, _ = refined(keeping(4), text="\n".join(lines))
    assert column(text, HOPES) == "* * * * (V*) * * * *"
    assert [len(line) for line in text.split("\n")] == [len(line) for line in lines]


@given(st.sets(st.integers(0, 7)))
def test_any_revision_reads_back_as_the_kept_words(kept):
    kept = sorted(kept | {4})
    [sentence] = read_sentences(Source.of("refined", refined(keeping(*kept))[0]))
    assert sentence.events[HOPES].extent == kept


@pytest.mark.parametrize(("source", "message"), [({}, "this study has none"), ({"conll": 3}, "damaged")])
def test_a_study_without_conll_columns_cannot_be_written(source, message):
    with pytest.raises(InputError, match=message):
        written(writer, [SentenceRecord("notes", 0, ["Hello"], source=source)])
