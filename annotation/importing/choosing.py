"""What is decided once every file is read: which items are the sample, and whose labels a machine's."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from annotation.drawing import rank
from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.importing.preparing import Given, JudgementRow, Portion

LEFT_OUT = "Items left out of the sample"


@dataclass(frozen=True)
class Choice:
    sample: int | None = None
    seed: int = 0
    machine: str | None = None

    def made(self, read: Callable[[], Iterable[Portion]], report: Report) -> Callable[[Portion], Portion]:
        """Look through what was read, and return what cuts each portion to the choice."""
        keys = None if self.sample is None else _sample(read(), self.sample, self.seed, report)
        author = None if self.machine is None else _author(read(), self.machine)

        def cut(portion: Portion) -> Portion:
            if keys is not None:
                portion.keep(keys)
            if self.machine is not None:
                portion.machines.add(self.machine)
                portion.judgements = [
                    _renamed(given, self.machine) if given[1][0] == author else given
                    for given in portion.judgements
                ]
            return portion

        return cut


def _renamed(given: Given, machine: str) -> Given:
    """An export's row keeps its time only under its own name, or it would be taken for the first author's."""
    key, (name, *_), (level, round_, standing, created, *rest) = given
    row = (level, round_, standing, created if name == machine else None, *rest)
    return key, (machine, "annotator", True), cast(JudgementRow, row)


def _sample(portions: Iterable[Portion], size: int, seed: int, report: Report) -> set[str]:
    """The keys with the lowest hashes. So the files' order does not matter, and a larger sample holds it."""
    seen: set[int] = set()

    def ranked() -> Iterator[tuple[int, str]]:
        for portion in portions:
            for key in portion.items.keys() - portion.withdrawn.keys():
                if (place := rank("sample", seed, key)) not in seen:
                    seen.add(place)
                    yield place, key

    keys = {key for _, key in heapq.nsmallest(size, ranked())}
    if len(seen) < size:
        report.warn(f"the files hold {len(seen):,} items, so the sample of {size:,} has them all")
    report.counts[LEFT_OUT] = len(seen) - len(keys)
    return keys


def _author(portions: Iterable[Portion], machine: str) -> str:
    """The name under which the files have the machine's labels: its own, or else the only one."""
    names = {person[0] for portion in portions for _, person, _ in portion.judgements}
    if not names:
        raise InputError(f"The files hold no labels, so none can be those of the machine {machine!r}.")
    same = {name for name in names if name.casefold() == machine.casefold()}
    if len(candidates := names & {machine} or same or names) > 1:
        raise InputError(
            f"The files have labels by {len(names):,} annotators, such as {min(names)!r}, and none is called "
            f"{machine!r}. Name the one that is the machine, or import its labels by themselves."
        )
    return candidates.pop()
