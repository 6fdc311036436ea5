"""What the five learners minimise: the labels' roughness on the graph that a metric M defines.

With d_ij = f_i − f_j, the weights are w_ij = exp(−d_ijᵀ M d_ij) and the degrees δ_i = Σ_j w_ij.
Sums cover ordered pairs of labelled samples. Each is a few matrix products, so d is never stored.
"""

from itertools import product

import numpy as np

from msgl_cvx.arrays import Array
from msgl_cvx.errors import InputError

#: Below this degree, 1/δ is too close to overflow.
MIN_DEGREE = 1e-290
#: The exponents come from differences of squares, which keep eight digits up to this spread.
MAX_SPREAD = 1e4


class Objective:
    """Q(M) = tr(Yᵀ L(M) Y), where L(M) is Eq. 2 of Eq. 1's graph. It is not convex."""

    def __init__(self, features: Array, Y: Array) -> None:
        if np.ptp(features, axis=0).max() > MAX_SPREAD:
            raise InputError(f"a feature spans more than {MAX_SPREAD:,.0f}; scale the features")
        self.F, self.Y = features - features.mean(axis=0), Y
        self.n, self.K = features.shape

    def value(self, M: Array) -> float:
        """Q(M)."""
        W, _, Z = self._graph(M)
        return float(np.vdot(self.Y, self.Y) - np.vdot(Z, W @ Z))

    def value_and_gradient(self, M: Array) -> tuple[float, Array]:
        """Q(M), and ∇Q = Σ_ij w_ij (z_iᵀz_j − r_i/δ_i) d_ij d_ijᵀ with r_i = Σ_j w_ij z_iᵀz_j."""
        W, degrees, Z = self._graph(M)
        r = (Z * (W @ Z)).sum(axis=1)
        W *= np.column_stack([Z, -r / degrees]) @ np.column_stack([Z, np.ones(self.n)]).T
        return float(np.vdot(self.Y, self.Y) - r.sum()), _scatter(W, self.F, self.F)

    def _graph(self, M: Array) -> tuple[Array, Array, Array]:
        """Return W, δ and the rows z_i = y_i/√δ_i."""
        W = _weights(M, self.F, self.F)
        np.fill_diagonal(W, 0.0)
        degrees = W.sum(axis=1)
        if not degrees.min() > MIN_DEGREE:
            raise InputError(
                "a sample is so far from all others that its weights vanish; scale the features"
            )
        return W, degrees, self.Y / np.sqrt(degrees)[:, None]


class TwoClassObjective(Objective):
    """Q for one column x with two values, and the surrogate Σ_ij w_ij (x_i − x_j)².

    HBNB, SGML and PGML step downhill on the surrogate, which is convex, and judge the step by Q.
    Only pairs from different classes count in it, which is at most half of them.
    """

    def __init__(self, features: Array, x: Array) -> None:
        super().__init__(features, x[:, None])
        self._A, self._B = self.F[x == x.min()], self.F[x == x.max()]
        self._factor = 2 * float(np.ptp(x)) ** 2

    def surrogate_gradient(self, M: Array) -> Array:
        """G = −Σ_ij w_ij (x_i − x_j)² d_ij d_ijᵀ."""
        return -self._factor * _scatter(_weights(M, self._A, self._B), self._A, self._B)

    def surrogate_curvature(self, M: Array, direction: Array) -> float:
        """Σ_ab Δ_ab² Σ_ij w_ij (x_i − x_j)² d_ij,a² d_ij,b²: the Hessian's diagonal, along Δ."""
        W, (a, b) = _weights(M, self._A, self._B), np.nonzero(direction)
        # (f − g)² is a sum of three products of a power of f and a power of g.
        terms = [(self._A**2, self._B**0), (-2 * self._A, self._B), (self._A**0, self._B**2)]
        moments = sum(
            (f[:, a] * f2[:, b] * (W @ (g[:, a] * g2[:, b]))).sum(axis=0)
            for (f, g), (f2, g2) in product(terms, repeat=2)
        )
        return self._factor * float(np.vdot(direction[a, b] ** 2, moments))


def _weights(M: Array, A: Array, B: Array) -> Array:
    """Return exp(−(a_i − b_j)ᵀ M (a_i − b_j)), with the whole exponent from one product."""
    AM = A @ M
    BM = AM if B is A else B @ M
    left = np.column_stack([2 * AM, -(AM * A).sum(axis=1), np.ones(len(A))])
    right = np.column_stack([B, np.ones(len(B)), -(BM * B).sum(axis=1)])
    exponent: Array = left @ right.T
    return np.exp(exponent, out=exponent)


def _scatter(C: Array, A: Array, B: Array) -> Array:
    """Return Σ_ij c_ij (a_i − b_j)(a_i − b_j)ᵀ."""
    S = A.T @ (C.sum(axis=1)[:, None] * A - 2 * (C @ B)) + B.T @ (C.sum(axis=0)[:, None] * B)
    symmetric: Array = (S + S.T) / 2
    return symmetric
