"""Events read off a UD tree, with the spans that PropBank would give their arguments.

The labels follow from syntax alone: an active subject is ARG0, whatever the verb means.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from annotation.formats.events import Event
from annotation.formats.ud.draft import Draft
from annotation.formats.ud.parsing import Tree, Word
from annotation.protocols.roles import Role, runs

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")
OBJECTS = ("obj", "dobj", "iobj")
# Verb forms in these relations are function words, as in "has left" or "according to".
_SERVING = ("aux", "auxpass", "cop", "case", "mark", "mwe", "fixed", "goeswith")
# A verb in any other relation is an adjective or a noun, as in "the attached file".
_CLAUSAL = ("root", "ccomp", "xcomp", "advcl", "acl", "csubj", "csubjpass", "conj", "parataxis", "appos")
# Dependents that are no part of their head's event.
_OUTSIDE = (*_SERVING, "cc", "conj", "punct", "parataxis", "list", "reparandum", "dep", "appos", "expl")
# Beside a copula these belong to the clause, and all others to its complement.
_OF_CLAUSE = (*SUBJECTS, "advcl", "discourse", "vocative", "aux", "neg", "mark", "expl", "cop")
_PENN_VERBS = ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_LABELS = {
    **dict.fromkeys(("nsubj", "csubj", "obl:agent"), "ARG0"),
    **dict.fromkeys(("nsubj:pass", "csubj:pass", "nsubjpass", "csubjpass"), "ARG1"),
    **dict.fromkeys(("obj", "dobj", "ccomp", "xcomp"), "ARG1"),
    **dict.fromkeys(("iobj", "obl:arg"), "ARG2"),
    **dict.fromkeys(("obl:tmod", "nmod:tmod"), "ARGM-TMP"),
    **dict.fromkeys(("discourse", "vocative", "cc"), "ARGM-DIS"),
    "advcl": "ARGM-ADV",
    "aux": "ARGM-MOD",
    "neg": "ARGM-NEG",
}

# A label, and the ids of its words.
Part = tuple[str, set[int]]


class Clause(NamedTuple):
    verb: Word
    # The word that the tree hangs the clause from: the verb, or a copula's complement.
    head: Word


def with_semi_modals_demoted(tree: Tree) -> Tree:
    """English "have to", "going to" and "used to" are verbs in UD, but auxiliaries in PropBank."""
    found = [
        (word.id, complement.id)
        for word in tree.words
        if word.lemma == "have" or word.form.lower() in ("going", "gon", "used")
        if not tree.children(word, *OBJECTS) and not (word.lemma == "use" and word.xpos == "VBN")
        for complement in tree.children(word, "xcomp")[:1]
        if any(child.xpos == "TO" for child in tree.children(complement))
    ]
    if not found:
        return tree
    draft = Draft(tree)
    for verb, complement in sorted(found, reverse=True):
        if complement in draft.children(verb, "xcomp"):
            draft.swap(verb, complement, "aux")
    return replace(tree, words=draft.words())


def clauses(tree: Tree) -> list[Clause]:
    """In the order of their verbs."""
    found = []
    for word in tree.words:
        if word.relation == "cop" and word.upos in ("AUX", "VERB") and (head := tree.head(word)):
            found.append(Clause(word, head))
        elif is_verb(word) and word.relation in _CLAUSAL and not _is_attributive(tree, word):
            found.append(Clause(word, word))
    return found


def _is_attributive(tree: Tree, word: Word) -> bool:
    """The second participle of "dried and salted fish"."""
    first = tree.head(word)
    return word.relation == "conj" and first is not None and first.relation in ("amod", "compound")


def is_verb(word: Word) -> bool:
    return word.upos == "VERB" or (word.upos == "AUX" and word.lemma == "be")


def is_clausal(tree: Tree, word: Word) -> bool:
    return word.upos in ("VERB", "AUX") or bool(tree.children(word, "cop", *SUBJECTS))


def separated_particles(tree: Tree, verb: Word) -> list[Word]:
    """The other half of a separable verb. English verbs, known by Penn's tags, have none."""
    return [] if verb.xpos in _PENN_VERBS else _particles(tree, verb)


def _particles(tree: Tree, verb: Word) -> list[Word]:
    return [child for child in tree.children(verb) if child.deprel in ("compound:prt", "compound:preverb")]


def event_of(tree: Tree, clause: Clause) -> Event:
    taken = {clause.verb.id, *(word.id for word in _particles(tree, clause.verb))}
    roles = [
        Role("V" if clause.verb.id in run else "C-V", run.start - 1, run.stop - 1) for run in runs(taken)
    ]
    for label, ids in _parts(tree, clause):
        pieces = [piece for run in runs(ids - taken) if (piece := _trimmed(tree, run))]
        roles += [Role("C-" * (n > 0) + label, run.start - 1, run.stop - 1) for n, run in enumerate(pieces)]
        taken |= ids
    marked = tuple(word.id - 1 for word in separated_particles(tree, clause.verb))
    return Event(clause.verb.id - 1, sorted(roles, key=lambda role: role.start), marked)


def _trimmed(tree: Tree, run: range) -> range:
    """Without the punctuation at its ends, but for a bracket or quotation mark whose partner is inside."""
    inner = [at for at in run if tree.word(at).relation != "punct"]
    if not inner:
        return range(0)
    start, stop = inner[0], inner[-1] + 1
    forms = [word.form for word in tree.words[start - 1 : stop - 1]]
    for opening, closing in ("()", "[]", "“”", "„“", "«»", '""'):
        count = (
            forms.count(opening) - forms.count(closing) if opening != closing else forms.count(opening) % 2
        )
        if count > 0 and stop in run and tree.word(stop).form == closing:
            stop += 1
        elif count and start - 1 in run and tree.word(start - 1).form == opening:
            start -= 1
    return range(start, stop)


