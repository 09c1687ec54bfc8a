"""From document graphs to types: a mixture per kind, the choice of their sizes, the joint model."""

from collections.abc import Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from annotation.errors import InputError
from annotation.formats.records import Report
from learning.estimators.examples import Progress
from learning.induction import joint
from learning.induction.graphs import DEV, TRAIN, Graphs
from learning.induction.likelihood import Design
from learning.induction.mixture import Mixture, Mixtures
from learning.induction.selection import Evidence, bootstrap, smallest_sufficient
from learning.induction.settings import RESTARTS, SWEEP
from learning.induction.variables import KINDS

ITEMS_PER_TYPE = 10


@dataclass(frozen=True)
class Induction:
    graphs: Graphs
    fit: joint.Fit
    # By kind: one type, then each number of types that was tried.
    evidence: dict[str, list[Evidence]]
    seed: int

    @property
    def kinds(self) -> list[str]:
        return list(self.evidence)


def induce(
    graphs: Graphs,
    types: Mapping[str, int],
    report: Report,
    *,
    seed: int = 0,
    restarts: int = RESTARTS,
    progress: Progress = lambda share, step: None,
) -> Induction:
    """Kinds that `types` leaves out get their number from the dev evidence."""
    plan = _plan(graphs, types, report)
    fits, done = sum(map(len, plan.values())), 0
    designs, mixtures, evidence = {}, {}, {}
    # The matrices are so narrow that BLAS threads only wait for each other.
    with threadpool_limits(1):
        for kind, sizes in plan.items():
            designs[kind] = Design(graphs.items[kind])
            fitter = Mixtures(graphs.items[kind], designs[kind], seed, restarts)
            fitted: dict[int, Mixture] = {1: fitter.single}
            for size in sizes:
                progress(0.8 * done / fits, f"Fitting {size} {kind} types")
                fitted[size], done = fitter.fit(size, fitted.get(size - 1)), done + 1
            evidence[kind] = bootstrap({size: fit.infer(fitter.dev)[1] for size, fit in fitted.items()}, seed)
            mixtures[kind] = fitted[_choose(kind, evidence[kind], sizes, report)]
        fit = joint.fit_joint(
            graphs, designs, mixtures, lambda share: progress(0.8 + 0.2 * share, "Fitting the joint model")
        )
    if not fit.converged:
        report.warn("run of belief propagation did not settle, so some posteriors are rough")
    return Induction(graphs, fit, evidence, seed)


def _plan(graphs: Graphs, types: Mapping[str, int], report: Report) -> dict[str, list[int]]:
    """The numbers of types to fit, for each kind that has answers."""
    plan = {}
    for kind in KINDS:
        items = graphs.items.get(kind)
        if items is None or not items.answered.any():
            if kind in types:
                report.warn(f"{kind} types were asked for, but none could be fitted", count=types[kind])
            continue
        count = int(items.answered_in(TRAIN).sum() + items.answered_in(DEV).sum())
        most = count // ITEMS_PER_TYPE
        if types.get(kind, 0) > most:
            raise InputError(
                f"Too little data: {types[kind]} {kind} types need {types[kind] * ITEMS_PER_TYPE} answered "
                f"items, and there are {count}. Ask for {most} types or fewer, or collect more answers."
            )
        plan[kind] = [types[kind]] if kind in types else [size for size in SWEEP if size <= most]
    return plan


def _choose(kind: str, curve: list[Evidence], sizes: list[int], report: Report) -> int:
    tried = [point for point in curve if point.types in sizes]
    size = smallest_sufficient(tried)
    if size > 1 and curve[0].median >= tried[sizes.index(size)].low:
        report.warn(f"{kind} types explain the dev items no more reliably than a single type", count=size)
    elif size == sizes[-1] and len(sizes) > 1:
        report.warn(f"{kind} types were the most that were tried; more may fit better", count=size)
    return size
