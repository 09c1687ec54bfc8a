"""Span precision, recall and F1 by the convention of the CoNLL-2005 shared task.

An argument is right if its label and all its words are. C- pieces belong to their argument; V is not scored.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from annotation.formats.conll.parsing import Sentence, read_sentences
from annotation.formats.events import Event
from annotation.formats.sources import Source
from learning.estimators.refining import pairs_of

Argument = tuple[str, frozenset[int]]


def arguments(event: Event | None) -> set[Argument]:
    found: list[tuple[str, set[int]]] = []
    for role in event.arguments if event else ():
        label = role.label.removeprefix("C-")
        begun = [words for name, words in found if name == label] if label != role.label else []
        if begun:
            begun[-1].update(role.indices)
        else:
            found.append((label, set(role.indices)))
    return {(label, frozenset(words)) for label, words in found}


def score_spans(given: Source, refined: Source, reference: Source) -> dict[str, Any]:
    """Scores before and after refining, for all events and for those that the reference refines."""
    counts: dict[str, dict[str, Counter[str]]] = {
        scope: {"before": Counter(), "after": Counter()} for scope in ("all", "refined")
    }
    events: Counter[str] = Counter()
    for (before, truth), after in zip(aligned(given, reference), read_sentences(refined), strict=True):
        wanted, cut = _by_verb(truth), _refined_verbs(before, truth)
        outputs = {"before": _by_verb(before), "after": _by_verb(after)}
        for verb in wanted.keys() | outputs["before"].keys():
            expected = arguments(wanted.get(verb))
            for scope in ("all", "refined") if verb in cut else ("all",):
                events[scope] += 1
                for stage, output in outputs.items():
                    found = arguments(output.get(verb))
                    counts[scope][stage].update(
                        right=len(found & expected), found=len(found), wanted=len(expected)
                    )
    return {
        scope: {"events": events[scope], **_scores(stages["after"]), "before": _scores(stages["before"])}
        for scope, stages in counts.items()
    }


def aligned(given: Source, reference: Source) -> Iterator[tuple[Sentence, Sentence]]:
    for ours, theirs in zip_longest(read_sentences(given), read_sentences(reference)):
        if ours is None or theirs is None:
            reference.fail(f"it has {'fewer' if ours else 'more'} sentences than {given.name}.")
        if ours.words != theirs.words:
            theirs.block.fail(
                f"this sentence differs from the one at line {ours.block.line} of {given.name}."
            )
        yield ours, theirs


def _by_verb(sentence: Sentence) -> dict[int, Event]:
    return {event.verb: event for event in sentence.events.values()}


def _refined_verbs(given: Sentence, reference: Sentence) -> set[int]:
    """Events that contain another in the input but not in the reference. The model has no say in this."""
    wanted = _by_verb(reference)
    return {
        first.verb
        for first, second in pairs_of(given, Counter())
        if first.verb in wanted and second.verb not in wanted[first.verb].extent
    }


def _scores(counts: Counter[str]) -> dict[str, float | None]:
    right, found, wanted = counts["right"], counts["found"], counts["wanted"]
    return {
        "precision": right / found if found else None,
        "recall": right / wanted if wanted else None,
        "f1": 2 * right / (found + wanted) if found + wanted else None,
    }
