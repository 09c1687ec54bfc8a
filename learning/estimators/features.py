"""What the linear models see of an item: named features, each with a weight of its own.

A stored model finds its weights by these names. Add names freely, but never change what one means.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from annotation.formats.records import ItemRecord
from annotation.protocols import Protocol
from annotation.protocols.revision import suggest_revisions
from annotation.protocols.roles import Role, roles_in, stretches
from learning.estimators.settings import is_eder

Features = dict[str, float]

# Single words are many and mostly noise, so they count for less than structure.
WORD_WEIGHT = 0.5
# For a pair with both marks on one verb, which is rare but decisive: regularisation must not flatten it.
SURE_WEIGHT = 4.0
MOST_WORDS = 300

_CLASSES = {
    word: name
    for name, words in {
        "be": "be is are was were am been being 's 're 'm",
        "have": "have has had having 've",
        "modal": "will would can could may might must shall should 'll 'd ca wo do does did",
        "relative": "who whom whose which",
        "wh": "what how why where whether whatever",
        "condition": "if unless whenever provided once until",
        "time": "when while after before since",
        "cause": "because so",
        "contrast": "although though despite whereas",
        "conjunction": "and or but nor",
        "preposition": "of in on at by for from with without about into through like than",
        "determiner": "the a an this these those its their his her our my your some any",
        "pronoun": "i you he she it we they there me him them us",
        "pause": ", ; : - -- ( -lrb- uh um",
        "quote": "`` '' \"",
        "to": "to",
        "that": "that",
        "as": "as",
    }.items()
    for word in words.split()
}
_VERBS = {
    word: name
    for name, words in {
        "be": "be is are was were am been being 's 're 'm",
        "say": "say says said saying tell tells told ask asked asks state stated add added report reported "
        "announce announced note noted explain explained claim claimed indicate indicated point pointed "
        "stress stressed emphasize emphasized express expressed write wrote argue argued suggest suggested",
        "think": "think thinks thought believe believes believed know knows knew feel feels felt guess mean "
        "means meant hope hopes hoped realize realized understand remember wonder find found show shows "
        "showed see saw hear heard",
        "want": "want wants wanted need needs needed try tries tried trying like plan plans planned decide "
        "decided expect expects expected agree agreed refuse refused seem seems seemed appear appears",
        "phase": "begin begins began start starts started continue continues continued keep keeps kept stop "
        "stopped",
        "cause": "make makes made let lets help helps helped allow allows allowed cause caused force forced",
        "have": "have has had having 've get gets got",
    }.items()
    for word in words.split()
}


def features(protocol: Protocol, items: Sequence[ItemRecord]) -> list[Features]:
    if is_eder(protocol):
        return [pair_features(item) for item in items]
    return [mark_features(protocol, item) for item in items]


def event_roles(item: ItemRecord, number: int) -> list[Role]:
    given = roles_in(item.meta, f"roles{number}", len(item.tokens))
    return given or stretches(item.spans[f"event{number}"], item.spans[f"predicate{number}"])


def holding_role(item: ItemRecord) -> Role | None:
    """The argument of Event 1 in which Event 2's verb lies."""
    verb = item.spans["predicate2"][0]
    return next((role for role in event_roles(item, 1) if verb in role.indices and role.label != "V"), None)


def pair_features(item: ItemRecord) -> Features:
    words = [token.lower() for token in item.tokens]
    first, second = item.spans["predicate1"][0], item.spans["predicate2"][0]
    holder = holding_role(item) or Role("none", second, second + 1)
    found = dict.fromkeys(_structure(item, words, holder), 1.0)
    inside = [index for index in item.spans["event2"] if index in holder.indices] or [second]
    lexical = [
        f"verb1={_stem(words[first])}",
        f"verb2={_stem(words[second])}",
        f"verb1+role={_stem(words[first])}|{holder.label}",
        f"opener={words[holder.start]}",
        f"before2={_at(words, second - 1)}",
        f"before-event2={_at(words, inside[0] - 1)}",
        f"first-of-event2={words[inside[0]]}",
        f"after1={_at(words, first + 1)}",
    ]
    found |= dict.fromkeys(lexical, 1.0)
    lead = words[holder.start : second]
    found |= {f"lead={_CLASSES[word]}": WORD_WEIGHT for word in lead if word in _CLASSES}
    kept = suggest_revisions(item.tokens, item.spans, item.meta)["independent"].kept
    cut = set(item.spans["event1"]).difference(kept)
    start = min(cut, default=second)
    found[f"clause-opener={_word_class(words, start)}|{start <= holder.start}"] = 1.0
    found["clause-share"] = len(cut) / max(len(cut), len(holder.indices))
    found["overlap"] = len(inside) / len(holder.indices)
    attachment = _attachment(item, words, holder, start)
    for context in ("", holder.label, _VERBS.get(words[first], "other")):
        found[f"attachment={attachment}|{context}"] = 1.0
    if first == second:
        found["same-verb"] = SURE_WEIGHT
    return found


def _attachment(item: ItemRecord, words: Sequence[str], holder: Role, start: int) -> str:
    """How the clause of Event 2, which begins at `start`, hangs in the argument that holds it."""
    verb = item.spans["predicate2"][0]
    classes = [_word_class(words, index) for index in range(holder.start, verb)]
    link = classes[max(start - holder.start, 0) :]
    if any(role.label.startswith("R-") for role in event_roles(item, 2)):
        return "relative-apart" if link[:1] == ["pause"] else "relative"
    if start <= holder.start:
        return "whole"
    opener = next((name for name in link if name != "pause"), "")
    if opener in ("to", "conjunction", "preposition", "that", "wh"):
        return opener
    if opener in ("condition", "time", "cause", "contrast", "as"):
        return "adverbial"
    return "participle" if words[verb].endswith(("ing", "ed")) and not opener else "other"


