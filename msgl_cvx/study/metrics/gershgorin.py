"""Gershgorin disc perfect alignment: a polytope inside the positive definite cone.

For any v > 0, the matrix with entries m_ab v_b/v_a has M's eigenvalues. So M ⪰ ρI if each of its
discs has its left end, m_aa − Σ_{b≠a} |m_ab| v_b/v_a, at ρ or beyond. Let M be the Laplacian of a
connected balanced graph, and v the sizes of its lowest eigenvector: then every left end is λ_min,
and the bound loses nothing.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigvalsh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from msgl_cvx.arrays import Array, Indices

#: ρ, the least eigenvalue that M may have.
RHO = 1e-5
#: Inverse iteration is shifted this far below λ_min, relative to tr M: well clear of round-off.
SHIFT = 1e-11
#: Each step gains about ten digits. The entries of v fall off along a chain, and need several.
INVERSE_STEPS = 4


def alignment(M: Array) -> Array:
    """Return the v > 0 that aligns the discs of each connected part of M.

    The ratios v_b/v_a need v's smallest entries to full relative accuracy. An eigenvalue routine
    does not give that, but inverse iteration does, for it adds only positive terms.
    """
    count, parts = connected_components(csr_array(M), directed=False)
    v = np.ones(len(M))
    for part in (np.flatnonzero(parts == label) for label in range(count)):
        if len(part) > 1:
            # Changing signs by colour makes a balanced graph positive, with the same eigenvalues.
            positive = -np.abs(M[np.ix_(part, part)])
            np.fill_diagonal(positive, M[part, part])
            shift = eigvalsh(positive, subset_by_index=(0, 0))[0] - SHIFT * M.trace()
            factor = cho_factor(positive - shift * np.eye(len(part)))
            for _ in range(INVERSE_STEPS):
                v[part] = cho_solve(factor, v[part], check_finite=False)
                v[part] /= np.linalg.norm(v[part])
    return v


def vertex(M: Array, G: Array, v: Array, colours: Array, free: tuple[Indices, Indices]) -> Array:
    """Solve Frank–Wolfe's linear program over S's diagonal and its ``free`` pairs (a, b).

    It minimises ⟨G, S⟩ subject to left ends ≥ ρ, c_a c_b s_ab ≤ 0 and tr S ≤ K. That polytope is a
    simplex, so no solver is needed. At one corner the free pairs are 0 and each left end is ρ. Each
    other corner spends the rest of the trace on uuᵀ, where u is either the axis e_a, or the unit
    vector along c_a v_b e_a − c_b v_a e_b, which moves no left end.
    """
    a, b = free
    S = M.copy()
    S[a, b] = S[b, a] = 0.0
    np.fill_diagonal(S, 0.0)
    np.fill_diagonal(S, RHO + np.abs(S) @ v / v)
    rest = max(len(S) - S.trace(), 0.0)
    u = np.array([colours[a] * v[b], -colours[b] * v[a]]) / np.hypot(v[a], v[b])
    pair_costs = u[0] ** 2 * G[a, a] + 2 * u[0] * u[1] * G[a, b] + u[1] ** 2 * G[b, b]
    # G ⪯ 0, so no cost is positive, and the whole trace is always spent.
    if pair_costs.min(initial=0.0) < G.diagonal().min():
        best = pair_costs.argmin()
        ends = [a[best], b[best]]
        S[np.ix_(ends, ends)] += rest * np.outer(u[:, best], u[:, best])
    else:
        axis = G.diagonal().argmin()
        S[axis, axis] += rest
    return S
