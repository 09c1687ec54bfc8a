"""Binomial bounds, most of them exact (Clopper-Pearson), and the audit's rule. Imports no Django."""


def _beta_quantile(a: float, b: float, share: float) -> float:
    # Every process loads this module, and SciPy would be a third of its start-up.
    from scipy.special import betaincinv

    return float(betaincinv(a, b, share))


def upper_bound(right: float, checked: float, confidence: float = 0.95) -> float:
    """The highest accuracy that this record leaves plausible, one-sided."""
    return 1.0 if right >= checked else _beta_quantile(right + 1, checked - right, confidence)


def interval(right: float, checked: float) -> tuple[float, float]:
    """Two-sided, at 95%."""
    return 1 - upper_bound(checked - right, checked, 0.975), upper_bound(right, checked, 0.975)


def close_interval(right: float, checked: float) -> tuple[float, float]:
    """Jeffreys' interval, which covers 95% on average where the exact one covers at least that.

    It falls short for a record with next to no misses or hits, so there the rule of three holds it open.
    """

    def low(hits: float) -> float:
        if hits < 1e-9:
            return 0
        jeffreys = _beta_quantile(hits + 0.5, max(checked - hits, 0) + 0.5, 0.025)
        return min(jeffreys, 0.05 ** (1 / checked), hits / checked)

    return low(right), 1 - low(checked - right)


def audit_outcome(here: tuple[int, int], overall: tuple[int, int], mark: float, *, strict: bool) -> str:
    """Whether an audit has "passed", is "flagged", or has a removal "proposed".

    `here` is (agreed, checked) in this audit and `overall` in all of the annotator's. The bound uses them
    all, since each small audit on its own would be one more chance to remove a careful person.
    """
    agreed, checked = here
    if not checked or agreed / checked >= mark:
        return "passed"
    return "proposed" if strict or upper_bound(*overall) < mark else "flagged"
