"""Harmonic extension: the values F_u = −𝓛_uu† 𝓛_ul Y_l on the nodes that have none."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from msgl_cvx.arrays import Array, Mask, MatrixLike
from msgl_cvx.errors import ConvergenceError

#: Beside L's largest entry, a link this weak carries little more than round-off.
WEAK_LINK = 1e-12


def reached(L: MatrixLike, known: Mask) -> Mask:
    """Mark the nodes that some path joins to a ``known`` one."""
    weak = WEAK_LINK * L.diagonal().max()
    # In a dense graph, one step nearly always settles it.
    if not sparse.issparse(L) and (np.abs(L @ known)[~known] > weak * known.sum()).all():
        return np.ones_like(known)
    is_strong = sparse.issparse(L) and np.abs(L.data).min(initial=np.inf) > weak
    # On a symmetric matrix the strong components are the components, and need no transpose.
    count, component = connected_components(L if is_strong else abs(L) > weak, connection="strong")
    has_label: Mask = np.bincount(component[known], minlength=count)[component] > 0
    return has_label


def times_polynomial(L: MatrixLike, beta: Array, mu: float, F: Array) -> Array:
    """Return (Σ β_i L^i + μI) F by Horner's rule."""
    term, product = np.empty_like(F), np.zeros_like(F)
    for coefficient in beta[::-1]:
        product += np.multiply(coefficient, F, out=term)
        product = L @ product
    product += np.multiply(mu, F, out=term)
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


def left_out_harmonic(V: Array, u: Array, Y: Array, known: Mask) -> tuple[Array, Array]:
    """Return the harmonic extension, and each known node's value had it been unknown too.

    Eliminating the unknown nodes leaves the Schur complement S = ((𝓛⁻¹)_ll)⁻¹ on the known ones.
    Freeing node i then gives it the value Y_i − (SY)_i / S_ii. All of ``u`` must be positive.
    """
    if known.all():
        return Y, Y - V @ (u[:, None] * (V.T @ Y)) / (V**2 @ u)[:, None]
    rows = V[known] / np.sqrt(u)
    root = linalg.lapack.dtrtri(linalg.cholesky(rows @ rows.T, lower=True), lower=1)[0]
    SY = root.T @ (root @ Y[known])
    F = V @ (rows.T @ SY / np.sqrt(u)[:, None])
    F[known] = Y[known]
    return F, Y[known] - SY / np.einsum("ki,ki->i", root, root)[:, None]


def conjugate_gradients(
    times: Callable[[Array], Array], B: Array, free: Mask, tol: float, steps: int
) -> Array:
    """Solve 𝓛_uu F_u = B_u from the products ``times(F)`` = 𝓛F alone. F is 0 on the other rows.

    :param tol: the largest residual to accept, relative to ‖B_u‖.
    :raises ConvergenceError: unless the residual, recomputed from the answer, is that small.
    """
    inside = free[:, None].astype(np.float64)
    F, residual = np.zeros_like(B), inside * B
    direction, size = residual.copy(), _dots(residual, residual)
    start = size.sum()
    for _ in range(steps):
        # Aim lower than tol, since the recurrence drifts from the true residual.
        if not size.sum() > tol**2 * start / 2:
            break
        image = times(direction)
        image *= inside
        step = _ratio(size, _dots(direction, image))
        residual -= np.multiply(step, image, out=image)
        F += np.multiply(step, direction, out=image)
        previous, size = size, _dots(residual, residual)
        direction *= _ratio(size, previous)
        direction += residual
    residual = inside * (B - times(F))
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