def _parts(tree: Tree, clause: Clause) -> Iterator[Part]:
    verb, head = clause
    own, complement = _dependents(tree, clause)
    for child in own:
        if _is_argument(tree, child, head):
            yield _label(tree, child, clause), tree.subtree(child)
    if verb is not head:
        yield "ARG2", _with(tree, head, complement)
    yield from _borrowed(tree, clause)


def _dependents(tree: Tree, clause: Clause) -> tuple[list[Word], list[Word]]:
    """Those of the clause, and those that are part of a copula's complement."""
    verb, head = clause
    children = tree.children(head)
    copula = next(iter(tree.children(head, "cop")), None)
    if copula is None:
        return children, []
    if verb is head:  # The inner clause of "The plan is that we leave".
        return [child for child in children if child.id > copula.id], []
    if is_verb(head) or len(tree.children(head, "cop")) > 1:
        later = [child for child in children if child.id > verb.id and child.relation != "parataxis"]
        return [child for child in children if child.id < verb.id], later

    def is_outer(child: Word) -> bool:
        if child.relation == "conj":
            return is_clausal(tree, child)
        is_beyond = child.id < verb.id < head.id and child.relation not in ("case", "det", "amod")
        return is_beyond or child.relation in (*_OF_CLAUSE, "parataxis", "list")

    return [child for child in children if is_outer(child)], [c for c in children if not is_outer(c)]


def _with(tree: Tree, head: Word, dependents: Iterable[Word]) -> set[int]:
    ids = {head.id}.union(*map(tree.subtree, dependents))
    # UD v1 and ClearNLP hang a conjunction from the conjunct before it, which may be left out.
    while max(ids) != head.id and tree.word(max(ids)).relation in ("cc", "punct"):
        ids.remove(max(ids))
    return ids


def _is_argument(tree: Tree, child: Word, head: Word) -> bool:
    if child.relation == "aux":
        return child.xpos == "MD" or "VerbType=Mod" in child.feats or child.xpos.startswith("VM")
    if child.relation == "cc":  # "But we left."
        return child.id < head.id and head.relation != "conj"
    return child.relation not in _OUTSIDE


def _label(tree: Tree, child: Word, clause: Clause) -> str:
    label = _LABELS.get(child.deprel) or _LABELS.get(child.relation, "ARGM")
    if label == "ARG0" and clause.verb is not clause.head:
        label = "ARG1"
    elif child.relation in ("xcomp", "ccomp") and tree.children(clause.head, "obj", "dobj"):
        label = "ARG2"
    elif child.relation == "advcl" and _is_infinitive(tree, child):
        label = "ARGM-PRP"
    elif child.has("Polarity=Neg"):
        label = "ARGM-NEG"
    return f"R-{label}" if _is_relative(child, clause.head) else label


def _is_infinitive(tree: Tree, word: Word) -> bool:
    helpers = tree.children(word, "aux", "auxpass", "cop")
    return word.has("VerbForm=Inf") and not any(helper.has("VerbForm=Fin") for helper in helpers)


def _is_relative(word: Word, head: Word) -> bool:
    is_pronoun = "Rel" in word.feats or word.xpos in ("WDT", "WP", "WRB")
    return is_pronoun and head.relation == "acl" and word.id < head.id


def _borrowed(tree: Tree, clause: Clause) -> Iterator[Part]:
    """Arguments that hang elsewhere in the tree."""
    word = clause.head
    is_lacking = not tree.children(word, *SUBJECTS)
    passive = word.has("Voice=Pass") or (word.has("VerbForm=Part") and word.has("Tense=Past"))
    label = "ARG1" if passive or clause.verb is not word else "ARG0"
    is_conjunct = True
    while above := tree.head(word):
        if word.relation == "acl":
            if is_lacking or word.deprel == "acl:relcl":  # Not "the fact that we left".
                yield label if is_lacking else "ARG1", _noun(tree, above, word)
            return
        if not is_lacking or word.relation not in ("conj", "xcomp", "advcl"):
            return
        if word.relation == "xcomp" and above.lemma == "be":  # "What I want is to leave."
            return
        is_conjunct &= word.relation == "conj"
        if is_conjunct:
            for child in tree.children(above, "advcl", "aux"):
                if child.id < above.id and _is_argument(tree, child, above):
                    yield _label(tree, child, clause), tree.subtree(child)
        objects = tree.children(above, *OBJECTS) if word.relation == "xcomp" else []
        if found := objects or tree.children(above, *SUBJECTS):
            is_relative = _is_relative(found[-1], above)
            yield "R-" * is_relative + label, _without_clauses(tree, found[-1])
            if not is_relative:
                return
        word = above


def _without_clauses(tree: Tree, noun: Word) -> set[int]:
    return _with(tree, noun, [c for c in tree.children(noun) if c.relation not in ("acl", "parataxis")])


def _noun(tree: Tree, noun: Word, modifier: Word) -> set[int]:
    """The phrase that a clause describes."""
    copula = max((word.id for word in tree.children(noun, "cop") if word.id < noun.id), default=0)
    side = (
        range(copula + 1, modifier.id) if noun.id < modifier.id else range(modifier.id, len(tree.words) + 1)
    )
    apart = (*_OF_CLAUSE, "case", "cc", "acl", "parataxis")
    inside = [c for c in tree.children(noun) if c.id in side and c.relation not in apart]
    return _with(tree, noun, inside)
