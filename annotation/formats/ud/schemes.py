"""Whose names a tree's relations have, and giving ClearNLP's trees the shape of UD's.

spaCy's English pipelines follow ClearNLP, where prepositions and copulas are heads. The names that it shares
with UD v1, such as `dobj` and `nsubjpass`, stay as they are.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from annotation.errors import InputError
from annotation.formats.ud.draft import Draft
from annotation.formats.ud.parsing import Tree, Word

_UD = frozenset(
    re.findall(
        r"\w+",
        "acl advcl advmod amod appos aux auxpass case cc ccomp clf compound conj cop csubj csubjpass dep det "
        "discourse dislocated dobj expl fixed flat foreign goeswith iobj list mark mwe name neg nmod nsubj "
        "nsubjpass nummod obj obl orphan parataxis punct remnant reparandum root vocative xcomp",
    )
)
# ClearNLP's own names, each with what it becomes unless the tree around it says more.
_RENAMED = {
    "ROOT": "root",
    "acomp": "xcomp",
    "agent": "obl:agent",
    "attr": "xcomp",
    "dative": "iobj",
    "intj": "discourse",
    "meta": "dep",
    "npadvmod": "obl:npmod",
    "oprd": "xcomp",
    "pcomp": "advcl",
    "pobj": "obl",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prep": "obl",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}
_NOUNS = ("NOUN", "PROPN", "PRON", "NUM")
_REPORTING = (
    *("add", "admit", "announce", "answer", "argue", "ask", "believe", "claim", "conclude", "declare"),
    *("explain", "guess", "hope", "insist", "note", "reply", "report", "say", "seem", "state", "suggest"),
    *("suppose", "tell", "think", "warn", "write"),
)
_QUOTES = ('"', "”", "''")
_COMPLEMENTS = ("dobj", "ccomp", "xcomp", "attr", "acomp", "oprd")


def strange_relations(relations: Collection[str]) -> list[str]:
    """The names that neither scheme has, if they are most. A treebank may add a few of its own."""
    names = {relation.partition(":")[0] for relation in relations} - {"_", "ROOT", "root", "punct"}
    strange = sorted(names - _UD - _RENAMED.keys())
    return strange if 2 * len(strange) > len(names) else []


def scheme_of(relations: Collection[str]) -> Literal["ud", "clearnlp"]:
    """The scheme of a pipeline with these labels."""
    if strange := strange_relations(relations):
        raise InputError(
            f"This pipeline's relation names ({', '.join(strange[:5])}, ...) are neither UD's nor those of "
            "spaCy's English pipelines. Parse the text with Stanza or UDPipe, and import their CoNLL-U."
        )
    return "clearnlp" if set(relations) & _RENAMED.keys() - {"ROOT"} else "ud"


def in_ud_shape(tree: Tree) -> Tree:
    """The same words under UD's heads and names. A tree that has them already is returned as it is."""
    if not any(word.deprel in _RENAMED for word in tree.words):
        return tree
    draft = Draft(tree)
    for word in tree.words:
        if _is_run_on(tree, word):
            draft.relations[word.id] = "parataxis"
        elif complement := _complement_before(tree, word):
            draft.move(word.id, complement.id)
    # From the right, so that in "out of town" the noun has already taken the place of "of".
    for word in reversed(tree.words):
        _demote_preposition(draft, word)
    for word in tree.words:
        if word.lemma == "be" and word.relation not in ("aux", "auxpass"):
            _demote_copula(draft, word)
    return replace(tree, words=list(map(_renamed, draft.words(), tree.words)))


def _is_run_on(tree: Tree, word: Word) -> bool:
    """ClearNLP gives "It rains, we need coats" the same shape as "It rains, she says"."""
    head = tree.head(word)
    if head is None or head.id < word.id:
        return False
    if word.deprel != "ccomp":  # Two commands: "Call them, ask for a quote."
        return (
            word.deprel == "advcl" and word.xpos == "VB" and not tree.children(word, "nsubj", "aux", "mark")
        )
    if any(child.form in _QUOTES for child in tree.children(head, "punct") if child.id < head.id):
        return False
    # A reporting clause is little more than a subject and a verb.
    more = [child for child in tree.children(head, *_COMPLEMENTS, "aux", "auxpass") if child is not word]
    return bool(more) or not tree.children(head, "nsubj") or head.lemma not in _REPORTING


def _complement_before(tree: Tree, word: Word) -> Word | None:
    """In "I want to leave if it rains" the parser tends to hang the clause from "want", wrongly."""
    if word.deprel != "advcl" or not (head := tree.head(word)):
        return None
    above = [head, *tree.children(head, "acomp")]
    complements = [
        child for one in above for child in tree.children(one, "xcomp") if head.id < child.id < word.id
    ]
    return complements[-1] if complements else None


def _demote_preposition(draft: Draft, word: Word) -> None:
    if not (objects := draft.children(word.id, "pobj", "pcomp")):
        return
    new, old = draft.tree.word(objects[0]), draft.relations[word.id]
    is_clause = draft.relations[new.id] == "pcomp" and new.upos in ("VERB", "AUX")
    draft.swap(word.id, new.id, "mark" if is_clause else "case")
    if old in ("prep", "agent", "dative"):
        head = draft.tree.head(word)
        if head and head.upos in _NOUNS:
            draft.relations[new.id] = "acl" if is_clause else "nmod"
        else:
            draft.relations[new.id] = "advcl" if is_clause else "agent" if old == "agent" else "prep"


def _demote_copula(draft: Draft, word: Word) -> None:
    if draft.children(word.id, "expl"):  # "There are dogs."
        draft.relations |= dict.fromkeys(draft.children(word.id, "attr"), "nsubj")
        return
    complements = draft.children(word.id, "acomp", "attr")
    if not complements and not draft.children(word.id, "ccomp", "xcomp"):
        complements = [child for child in draft.children(word.id, "prep") if child > word.id]
    if complements:
        new = draft.tree.word(min(complements, key=lambda child: child < word.id))
        draft.swap(word.id, new.id, "cop")


def _renamed(word: Word, given: Word) -> Word:
    # spaCy tags "be" as an auxiliary even where it is the only verb.
    is_main = word.upos == "AUX" and word.lemma == "be" and word.relation not in ("aux", "auxpass", "cop")
    is_adjective = word.upos == "VERB" and given.deprel == "acomp"
    upos = "VERB" if is_main else "ADJ" if is_adjective else word.upos
    return word._replace(upos=upos, deprel=_RENAMED.get(word.deprel, word.deprel))
