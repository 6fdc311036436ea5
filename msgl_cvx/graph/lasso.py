"""Eq. 31: the graphical lasso, which makes a signed graph of time series."""

import numpy as np

from msgl_cvx.arrays import EPS, Array, MatrixLike, positive_number, symmetric_matrix
from msgl_cvx.errors import ConvergenceError, InputError

#: The paper's experiments use this ζ, which leaves the graph dense.
ZETA = 1e-8
#: They add this multiple of I to the covariance, which makes it invertible.
RIDGE = 1 / 3
#: The largest duality gap to accept, in nats a node.
GAP = 1e-10
MAX_STEPS = 20_000


def series_covariance(series: Array, ridge: float = RIDGE) -> Array:
    """Return the covariance between rows, with divisor J, plus ``ridge`` · I."""
    centred = series - series.mean(axis=1, keepdims=True)
    C: Array = centred @ centred.T / series.shape[1]
    C[np.diag_indices_from(C)] += ridge
    return C


def graphical_lasso(covariance: MatrixLike, zeta: float = ZETA) -> Array:
    """Eq. 31: minimise tr(PC) − log det P + ζ‖P‖₁ over P ≻ 0. The diagonal is penalised too.

    The dual is to maximise log det(C + U) + N over |U_ij| ≤ ζ, and P = (C + U)⁻¹. Projected
    gradient steps on U keep C + U positive definite, so C may be singular. They stop on the
    duality gap, which is ζ‖P‖₁ − tr(PU).

    >>> graphical_lasso([[2.0, 0.4], [0.4, 3.5]], zeta=0.5)
    array([[0.4 , 0.  ],
           [0.  , 0.25]])
    """
    C, zeta = symmetric_matrix(covariance, "covariance"), positive_number(zeta, "zeta")
    U = zeta * np.eye(len(C))
    P, value = _inverse(C + U)
    if P is None:
        raise InputError(
            "the covariance plus ζI is not positive definite in float64; scale the series down, "
            "or raise zeta"
        )
    step = 1 / np.abs(P).sum(axis=1).max() ** 2
    for _ in range(MAX_STEPS):
        gap = zeta * np.abs(P).sum() - np.vdot(P, U)
        if gap <= GAP * len(C):
            # Where U is inside its box, P is zero but for the gap.
            return np.where((np.abs(U) < zeta) & (zeta * np.abs(P) <= gap) & _is_noise(P), 0.0, P)
        while True:
            move = np.clip(U + step * P, -zeta, zeta) - U
            next_P, next_value = _inverse(C + U + move)
            if next_P is not None and (next_value >= value or np.vdot(next_P, move) >= 0):
                break
            step /= 2
        # Barzilai and Borwein's step: the inverse of the curvature along the move.
        curvature = np.vdot(move, P - next_P)
        step = np.vdot(move, move) / curvature if curvature > 0 else 2 * step
        U, P, value = U + move, next_P, next_value
    raise ConvergenceError(f"the graphical lasso stopped at a gap of {gap:.1e}; raise zeta")


def _is_noise(P: Array) -> Array:
    size = np.sqrt(P.diagonal())
    return np.abs(P) <= np.sqrt(EPS) * np.outer(size, size)


def _inverse(W: Array) -> tuple[Array | None, float]:
    """Return W⁻¹ and log det W, or None unless W is positive definite."""
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(W, lower=1)
    if failed:
        return None, -np.inf
    lower = lapack.dpotri(factor, lower=1)[0]
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())
