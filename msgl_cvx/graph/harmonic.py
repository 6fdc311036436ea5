"""Harmonic extension: the values F_u = −𝓛_uu† 𝓛_ul Y_l on the nodes that have none."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from msgl_cvx.arrays import Array, MatrixLike
from msgl_cvx.errors import ConvergenceError

Mask = NDArray[np.bool_]

#: Beside L's largest entry, a link this weak carries little more than round-off.
WEAK_LINK = 1e-12


def reached(L: MatrixLike, known: Mask) -> Mask:
    """Mark the nodes that some path joins to a ``known`` one."""
    weak = WEAK_LINK * L.diagonal().max()
    # In a dense graph, one step nearly always settles it.
    if not sparse.issparse(L) and (np.abs(L @ known)[~known] > weak * known.sum()).all():
        return np.ones_like(known)
    count, component = connected_components(abs(L) > weak, connection="strong")
    return np.bincount(component[known], minlength=count).astype(bool)[component]


def times_polynomial(L: MatrixLike, beta: Array, F: Array) -> Array:
    """Return Σ β_i L^i F by Horner's rule."""
    product: Array = L @ (beta[-1] * F)
    for coefficient in beta[-2::-1]:
        product += coefficient * F
        product = L @ product
    return product


def direct_harmonic(V: Array, u: Array, Y: Array, free: Mask) -> Array:
    """Return Y with its ``free`` rows, which are zero, solved for. 𝓛 is V diag(u) Vᵀ."""
    rows = V[free] * u
    block, pull = rows @ V[free].T, rows @ (V.T @ Y)
    F = Y.copy()
    try:
        F[free] = -linalg.cho_solve(linalg.cho_factor(block), pull)
    except linalg.LinAlgError:
        F[free] = -linalg.pinvh(block) @ pull
    return F


def iterative_harmonic(
    times: Callable[[Array], Array], Y: Array, free: Mask, tol: float, steps: int
) -> Array:
    """Solve the same system by conjugate gradients, from the products ``times(F)`` = 𝓛F alone.

    :param tol: the largest residual to accept, relative to ‖𝓛_ul Y_l‖.
    :raises ConvergenceError: unless the residual, recomputed from the answer, is that small.
    """
    inside = free[:, None].astype(np.float64)
    F, residual = Y.copy(), -inside * times(Y)
    direction, size = residual.copy(), _dots(residual, residual)
    start = size.sum()
    for _ in range(steps):
        # Aim lower than tol, since the recurrence drifts from the true residual.
        if size.sum() <= tol**2 * start / 2:
            break
        image = times(direction)
        image *= inside
        step = _ratio(size, _dots(direction, image))
        F += step * direction
        residual -= step * image
        previous, size = size, _dots(residual, residual)
        direction *= _ratio(size, previous)
        direction += residual
    residual = inside * times(F)
    left = _dots(residual, residual).sum()
    if not left <= tol**2 * start:
        raise ConvergenceError(
            f"the labels did not settle in {steps:,} steps of conjugate gradients: the residual is "
            f"{np.sqrt(left / start):.1e}, above {tol:.0e}. Label more nodes, lower the degree, or "
            "normalise the Laplacian"
        )
    return F


def _dots(a: Array, b: Array) -> Array:
    dots: Array = np.einsum("nq,nq->q", a, b)
    return dots


def _ratio(a: Array, b: Array) -> Array:
    return np.divide(a, b, out=np.zeros_like(a), where=b > 0)
