"""From running text to sentences, with no database."""

import io
import sys
from itertools import accumulate

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, SentenceRecord
from annotation.formats.sources import Source
from annotation.formats.text import pipelines, reader
from annotation.formats.text.passages import LONGEST, passages_of, without_spaces
from annotation.protocols import load_protocol
from tests.support.texts import PARSER, SENTENCES, needs_parser

TEXT = 'Storm warning\n \nDr. Lee left\nthe  port. "Why?" she asked.\tNobody knew.\n\n\n'


def read(text, protocol=SENTENCES, **options):
    reading = Reading(protocol, **options)
    return list(reader.read([Source.of("a.txt", text)], reading)), reading.report


def sentences(text, **options):
    return [record for record in read(text, **options)[0] if isinstance(record, SentenceRecord)]


def spelled(text, **options):
    return [" ".join(sentence.tokens) for sentence in sentences(text, **options)]


def assert_placed(found, text):
    stretches = [sentence.source["original"] for sentence in found]
    assert "".join(stretches) == text
    assert [s.source["start"] for s in found] == [0, *accumulate(map(len, stretches))][:-1]
    assert [s.position for s in found] == list(range(1, len(found) + 1))
    for sentence in found:
        assert [text[a:b] for a, b in sentence.source["offsets"]] == sentence.tokens
        assert all(token and without_spaces(token) == token for token in sentence.tokens)


@pytest.mark.parametrize("options", [{}, pytest.param({"parser": PARSER}, marks=needs_parser)])
def test_a_blank_line_ends_a_sentence_a_line_break_does_not_and_windows_changes_nothing(options):
    windows = TEXT.replace("\n", "\r\n")
    clean, saved = sentences(TEXT, **options), sentences("\ufeff" + windows, **options)
    expected = ["Storm warning", "Dr. Lee left the port .", '" Why ? " she asked .', "Nobody knew ."]
    assert [" ".join(sentence.tokens) for sentence in clean] == expected
    assert [(s.tokens, s.glued) for s in saved] == [(s.tokens, s.glued) for s in clean]
    assert_placed(clean, TEXT)
    assert_placed(saved, windows)


PIECES = [*'aZ.?"“ \n\r\t\xa0\u200b\u2029。語\u0301😀', "\r\n", "\n\n", "word " * 300, "x" * 1500]


@pytest.fixture(scope="module")
def english():
    return pipelines.load_pipeline(Reading(SENTENCES))


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join).filter(without_spaces))
@example("\n \n" + "x" * LONGEST + "\n\ny")
def test_any_text_is_whole_in_its_sentences(english, text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("annotation.formats.text.sentences.load_pipeline", lambda reading: english)
        found = sentences(text)
    assert_placed(found, text)
    assert "".join(token for sentence in found for token in sentence.tokens) == without_spaces(text)
    assert max(len(sentence.tokens) for sentence in found) <= LONGEST


def test_a_long_paragraph_is_cut_between_sentences_or_else_with_a_warning():
    text = "We met Mr. Stone near the\nharbour. " * 200
    for saved in (text, text.replace("\n", "\r\n")):
        passages = list(passages_of(io.StringIO(saved, newline="")))
        assert [passage.plain.count("We") for passage in passages] == [71, 71, 58]
        assert all(passage.plain.endswith("harbour.") and not passage.broken for passage in passages)
    records, report = read("and on " * 1000)
    assert [len(r.tokens) for r in records if isinstance(r, ItemRecord)] == [800, 800, 400]
    assert report.warnings == ["2 long stretches have no sentence end, and were cut (first: a.txt)"]


def test_chinese_and_japanese_get_tokens_that_can_be_marked():
    chinese = "他买了iPhone 15。“为什\n么？”"
    assert spelled(chinese, language="zh-Hans") == ["他 买 了 iPhone 15 。", "“ 为 什 么 ？ ”"]
    assert sentences(chinese, language="zh")[1].glued == [0, 1, 2, 3, 4]
    assert spelled("「行く。」と言った。雨だ！", language="ja") == [
        "「 行 く 。 」 と 言 っ た 。",
        "雨 だ ！",
    ]


def test_a_language_whose_tokenizer_is_not_installed_is_split_at_spaces(monkeypatch):
    monkeypatch.setitem(sys.modules, "natto", None)
    records, report = read("비가 왔다. 우리는 떠났다.", language="ko")
    assert [r.tokens for r in records[1::2]] == [["비가", "왔다", "."], ["우리는", "떠났다", "."]]
    assert "mecab" in report.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "'klingon' is no language code .* de, "),
        ({"parser": "fr_core_news_xs"}, "python -m spacy download fr_core_news_xs"),
        ({"parser": "no/such/folder"}, "and no folder. Installed"),
        ({"parser": "/"}, "spaCy cannot load"),
        ({"protocol": load_protocol("eder"), "language": "en"}, "needs dependency trees. Choose a parser"),
    ],
)
def test_what_is_lacking_is_named(options, message):
    with pytest.raises(InputError, match=message):
        read(TEXT, **options)


def test_a_folders_pipeline_serves_what_its_relations_allow(tmp_path):
    import spacy

    nlp, subevent = spacy.blank("de"), load_protocol("subevent")
    nlp.to_disk(tmp_path / "blank")
    assert spelled("Er kam. Sie ging.", parser=str(tmp_path / "blank")) == ["Er kam .", "Sie ging ."]
    with pytest.raises(InputError, match="has no dependency parser"):
        read(TEXT, subevent, parser=str(tmp_path / "blank"))
    with pytest.raises(InputError, match="is for the language de, not fr"):
        read(TEXT, parser=str(tmp_path / "blank"), language="fr")
    parser = nlp.add_pipe("parser")
    for relation in ("sb", "oa", "nk"):
        parser.add_label(relation)
    nlp.initialize()
    nlp.to_disk(tmp_path / "tiger")
    with pytest.raises(InputError, match="Stanza or UDPipe"):
        read(TEXT, subevent, parser=str(tmp_path / "tiger"))
    assert_placed(sentences(TEXT, parser=str(tmp_path / "tiger")), TEXT)
