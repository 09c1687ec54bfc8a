"""What rules can tell without a model: the tokens of scripts with no spaces, and where sentences end."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from annotation.words import continues

# Where each token begins and ends.
Places = list[tuple[int, int]]

# Thai, Lao, Myanmar and Khmer; Chinese and Japanese, with their punctuation. Korean has spaces.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3001-\u312f\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f"
    "\U00020000-\U0003ffff"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}][{_UNSPACED}\ufe00-\ufe0f\U000e0100-\U000e01ef]*")
_WRAPPED = re.compile(f"[{_UNSPACED}][\r\n]+[{_UNSPACED}]")
# After a closing quotation mark, these go on with the sentence: 「行く。」と言った。
_QUOTATIVES = "とっ"


def token_places(text: str, tokenize: Callable[[str], Iterable[tuple[int, int]]]) -> Places:
    """In a script without spaces each character is a token, so that any word can be marked."""
    places: Places = []
    at = 0
    for start, end in [*(run.span() for run in _UNSPACED_RUN.finditer(text)), (len(text), len(text))]:
        if at < start:
            places += [(at + a, at + b) for a, b in tokenize(text[at:start])]
        places += pairwise([*(i for i in range(start, end) if i == start or not continues(text, i)), end])
        at = end
    return places


def is_wrapped(text: str, end: int, start: int) -> bool:
    """Whether the gap between two tokens is only a line break, in a script that would put no space there."""
    return bool(_WRAPPED.fullmatch(text, end - 1, start + 1))


def sentences_in(text: str, places: Sequence[tuple[int, int]], stops: Collection[str]) -> Iterator[Places]:
    """spaCy's own Sentencizer would leave an opening quotation mark with the sentence before it."""
    first, stopped, quoted = 0, False, False
    for index, (start, end) in enumerate(places):
        token = text[start:end]
        if all(character in stops for character in token):
            # Three dots are as often a pause as an end.
            stopped, quoted = True, quoted or token.startswith("..")
        elif stopped and _closes(text, start, end):
            quoted = True
        elif stopped:
            goes_on = token[0] in ",;:、，" or (quoted and (token[0].islower() or token in _QUOTATIVES))
            if not goes_on:
                yield list(places[first:index])
                first = index
            stopped = quoted = False
    yield list(places[first:])


def _closes(text: str, start: int, end: int) -> bool:
    kind = unicodedata.category(text[start])
    glued, spaced = text[start - 1] != " ", text[end : end + 1] in ("", " ")
    # German closes a quotation with the mark that opens one in English, and French sets its marks apart.
    either_way = kind == "Pi" or text[start] in "\"'"
    return kind == "Pe" or (kind == "Pf" and (glued or spaced)) or (either_way and glued and spaced)
