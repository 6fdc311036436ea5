"""The cure for zigzagging: minimise over the hull of all the points found so far."""

import math

import numpy as np

from msgl_cvx.arrays import EPS, Array
from msgl_cvx.frank_wolfe.chart import Chart
from msgl_cvx.frank_wolfe.line_search import line_search

#: Below this decrement a whole Newton step is safe and converges quadratically.
FULL_STEP = 0.3
#: A whole step from this decrement reaches the optimum of the hull to float64's accuracy.
CONVERGED = 1e-8
#: The next round carries on where this many steps leave off.
MAX_STEPS = 30


def correct(chart: Chart, atoms: Array, weights: Array, z: Array) -> tuple[Array, Array, Array]:
    """Improve z = ``weights @ atoms`` by Newton steps that keep the weights on the simplex.

    An atom whose weight reaches zero is dropped. Returns the atoms, their weights and z.
    """
    m = chart.m
    for _ in range(MAX_STEPS):
        if len(atoms) == 1:
            break
        # Weight moves between the heaviest atom and each of the others.
        pivot = weights.argmax()
        edges = atoms - atoms[pivot]
        scaled = chart.slopes / chart.ratios(z)
        hessian = edges @ ((scaled * m) @ scaled.T) @ edges.T
        downhill = edges @ (scaled @ m)
        hessian[pivot, pivot] = 1.0
        # The ridge only matters if the atoms are affinely dependent.
        hessian.flat[:: len(atoms) + 1] *= 1 + 64 * EPS
        hessian.flat[:: len(atoms) + 1] += 1e-300
        shift = np.linalg.solve(hessian, downhill)
        decrement = math.sqrt(abs(shift @ downhill))
        direction = shift @ edges
        shift[pivot] = -shift.sum()
        limit, leaving = min(
            ((w / -d, j) for j, (w, d) in enumerate(zip(weights, shift, strict=True)) if d < 0),
            default=(math.inf, 0),
        )
        if decrement < FULL_STEP:
            step = min(1.0, limit)
        else:
            step = line_search(m, direction @ scaled, limit, accuracy=0.3)
        z, weights = z + step * direction, weights + step * shift
        if step == limit:
            atoms, weights = np.delete(atoms, leaving, axis=0), np.delete(weights, leaving)
        elif decrement < CONVERGED:
            break
    return atoms, weights, z
