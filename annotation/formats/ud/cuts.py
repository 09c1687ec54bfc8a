"""The suggested cut: the subtree that holds Event 2. The rules see relations, tags and roles, and no words.

The roles may come from another source than the tree. They are then trusted over it, since a parser errs.
"""

from annotation.formats.events import Event
from annotation.formats.ud.clauses import with_semi_modals_demoted
from annotation.formats.ud.parsing import Tree, Word
from annotation.formats.ud.schemes import in_ud_shape
from annotation.protocols.roles import PLACES, SUBTREE, Role

_LINKS = ("SCONJ", "CCONJ", "PUNCT", "INTJ")
_BEFORE_NOUN = ("amod", "compound")


def cut_meta(tree: Tree, first: Event, second: Event) -> dict[str, list[int]]:
    """What an item keeps, since the tree itself is not loaded while people answer."""
    cut = cut_of(tree, first, second)
    return {SUBTREE: [cut.start, cut.stop]} if second.verb in cut else {}


def cut_from_other_source(tree: Tree, first: Event, second: Event) -> dict[str, list[int]]:
    """The same for events that a corpus with roles gave, and a tree as it was read."""
    return cut_meta(with_semi_modals_demoted(in_ud_shape(tree)), first, second)


def cut_of(tree: Tree, first: Event, second: Event) -> range:
    """Token indices, within the argument of Event 1 that holds Event 2's verb."""
    holder = next((role for role in first.arguments if second.verb in role.indices), None)
    if holder is None:
        return range(0)
    argument = _Argument(tree, holder, second)
    if not argument.is_one_adverbial(is_fronted=second.verb < first.verb):
        return argument.cut()
    opener = first.roles[0]
    # Annotators start the revised event after "And when ...,", not at "And".
    is_led = opener.label == "ARGM-DIS" and opener.end == holder.start
    return range(opener.start if is_led else holder.start, holder.end)


class _Argument:
    """The part of a tree that lies in one role of Event 1."""

    def __init__(self, tree: Tree, role: Role, event: Event) -> None:
        self.tree, self.role, self.event = tree, role, event
        self.indices = role.indices
        self.own = [index for index in event.extent if index in self.indices]
        self.clause = self._clause_of(tree.words[event.verb])

    def is_one_adverbial(self, *, is_fronted: bool) -> bool:
        clause, label = self.clause, self.role.label
        if not label.startswith("ARGM-") or label in PLACES:
            return False
        if (
            clause.deprel == "acl:relcl"
        ):  # In "by the time we left", even the noun only introduces the clause.
            noun = next((role for role in self.event.arguments if clause.head - 1 in role.indices), None)
            return noun is not None and noun.label.startswith("ARGM") and noun.start <= self.role.start + 1
        return is_fronted or clause.relation not in ("conj", "amod")

    def cut(self) -> range:
        clause = self.clause
        if noun := self._carrier():
            found = self._subtree(noun)
            return range(self._linked(min(found)), self._with_orphans(max(*found, *self.own) + 1, noun))
        found = self._subtree(clause)
        if clause.relation in _BEFORE_NOUN:
            return range(min(found), max(found) + 1)
        pronouns = [r.start for r in self.event.roles if r.label.startswith("R-") and r.start in self.indices]
        start = min([self._start(found), *pronouns])
        if not pronouns and (cut := self._conjunct_alone(start)):
            return cut
        return range(self._linked(start), self._with_orphans(max(*found, *self.own) + 1, clause))

    def _head(self, word: Word) -> Word | None:
        return self.tree.head(word) if word.head - 1 in self.indices else None

    def _subtree(self, word: Word) -> list[int]:
        return [at - 1 for at in self.tree.subtree(word) if at - 1 in self.indices]

    def _clause_of(self, verb: Word) -> Word:
        """The head of the verb's clause. Conjuncts that describe one noun are one clause."""
        word = (self._head(verb) if verb.relation in ("cop", "aux", "auxpass") else None) or verb
        first = word
        while first.relation == "conj" and (above := self._head(first)):
            first = above
        return first if _describes(first) else word

    def _carrier(self) -> Word | None:
        """A noun that is there only to carry the clause goes with it: "..., a move that would ..."."""
        noun = self._head(self.clause) if self.clause.relation in ("acl", "amod") else None
        if noun is None or noun.id - 1 not in self.own:
            return None
        is_loose = not self._head(noun)
        while self.clause.relation == "acl" and noun.deprel == "nmod" and (above := self._head(noun)):
            noun = above  # "..., one of the moves that"
        if min(self._subtree(noun)) <= self.role.start:
            return None
        is_added = noun.relation in ("appos", "conj") or noun.deprel == "obl:npmod" or is_loose
        return noun if is_added else None

    def _start(self, found: list[int]) -> int:
        """Where the subtree begins, leaving out what a parser hung in front that is no part of Event 2."""
        start = min(found)
        for child in self.tree.children(self.clause):
            is_foreign = child.upos in ("NOUN", "PROPN", "VERB") and child.id - 1 not in self.own
            if is_foreign and child.id <= self.own[0] and child.id - 1 in self.indices:
                start = max(start, min(max(self._subtree(child)) + 1, self.own[0]))
        return start

    def _conjunct_alone(self, start: int) -> range | None:
        """The later conjuncts stay: "eager to [leave town and] see the sea"."""
        clause = self.clause
        later = [
            c for c in self.tree.children(clause, "conj") if c.id - 1 in self.indices and c.upos == "VERB"
        ]
        if not later or _describes(clause) or clause.relation not in ("xcomp", "acl", "conj"):
            return None
        words, rest = self.tree.words, min(self._subtree(later[0]))
        if rest <= self.event.verb:
            return None
        if clause.relation == "conj":
            while words[rest - 1].upos in _LINKS and rest - 1 > self.event.verb:
                rest -= 1
            return range(self._linked(start), rest)
        while words[rest].relation in ("cc", "punct"):
            rest += 1
        is_marker_shared = words[rest].relation not in ("mark", "aux")
        return range(clause.id - 1 if is_marker_shared and words[rest] is later[0] else start, rest)

    def _linked(self, start: int) -> int:
        """UD v1 and ClearNLP hang a conjunction and its comma from the words before."""
        words = self.tree.words
        while start - 1 in self.indices:
            # The "at" of "looked at and found" is no link.
            is_marker = words[start - 1].relation in ("case", "mark") and words[start].upos not in _LINKS
            if not is_marker and words[start - 1].upos not in _LINKS:
                break
            start -= 1
        return start

    def _with_orphans(self, end: int, top: Word) -> int:
        """Take in the words that follow, as far as the tree gives them no other place in the argument."""
        while above := self._head(top):
            top = above
        placed = set(self._subtree(top))
        while end in self.indices and (end not in placed or self.tree.words[end].upos == "PUNCT"):
            end += 1
        return end


def _describes(clause: Word) -> bool:
    """A relative clause, or a past participle after its noun."""
    is_participle = clause.has("VerbForm=Part") and not clause.has("Tense=Pres")
    return clause.deprel == "acl:relcl" or (clause.relation == "acl" and is_participle)
