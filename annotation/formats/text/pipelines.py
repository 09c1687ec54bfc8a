"""spaCy, which only commands and jobs load: from passages to tokens, sentences and trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.text import rules
from annotation.formats.text.installed import check_language, how_to_install, installed_parsers
from annotation.formats.ud.selecting import scheme_of, tree_source
from annotation.protocols import Protocol

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Span

DEFAULT_LANGUAGE = "en"
# Their characters are tokens, so that the result does not depend on which dictionaries are installed.
_BY_CHARACTER = ("ja", "zh", "th")
# No selector reads what these find.
_UNUSED = ["ner", "entity_ruler", "entity_linker", "textcat", "textcat_multilabel", "spancat"]


class Found(NamedTuple):
    """A sentence of a passage."""

    places: rules.Places
    # Keys for its `source`. Empty without a tree.
    tree: dict[str, Any]


@dataclass(frozen=True)
class Pipeline:
    nlp: "Language"
    trained: bool = False
    with_trees: bool = False

    def analyse(self, texts: Sequence[str]) -> list[list[Found]]:
        # The zone makes spaCy forget each batch's words, so that memory does not grow with the vocabulary.
        with self.nlp.memory_zone():
            if not self.trained:
                return [self._by_rules(text, rules.token_places(text, self._tokenize)) for text in texts]
            return [
                [self._parsed(sentence) for sentence in doc.sents]
                if doc.has_annotation("SENT_START")
                else self._by_rules(text, _places(doc[:]))
                for text, doc in zip(texts, self.nlp.pipe(texts), strict=True)
            ]

    def _tokenize(self, text: str) -> rules.Places:
        return _places(self.nlp.make_doc(text)[:])

    def _by_rules(self, text: str, places: rules.Places) -> list[Found]:
        from spacy.pipeline import Sentencizer

        stops = set(Sentencizer.default_punct_chars)
        return [Found(sentence, {}) for sentence in rules.sentences_in(text, places, stops)]

    def _parsed(self, sentence: "Span") -> Found:
        if not self.with_trees:
            return Found(_places(sentence), {})
        words = [token for token in sentence if not token.is_space]
        numbers = {token.i: number for number, token in enumerate(words, 1)}
        tree = tree_source(
            [token.text for token in words],
            [token.lemma_ for token in words],
            [token.pos_ for token in words],
            [token.tag_ for token in words],
            [str(token.morph) for token in words],
            [0 if token.head.i == token.i else numbers.get(token.head.i, 0) for token in words],
            [token.dep_ for token in words],
        )
        return Found(_places(sentence), tree)


def _places(span: "Span") -> rules.Places:
    return [(token.idx, token.idx + len(token)) for token in span if not token.is_space]


def needs_trees(protocol: Protocol) -> bool:
    return protocol.items != "sentences"


def check_parser_given(protocol: Protocol, parser: str | None) -> None:
    if needs_trees(protocol) and not parser:
        installed = ", ".join(installed_parsers())
        raise InputError(
            f"To find the {protocol.items} of {protocol.name} in plain text, Vendler needs dependency trees. "
            "Choose a parser, on the page or after --parser. "
            + (f"Installed: {installed}." if installed else f"For English, run `{how_to_install()}` first.")
        )


def load_pipeline(reading: Reading) -> Pipeline:
    language = check_language(reading.language) if reading.language else None
    check_parser_given(reading.protocol, reading.parser)
    if not reading.parser:
        return Pipeline(_blank(language or DEFAULT_LANGUAGE, reading))
    nlp = _load(reading.parser)
    if language and nlp.lang not in (language, "xx"):
        raise InputError(f"The parser {reading.parser} is for the language {nlp.lang}, not {language}.")
    relations = list(_relations(nlp))
    try:
        if not relations:
            raise InputError(
                f"The pipeline {reading.parser} has no dependency parser, which this protocol needs. "
                "Choose another, or import CoNLL-U from Stanza or UDPipe."
            )
        scheme_of(relations)
    except InputError:
        if needs_trees(reading.protocol):
            raise
        return Pipeline(nlp, trained=True)
    return Pipeline(nlp, trained=True, with_trees=True)


def _relations(nlp: "Language") -> Iterator[str]:
    for name, component in nlp.pipeline:
        if "token.dep" in nlp.get_pipe_meta(name).assigns:
            yield from getattr(component, "labels", ())


def _blank(language: str, reading: Reading) -> "Language":
    import spacy

    try:
        return spacy.blank("xx" if language in _BY_CHARACTER else language)
    except ImportError as error:
        reading.report.warn(
            "languages lack their tokenizer's package, so words end at spaces and punctuation",
            f"{language}: {error}",
        )
        return spacy.blank("xx")


def _load(parser: str) -> "Language":
    is_installed = parser in (installed := installed_parsers())
    if not is_installed and not Path(parser).exists():
        advice = f"Install it with `{how_to_install(parser)}`." if parser.isidentifier() else ""
        raise InputError(
            f"The parser {parser!r} is no installed spaCy pipeline, and no folder. {advice} ".rstrip()
            + f" Installed: {', '.join(installed) or 'none'}."
        )
    import spacy

    try:
        return spacy.load(parser if is_installed else _folder(Path(parser)), exclude=_UNUSED)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"spaCy cannot load this pipeline: {str(error).strip()[:400]}", parser) from error


def _folder(path: Path) -> Path:
    """An unpacked package keeps its pipeline one level down."""
    inner = [] if (path / "config.cfg").exists() else list(path.glob("*/config.cfg"))
    return inner[0].parent if len(inner) == 1 else path
