"""Which values stand for no answer."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from qc.stats.scales import code_of, listed, meaning

# What R, pandas, SPSS, spreadsheets and databases write for no answer.
NO_ANSWER = {
    *("", "na", "n/a", "n.a", "<na>", "nan", "null", "\\n", ".", "-", "--", "---", "\u2013", "\u2014"),
    *("#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"),
}
# Beside numbers or yes and no, these are no answer. Beside other words they may well be labels.
DOUBTFUL = {"none", "nil", "missing", "undefined", "blank", "empty", "n.d", "?", "*", "_", "/"}

_MARKS = NO_ANSWER | DOUBTFUL
_TRUTHS = {"yes", "no", "y", "n", "true", "false"}
_SENTINELS = {-9999, -999, -99, -9, 99, 999, 9999}


def is_blank(value: Hashable) -> bool:
    return value is None or value != value or meaning(value) in NO_ANSWER


@dataclass(frozen=True)
class Marks:
    """Marks for no answer: those that the user named, or else the customary ones, and the empty cell."""

    named: Sequence[str] | None = None

    def among(self, values: Iterable[Hashable]) -> set[Hashable]:
        """Those of one question's values that are no answer, where no scale says what its answers are."""
        meant = {value: meaning(value) for value in values}
        if self.named is not None:
            return self.off_scale(meant)
        answers = [m for value, m in meant.items() if m not in _MARKS and not is_blank(value)]
        words = [answer for answer in answers if isinstance(answer, str)]
        marks = _MARKS if answers and _TRUTHS.issuperset(words) else NO_ANSWER
        if any(map(_is_sign, words)):
            # "-" belongs with "+", and "." with "," among tags.
            marks = {mark for mark in marks if not _is_sign(mark)}
        return {value for value, m in meant.items() if m in marks or value is None or value != value}

    def off_scale(self, values: Iterable[Hashable]) -> set[Hashable]:
        """Those of the values that are no answer, given that the scale does not list them."""
        if self.named is None:
            return {value for value in values if is_blank(value) or meaning(value) in DOUBTFUL}
        named = {"", *map(code_of, self.named)}
        return {value for value in values if code_of(value) in named}

    def left_out(self, counts: Mapping[Hashable, int]) -> str:
        """The warning about the values that were read as no answer."""
        text = f"Left out, as empty or marked missing: {sum(counts.values()):,} of the values."
        if marks := [value for value in counts if isinstance(value, str) and value]:
            text += f" Read as missing: {listed(marks)}."
            if self.named is None:
                text += " To keep one as a label, name the true marks with --missing, or give --no-missing."
        return text

    def doubts(self, answers: Iterable[Hashable]) -> list[str]:
        """A warning if some of one question's answers look like marks for missing."""
        if self.named is not None and not any(self.named):
            return []
        meant = {value: meaning(value) for value in answers}
        numbers = {m for m in meant.values() if not isinstance(m, str)}
        words = set(meant.values()) - numbers
        odd = words if len(words) < min(len(numbers), 4) else words & _MARKS
        if usual := numbers - _SENTINELS:
            reach = 3 * max(map(abs, usual))
            odd |= {n for n in numbers & _SENTINELS if abs(n) > reach or n < 0 <= min(usual)}
        if not (found := [value for value, m in meant.items() if m in odd]):
            return []
        return [f"Counted as answers: {listed(found)}. Name any that means no answer with --missing."]


def _is_sign(text: str) -> bool:
    # Longer ones may be lists, such as [] or ["+"].
    return 0 < len(text) <= 3 and text not in ("[]", "{}") and not any(map(str.isalnum, text))
