"""Suggested revisions: what is left of Event 1 once the clause of Event 2 is cut.

The rules see words and role spans only, since items from the EDeR release have no tags or trees.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotation.protocols.roles import UNLABELLED, Role, roles_in, stretches
from annotation.protocols.schema import Spans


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
    | _words("even only especially except what how why")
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
_PLACES = ("ARGM-LOC", "ARGM-DIR", "ARGM-GOL")
_BRACKETS = {"(": ")", "-lrb-": "-rrb-", "[": "]", "-lsb-": "-rsb-"}


class Suggestion(NamedTuple):
    kept: list[int]
    # The paper's condition rule applied, so nobody needs to confirm the cut.
    automatic: bool


def suggest_revisions(tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> dict[str, Suggestion]:
    """A valid revision for each of the labels "independent" and "condition"."""
    pair = _Pair(tokens, spans, meta)

    def without(cut: range, automatic: bool = False) -> Suggestion:
        return Suggestion([i for i in spans["event1"] if i not in cut or i in pair.predicate], automatic)

    if pair.verb not in pair.span:
        return {"independent": without(range(0)), "condition": without(range(0))}
    signalled = pair.signalled_condition()
    return {
        "independent": without(pair.independent_clause()),
        "condition": without(signalled or pair.unsignalled_condition(), automatic=bool(signalled)),
    }


class _Pair:
    def __init__(self, tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> None:
        self.words = [token.lower() for token in tokens]
        self.predicate = spans["predicate1"]
        self.verb = spans["predicate2"][0]
        self.event2 = {*spans["event2"], self.verb}
        outer = roles_in(meta, "roles1", len(tokens)) or stretches(spans["event1"], self.predicate)
        inner = roles_in(meta, "roles2", len(tokens)) or stretches(spans["event2"], spans["predicate2"])
        # The argument of Event 1 that holds Event 2's verb. No cut reaches beyond it.
        holder = next((r for r in outer if self.verb in r.indices and r.label != "V"), Role("", 0, 0))
        self.label, self.span = holder.label, holder.indices
        self.before = [role for role in inner if self.span.start <= role.start and role.end <= self.verb]

    def signalled_condition(self) -> range | None:
        """The clause from its signal on, with the auxiliaries that Event 2's own spans leave out."""
        for at in range(self.span.start, self.verb):
            if self.words[at] not in _SIGNAL_STARTS or self._is_within_role(at):
                continue
            for signal in SIGNALS:
                after = at + len(signal)
                if after <= self.verb and self.words[at:after] == signal and self._begins_event(after):
                    return self._clause(at)
        return None

    def unsignalled_condition(self) -> range:
        return self.span if self.label.startswith("ARGM") else self._clause(self._own_start())

    def independent_clause(self) -> range:
        pronoun = self._relative_pronoun()
        is_adverbial = self.label.startswith("ARGM") and self.label not in _PLACES
        # In "to the extent that", even the noun only introduces the clause.
        if is_adverbial and (pronoun is None or self._opens_with_modifier()):
            return self.span
        if pronoun is not None:
            return self._clause(pronoun)
        if self.verb > self.span.start and self.words[self.verb - 1] in _DETERMINERS and not self.before:
            return range(self.verb, self.verb + 1)  # "the unfolding story"
        return self._clause(self._own_start())

    def _opens_with_modifier(self) -> bool:
        return self.before[0].label.startswith("ARGM") and self.before[0].start <= self.span.start + 1

    def _is_within_role(self, at: int) -> bool:
        return any(role.start < at < role.end and role.label != UNLABELLED for role in self.before)

    def _begins_event(self, at: int) -> bool:
        while at not in self.event2 and self.words[at] in _AUXILIARIES | _PAUSES | {"there", "it"}:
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
                # "Lin, born and raised here": a bare verb before the conjunction goes too.
                is_second = word in _CONJUNCTIONS and start - 3 in by_end and self.words[start - 3] == ","
                return start - 2 if is_second else start
            finite, infinitive = finite or word in _FINITE, word == "to"
            start = role.start if role else start - 1
        return start

    def _fronted_modifiers(self, start: int) -> int:
        """Take in modifiers before the subject, but no noun that the clause describes: "the day I came"."""
        for role in reversed(self.before):
            is_adjacent = role.end <= start and set(self.words[role.end : start]) <= _PAUSES
            if is_adjacent and role.label.startswith("ARGM") and self.words[role.start] not in _DETERMINERS:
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
