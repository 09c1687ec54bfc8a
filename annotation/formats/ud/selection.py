"""Which predicates and predicate-argument edges UDS-E asks about (Gantt, Glass and White, section 5).

Each rule names the relations of both UD v1 and v2.
"""

from collections.abc import Iterator

from annotation.formats.ud.parsing import Tree, Word

SUBJECTS = ("nsubj", "nsubjpass")
OBJECTS = ("dobj", "obj", "iobj")
# Verb forms in these relations serve another word, as in "has left", "a broken cup" or "according to".
NOT_EVENTS = ("aux", "auxpass", "cop", "amod", "case", "mark", "mwe", "fixed", "compound", "goeswith", "dep")
NOMINAL = ("NOUN", "PROPN", "PRON", "NUM")


def predicates(tree: Tree) -> list[Word]:
    return [word for word in tree.words if _is_predicate(tree, word)]


def _is_predicate(tree: Tree, word: Word) -> bool:
    if word.relation in NOT_EVENTS:
        return False
    if word.upos == "VERB":
        return True
    # A conjoined adjective shares its copula, as in "is fit and healthy".
    first = tree.head(word) if word.upos == "ADJ" and word.relation == "conj" else None
    return word.upos != "ADV" and any(tree.children(w, "cop") for w in (word, first) if w)


def edges(tree: Tree) -> Iterator[tuple[Word, Word]]:
    """Each predicate with each of its plural or conjoined subjects and objects."""
    for predicate in predicates(tree):
        for argument in sorted(set(_arguments(tree, predicate))):
            if argument is not predicate and _is_group(tree, argument):
                yield predicate, argument


def _is_group(tree: Tree, word: Word) -> bool:
    return word.has("Number=Plur") or any(c.upos in NOMINAL for c in tree.children(word, "conj"))


def _arguments(tree: Tree, predicate: Word) -> list[Word]:
    found = tree.children(predicate, *OBJECTS) + _subjects(tree, predicate)
    if predicate.relation == "acl" and (noun := tree.head(predicate)):
        found.append(noun)
    return found


def _subjects(tree: Tree, word: Word) -> list[Word]:
    """A predicate's own subjects, else those that it shares with the predicate above it."""
    controlled = word.relation == "xcomp"
    while not (found := tree.children(word, *SUBJECTS)):
        above = tree.head(word)
        if above is None or word.relation not in ("conj", "xcomp", "advcl"):
            break
        if controlled and word.relation == "xcomp" and (found := tree.children(above, *OBJECTS)):
            break
        word = above
    return found
