"""Four sentences in CoNLL-2012 columns, one for each EDeR label."""

from vendler.demo.corpus import PAIRS, conll_document

# By Event 1's predicate.
LABELS = {
    "decided": "required argument",
    "built": "optional argument",
    "move": "condition",
    "teaches": "independent",
}
CONLL = conll_document(
    "nw/test", [pair for pair in PAIRS if any(f"[V {verb}]" in pair[1] for verb in LABELS)]
)
