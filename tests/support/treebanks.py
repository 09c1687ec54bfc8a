"""Small CoNLL-U samples."""


def treebank(*words):
    """One sentence from words written as "form UPOS head relation [features]"."""
    lines = []
    for number, word in enumerate(words, 1):
        form, upos, head, relation, features = [*word.split(), "_"][:5]
        lines.append("\t".join([str(number), form, form, upos, "_", features, head, relation, "_", "_"]))
    return "\n".join(lines) + "\n\n"


DOGS = treebank(
    "The DET 2 det",
    "dogs NOUN 3 nsubj Number=Plur",
    "tried VERB 0 root",
    "to PART 5 mark",
    "bark VERB 3 xcomp",
)
HUNGRY = treebank(
    "Ana PROPN 6 nsubj",
    "and CCONJ 3 cc",
    "Tom PROPN 1 conj",
    "are AUX 6 cop",
    "very ADV 6 advmod",
    "hungry ADJ 0 root",
)
