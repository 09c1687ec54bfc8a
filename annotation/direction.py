"""Which way a text runs."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal
from unicodedata import bidirectional


def direction_of(tokens: Iterable[str]) -> Literal["ltr", "rtl"]:
    """That of most of its letters, and of the first in a tie. A browser would go by the first alone."""
    text = "".join(tokens)
    if text.isascii():
        return "ltr"
    leftward = Counter(bidirectional(letter) in ("R", "AL") for letter in text if letter.isalpha())
    return "rtl" if leftward and leftward.most_common(1)[0][0] else "ltr"
