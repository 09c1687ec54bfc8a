"""Temperature scaling (Guo et al., 2017)."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def calibrate(logits: np.ndarray, labels: np.ndarray, base: np.ndarray | float = 0.0) -> tuple[float, float]:
    """The factor that makes held-out labels most likely under `base + factor * logits`, and their loss."""
    if not len(labels):
        return 1.0, 0.0

    def loss(factor: float) -> float:
        return -log_softmax(base + factor * logits, axis=1)[np.arange(len(labels)), labels].mean()

    best = minimize_scalar(loss, bounds=(0, 3), options={"xatol": 1e-3})
    return float(best.x), float(best.fun)