def _structure(item: ItemRecord, words: Sequence[str], holder: Role) -> Iterator[str]:
    first, second = item.spans["predicate1"][0], item.spans["predicate2"][0]
    outer, inner = event_roles(item, 1), event_roles(item, 2)
    role = holder.label.removeprefix("C-")
    kind = "modifier" if role.startswith("ARGM") else "core"
    side = "after" if second > first else "before"
    inside = [index for index in item.spans["event2"] if index in holder.indices] or [second]
    lead = _bucket(inside[0] - holder.start, (0, 1, 3, 7))
    verb1, form2 = _VERBS.get(words[first], "other"), _form(words, second)
    opener = _word_class(words, holder.start)
    is_relative = any(r.label.startswith("R-") for r in inner)
    core = [r for r in inner if r.label[:4] in ("ARG0", "ARG1", "ARG2") and r.end <= second]
    subject = "none" if not core else "own" if core[0].start >= holder.start else "shared"
    yield from (f"role={role}", f"role+side={role}|{side}", f"kind={kind}")
    yield from (f"opener-class={opener}|{kind}", f"lead-length={lead}|{kind}")
    yield f"tail={_bucket(holder.end - 1 - inside[-1], (0, 3, 9))}|{kind}"
    yield f"depth={_bucket(second - holder.start, (0, 1, 3, 6, 12))}"
    yield f"distance={_bucket(abs(second - first), (0, 1, 2, 4, 8, 16))}"
    yield f"holder-length={_bucket(len(holder.indices), (4, 8, 16, 32))}"
    yield from (f"verb1-class={verb1}|{kind}", f"verb1-class+opener={verb1}|{opener}")
    yield from (f"form1={_form(words, first)}", f"form2={form2}", f"form2+kind={form2}|{kind}")
    yield from (f"relative={is_relative}", f"subject={subject}|{kind}", f"subject+form2={subject}|{form2}")
    yield f"before-event2-class={_word_class(words, inside[0] - 1) if inside[0] > holder.start else 'edge'}"
    yield f"after2-class={_word_class(words, second + 1)}"
    yield f"arguments1={_bucket(len(outer), (2, 3, 4))}"
    yield from (f"role2={r.label}" for r in inner if r.label != "V")
    if dependency := item.meta.get("dependency"):
        yield from (f"dependency={dependency}", f"dependency+kind={dependency}|{kind}")


def mark_features(protocol: Protocol, item: ItemRecord) -> Features:
    """For any protocol: the words of the text, and each mark's words, neighbours and parse."""
    words = [token.lower() for token in item.tokens]
    bag = dict.fromkeys(words[:MOST_WORDS])
    # Beside a mark, the rest of the sentence is background; without one, it is all there is.
    weight = (1 if protocol.marks else 3) / max(len(bag), 1) ** 0.5
    found = {f"word={word}": weight for word in bag}
    parse = {name: _column(item, name) for name in ("lemma", "upos", "xpos", "feats", "deprel")}
    marks = [(mark.name, item.spans[mark.name]) for mark in protocol.marks if item.spans.get(mark.name)]
    for name, span in marks:
        for index in span[:8]:
            found[f"{name}={_stem(words[index])}"] = found[f"{name}.ending={words[index][-2:]}"] = 1.0
            found |= {f"{name}.{key}={values[index]}": 1.0 for key, values in parse.items() if values}
        for offset, index in ((-2, span[0] - 2), (-1, span[0] - 1), (1, span[-1] + 1), (2, span[-1] + 2)):
            found[f"{name}{offset:+}={_at(words, index)}"] = WORD_WEIGHT
    if len(marks) > 1:
        one, other = marks[0][1][0], marks[1][1][0]
        boundary = len(item.sentences[0].tokens)
        found[f"distance={_bucket(abs(one - other), (1, 2, 4, 8, 16))}|{one < other}"] = 1.0
        found[f"same-sentence={(one < boundary) == (other < boundary)}"] = 1.0
        found[f"same-word={_stem(words[one]) == _stem(words[other])}"] = 1.0
    return found


def _column(item: ItemRecord, name: str) -> list[object]:
    """A CoNLL-U column, where every sentence of the item has it."""
    columns = [sentence.source.get(name) for sentence in item.sentences]
    values = [value for column in columns if isinstance(column, list) for value in column]
    return values if len(values) == len(item.tokens) else []


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _word_class(words: Sequence[str], index: int) -> str:
    word = _at(words, index)
    return _CLASSES.get(word) or ("ing" if word.endswith("ing") else "word" if word.isalpha() else "other")


def _form(words: Sequence[str], verb: int) -> str:
    """Such as "to+base" or "be+ed": tense and voice, as far as words show them without tags."""
    before = next((c for i in (verb - 1, verb - 2) if (c := _CLASSES.get(_at(words, i)))), "")
    ending = next((end for end in ("ing", "ed", "s") if words[verb].endswith(end)), "base")
    return f"{before if before in ('to', 'be', 'have', 'modal') else ''}+{ending}"


def _stem(word: str) -> str:
    ending = next((end for end in ("ing", "ed", "es", "s", "e") if word.endswith(end)), "")
    return word.removesuffix(ending) if len(word) - len(ending) > 2 else word


def _bucket(number: int, limits: Sequence[int]) -> int:
    return bisect_left(limits, number)
