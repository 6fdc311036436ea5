"""Frank–Wolfe over the Laplacians of balanced signed graphs (SGML) or positive graphs (PGML).

Each feature has a colour c_a = ±1, and c_a c_b m_ab ≤ 0 off the diagonal. PGML has one colour.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msgl_cvx.arrays import Array, Indices
from msgl_cvx.study.metrics.gershgorin import alignment, vertex
from msgl_cvx.study.metrics.objective import TwoClassObjective
from msgl_cvx.study.metrics.steps import Stopping

#: The first M links each feature to the next with this weight.
FIRST_LINK = 0.1
#: A weaker link is cut.
WEAKEST_LINK = 1e-5


def sgml(objective: TwoClassObjective, stopping: Stopping) -> Iterator[Array]:
    """Yield each M. The colours start alternating, and each may flip once."""
    return _sweep(objective, stopping, np.resize([1.0, -1.0], objective.K), may_flip=True)


def pgml(objective: TwoClassObjective, stopping: Stopping) -> Iterator[Array]:
    """Yield each M. This is a reconstruction, since the paper comes with no code for PGML."""
    return _sweep(objective, stopping, np.ones(objective.K), may_flip=False)


@dataclass(frozen=True)
class _Point:
    """A metric with its colours. Q, G and v are each computed once, if they are needed."""

    objective: TwoClassObjective
    M: Array
    colours: Array

    @cached_property
    def Q(self) -> float:
        return self.objective.value(self.M)

    @cached_property
    def G(self) -> Array:
        return self.objective.surrogate_gradient(self.M)

    @cached_property
    def v(self) -> Array:
        return alignment(self.M)


def _sweep(
    objective: TwoClassObjective, stopping: Stopping, colours: Array, may_flip: bool
) -> Iterator[Array]:
    """Free the diagonal and one column at a time, and at the end all entries."""
    K = objective.K
    chain = np.eye(K, k=1) + np.eye(K, k=-1)
    point = _Point(objective, np.eye(K) - FIRST_LINK * np.outer(colours, colours) * chain, colours)
    yield point.M
    linked = np.ones(K, dtype=bool)
    for k in range(K):
        others = np.flatnonzero(linked & (np.arange(K) != k))
        column = np.full_like(others, k), others
        candidates = [point, _frank_wolfe(point, column, stopping.steps, stopping.block)]
        if may_flip:
            flipped = np.where(np.arange(K) == k, -point.colours, point.colours)
            corner = vertex(point.M, point.G, point.v, flipped, column)
            candidates.append(_Point(objective, corner, flipped))
        best = min(candidates, key=lambda candidate: candidate.Q)
        if best is not point:
            weak = (np.abs(best.M) < WEAKEST_LINK) & ~np.eye(K, dtype=bool)
            point = _Point(objective, np.where(weak, 0.0, best.M), best.colours)
            yield point.M
        # A feature that has lost all its links stays apart.
        linked[k] = np.count_nonzero(point.M[k]) > 1
    a, b = np.nonzero(np.triu(np.outer(linked, linked), k=1))
    yield _frank_wolfe(point, (a, b), stopping.steps, stopping.overall).M


def _frank_wolfe(
    point: _Point, free: tuple[Indices, Indices], steps: int, tolerance: float
) -> _Point:
    """Descend inside the polytope of the starting point's v, for as long as Q falls."""
    v = point.v
    for _ in range(steps):
        direction = vertex(point.M, point.G, v, point.colours, free) - point.M
        gamma = _step_length(point, direction)
        moved = _Point(point.objective, point.M + gamma * direction, point.colours)
        fall = point.Q - moved.Q
        if fall > 0:
            point = moved
        if fall <= tolerance:
            break
    return point


def _step_length(point: _Point, direction: Array) -> float:
    """Return an end of the segment if the surrogate is least there, or one Newton step from ½."""

    def slope(gamma: float) -> float:
        G = point.objective.surrogate_gradient(point.M + gamma * direction)
        return float(np.vdot(G, direction))

    if np.vdot(point.G, direction) >= 0:
        return 0.0
    if slope(1.0) <= 0:
        return 1.0
    middle = slope(0.5)
    curvature = point.objective.surrogate_curvature(point.M + direction / 2, direction)
    return 0.5 - middle / curvature if abs(middle) < curvature / 2 else 0.5
