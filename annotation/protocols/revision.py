"""Suggested revisions: what is left of Event 1 once the clause of Event 2 is cut.

An item from a tree brings its cut along. The rules here are for the others, and see English words and role
spans only, since items from the EDeR release have no tags or trees.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotation.protocols.parts import Spans
from annotation.protocols.roles import PLACES, UNLABELLED, Role, roles_in, stretches, subtree_in
from annotation.protocols.selectors import EXTENTS, FILLED


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The signals of a condition, from the paper's section 3.2.3.
SIGNALS = (
    ["if"],
    ["whenever"],
    ["unless"],
    ["as", "long", "as"],
    ["provided", "that"],
    ["on", "condition", "that"],
    ["on", "the", "condition", "that"],
)
_SIGNAL_STARTS = {signal[0] for signal in SIGNALS}
# Openers whose first words are no linking words on their own.
_PHRASES = (
    *SIGNALS,
    *(text.split() for text in ("as soon as", "so long as", "as well as", "in case", "in order", "such as")),
    *(text.split() for text in ("now that", "rather than", "instead of", "due to", "in the event that")),
)
_PHRASE_ENDS = {phrase[-1] for phrase in _PHRASES}

_RELATIVES = _words("who whom whose which where when")
_CONJUNCTIONS = _words("and or but nor")
_SUBORDINATORS = _words(
    "if unless whenever until till when once while whereas because since as although though after before "
    "so that whether where than lest provided providing assuming"
)
_PREPOSITIONS = _words("of in on at by for from with without about to into concerning including versus like")
_PAUSES = _words(", ; : - -- — – uh um eh")
_LINKS = (
    _CONJUNCTIONS
    | _SUBORDINATORS
    | _PREPOSITIONS
    | _PAUSES
    | _words("even only especially except what how why which ``")
)
_FINITE = _words(
    "is are was were am 's 're 'm has have had 've 'd do does did will would 'll can could may might must "
    "shall should ca wo"
)
_AUXILIARIES = _FINITE | _words("be been being having to not n't never just also")
# Past tenses that cannot be taken for a participle.
_PAST = _words(
    "became began broke came chose drove fell flew gave grew knew ran rose saw spoke took went wrote"
)
_SUBJECTS = _words("i you he she it we they there")
_DETERMINERS = _words("the a an its their his our my your")
_NO_NOUNS = _DETERMINERS | _LINKS | _words("this these those me him them us it you up out")
_BRACKETS = {"(": ")", "-lrb-": "-rrb-", "[": "]", "-lsb-": "-rsb-"}


class Suggestion(NamedTuple):
    kept: list[int]
    # The paper's condition rule applied, so nobody needs to confirm the cut.
    automatic: bool


def suggest_revisions(tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> dict[str, Suggestion]:
    """A valid revision for each of the labels "independent" and "condition", given a nested pair."""
    if not spans.keys() >= {*FILLED["nested pairs"], *EXTENTS}:
        return {}
    pair = _Pair(tokens, spans, meta)

    def without(cut: range, automatic: bool = False) -> Suggestion:
        return Suggestion([i for i in spans["event1"] if i not in cut or i in pair.predicate], automatic)

    if pair.verb not in pair.span:
        return {"independent": without(range(0)), "condition": without(range(0))}
    signalled = pair.signalled_condition()
    if subtree := subtree_in(meta, pair.verb):
        # Nobody confirms a signalled condition, so its cut must not leave the signal behind.
        condition = subtree if not signalled or signalled.start in subtree else signalled
        return {"independent": without(subtree), "condition": without(condition, automatic=bool(signalled))}
    return {
        "independent": without(pair.independent_clause()),
        "condition": without(signalled or pair.unsignalled_condition(), automatic=bool(signalled)),
    }


class _Pair:
    def __init__(self, tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> None:
        self.tokens = tokens
        self.words = [token.lower() for token in tokens]
        self.predicate = spans["predicate1"]
        self.verb = spans["predicate2"][0]
        self.event2 = {*spans["event2"], self.verb}
        self.outer = outer = roles_in(meta, "roles1", len(tokens)) or stretches(
            spans["event1"], self.predicate
        )
        self.inner = inner = roles_in(meta, "roles2", len(tokens)) or stretches(
            spans["event2"], spans["predicate2"]
        )
        # The argument of Event 1 that holds Event 2's verb. No cut reaches beyond it.
        holder = next((r for r in outer if self.verb in r.indices and r.label != "V"), Role("", 0, 0))
        self.label, self.span = holder.label, holder.indices
        self.before = [role for role in inner if self.span.start <= role.start and role.end <= self.verb]

    def signalled_condition(self) -> range | None:
        """The clause from its signal on, with the auxiliaries that Event 2's own spans leave out."""
        for at in range(self.span.start, self.verb):
            if self.words[at] not in _SIGNAL_STARTS:
                continue
            for signal in SIGNALS:
                after = at + len(signal)
                if after <= self.verb and self.words[at:after] == signal and self._leads_event(at, after):
                    return self._clause(at)
        return None

    def unsignalled_condition(self) -> range:
        if self.label.startswith("ARGM"):
            return self.span
        return self._clause(self._relative_pronoun() or self._own_start())

    def independent_clause(self) -> range:
        pronoun = self._relative_pronoun()
        start = self._own_start() if pronoun is None else pronoun
        is_adverbial = self.label.startswith("ARGM") and self.label not in PLACES
        if pronoun is None and self._stands_before_noun(start, is_adverbial):
            return range(start, self.verb + 1)
        if is_adverbial and self._fills_adverbial(start, pronoun is not None):
            marker = self.outer[0]
            # Annotators start the revised event after "And when ...,", not at "And".
            is_led = marker.label == "ARGM-DIS" and marker.end == self.span.start
            return range(marker.start if is_led else self.span.start, self.span.stop)
        return self._clause(self._added_noun(start))

    def _stands_before_noun(self, start: int, is_adverbial: bool) -> bool:
        """A participle used as an adjective: "this formerly isolated village"."""
        following = self.words[self.verb + 1] if self.verb + 1 in self.span else ""
        if self.verb + 1 not in self.event2 or not following.isalpha() or following in _NO_NOUNS:
            return False
        if any(not role.label.startswith("ARGM") for role in self.before if role.end < self.verb):
            return False
        previous = self.words[start - 1] if start > self.span.start else ""
        if self.words[self.verb].endswith("ed"):
            return self._has_noun_after() and not _AUXILIARIES.intersection(self.words[start : self.verb])
        is_opening = previous in _DETERMINERS or (not previous and start == self.verb)
        return self.words[self.verb].endswith("ing") and is_opening and not is_adverbial

    def _has_noun_after(self) -> bool:
        """An argument follows the verb, and none comes before it, so the verb is not tensed."""
        core = [role.start for role in self.inner if role.label != "V" and not role.label.startswith("ARGM")]
        return bool(core) and core[0] == self.verb + 1

    def _fills_adverbial(self, start: int, is_relative: bool) -> bool:
        if is_relative:  # In "to the extent that", even the noun only introduces the clause.
            return self.before[0].label.startswith("ARGM") and self.before[0].start <= self.span.start + 1
        is_fronted = self.verb < self.predicate[0]
        return is_fronted or start <= self.span.start + 1 or self.words[start - 1] not in _CONJUNCTIONS

    def _added_noun(self, start: int) -> int:
        """A noun that is there only to carry the clause goes with it: "..., a move that would ..."."""
        noun = next((role for role in self.before if start - 1 <= role.end <= start), None)
        if noun is None or noun.start <= self.span.start + 1:
            return start
        at = noun.start - 1 - (self.words[noun.start - 1] in _PREPOSITIONS - {"including"})
        is_apposed = (
            self.words[noun.start] in _DETERMINERS
            and at == noun.start - 1
            and (self.words[at] in _PAUSES or self.tokens[at].istitle())
        )
        return noun.start if is_apposed or self.words[at] in _CONJUNCTIONS else start

    def _leads_event(self, start: int, at: int) -> bool:
        """Whether a signal stands right before Event 2, and is no part of a longer role of it."""
        labelled = (role for role in self.before if role.label != UNLABELLED)
        if any(start in role.indices and len(role.indices) > at - start for role in labelled):
            return False
        while at not in self.event2 and self.words[at] in _AUXILIARIES | _PAUSES | _SUBJECTS:
            at += 1
        return at in self.event2

    def _relative_pronoun(self) -> int | None:
        for role in self.before:
            if role.label.startswith("R-") or self.words[role.start] in _RELATIVES:
                return role.start
            if role.label == UNLABELLED:  # Without roles, the noun and its pronoun are one stretch.
                found = (at for at in role.indices[1:] if self.words[at] in _RELATIVES | {"that"})
                if (at := next(found, None)) is not None:
                    return at
        return None

    def _own_start(self) -> int:
        """Where the words that belong to Event 2 alone begin: at its subject, unless that is shared."""
        by_end = {role.end: role for role in self.before}
        start, finite, infinitive = self.verb, False, False
        while start > self.span.start:
            role, word = by_end.get(start), self.words[start - 1]
            if role and not role.label.startswith("ARGM"):
                if infinitive or not (finite or self._is_tensed_after(role)):
                    return start
                return self._fronted_modifiers(role.start)
            if not role and word not in _AUXILIARIES:
                return self._joined_start(start)
            finite, infinitive = finite or word in _FINITE, word == "to"
            start = role.start if role else start - 1
        return start

    def _joined_start(self, start: int) -> int:
        """Take in what is joined on to the verb: "so - called", or "Lin, born and raised here"."""
        match self.words[max(self.span.start, start - 3) : start]:
            case [*_, _, "-"] if any(r.label.startswith("ARGM") and r.end == start - 1 for r in self.before):
                return start - 2
            case [",", participle, "and"] if participle.endswith(("ed", "en", "rn", "wn")):
                return start - 2
        return start

    def _fronted_modifiers(self, start: int) -> int:
        """Take in modifiers before the subject, but no noun that the clause describes: "the day I came"."""
        for role in reversed(self.before):
            is_adjacent = role.end <= start and set(self.words[role.end : start]) <= _PAUSES
            is_noun = role.end == start and self.words[role.start] in _DETERMINERS
            if is_adjacent and role.label.startswith("ARGM") and not is_noun:
                start = role.start
        return start

    def _is_tensed_after(self, subject: Role) -> bool:
        """Tells "the men left" from "the men leaving" and "the men found there", whose noun is shared."""
        verb = self.words[self.verb]
        if verb in _FINITE | _PAST or verb.endswith("s") or self.words[subject.start] in _SUBJECTS:
            return True
        opened = subject.start > 0 and self.words[subject.start - 1] in _SUBORDINATORS
        return not verb.endswith("ing") and (subject.label == "ARG0" or opened)

    def _clause(self, start: int) -> range:
        """From the linking words before `start` to the end of the argument, or to where that goes on."""
        words, first = self.words, self.span.start
        while start > first:
            length = self._phrase_before(start) or (words[start - 1] in _LINKS)
            if not length:
                break
            start = max(first, start - length)
        if (
            start > first
            and (closing := _BRACKETS.get(words[start - 1])) in words[self.verb : self.span.stop]
        ):
            return range(start - 1, words.index(closing, self.verb) + 1)
        end = max(index for index in self.event2 if index in self.span) + 1
        while end < self.span.stop and words[end] in _PAUSES:
            end += 1
        return range(start, end if end < self.span.stop and self._goes_on(start, end) else self.span.stop)

    def _phrase_before(self, at: int) -> int:
        if self.words[at - 1] not in _PHRASE_ENDS:
            return 0
        return max((len(p) for p in _PHRASES if self.words[max(0, at - len(p)) : at] == p), default=0)

    def _goes_on(self, start: int, end: int) -> bool:
        """Whether the words after Event 2 belong to the clause around it."""
        word = self.words[end]
        if word in _FINITE:
            return True  # "said the man who left is ill"
        if word in _CONJUNCTIONS:
            return False
        if self.label == UNLABELLED and end <= self.predicate[0]:
            return True  # Without roles, a fronted clause and the subject are one stretch.
        opener = next((w for w in self.words[start : self.verb] if w != "that" and w not in _PAUSES), "")
        is_fronted = start == self.span.start and not self.label.startswith("ARGM")
        return is_fronted and opener in _SUBORDINATORS  # "said if it rains we stay"
