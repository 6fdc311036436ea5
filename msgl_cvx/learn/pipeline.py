"""The paper's pipeline on any graph: classify with L + L² + L³, learn β, and classify again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from msgl_cvx.arrays import Array, Indices, MatrixLike
from msgl_cvx.errors import ConvergenceError, UnboundedError
from msgl_cvx.graph.harmonic import (
    Mask,
    direct_harmonic,
    iterative_harmonic,
    reached,
    times_polynomial,
)
from msgl_cvx.learn.labels import Labels
from msgl_cvx.problem import DEGREE, MU, Problem
from msgl_cvx.routes import solve
from msgl_cvx.solution import Solution
from msgl_cvx.spectral.polynomial import evaluate, from_beta
from msgl_cvx.spectral.spectrum import Spectrum, spectrum_of

#: Up to this many nodes the graph may be dense, and its spectrum is exact.
EXACT_NODES = 5_000
#: Up to this many, a direct solve takes no longer than conjugate gradients.
DIRECT_NODES = 100
#: Where a direct solve is there to fall back on, ask much of the iteration and give up early.
TIGHT, FEW_STEPS = 1e-9, 300
#: A larger graph's residual, and the steps allowed for it.
LOOSE, MANY_STEPS = 1e-6, 20_000


@dataclass(frozen=True)
class Settings:
    """How to get β."""

    degree: int = DEGREE
    mu: float = MU
    equation: int = 9
    box: float | None = None
    method: str = "frank-wolfe"
    #: Coefficients to use as they are, without learning.
    beta: Array | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Propagation:
    """Labels on a graph, to be spread by any polynomial of L."""

    L: MatrixLike
    labels: Labels
    mu: float

    @cached_property
    def reached(self) -> Mask:
        """Which nodes some label reaches."""
        return reached(self.L, self.labels.known)

    def scores(self, beta: Array, response: Callable[[Array], Array] | None = None) -> Array:
        """Return −𝓛_uu† 𝓛_ul Y_l beneath Y_l, less each row's mean."""
        Y, free = self.labels.signal, self.reached & ~self.labels.known
        # Only differences between classes matter, which saves one column.
        F = Y[:, 1:] - Y[:, :1]
        if free.any():
            F = self._harmonic(F, free, beta, response or (lambda x: evaluate(from_beta(beta), x)))
        F = np.column_stack([np.zeros(len(F)), F])
        return F - F.mean(axis=1, keepdims=True)

    def _harmonic(
        self, Y: Array, free: Mask, beta: Array, response: Callable[[Array], Array]
    ) -> Array:
        def times(F: Array) -> Array:
            return times_polynomial(self.L, beta, F) + self.mu * F

        if len(Y) > EXACT_NODES:
            return iterative_harmonic(times, Y, free, LOOSE, MANY_STEPS)
        if len(Y) > DIRECT_NODES:
            try:
                return iterative_harmonic(times, Y, free, TIGHT, FEW_STEPS)
            except ConvergenceError:
                pass
        eigenvalues, V = linalg.eigh(dense(self.L), driver="evd")
        return direct_harmonic(V, np.maximum(response(eigenvalues), 0) + self.mu, Y, free)


@dataclass(frozen=True, eq=False)
class Learned:
    """What the pipeline found."""

    beta: Array
    #: Each node's score for each class. A row sums to zero.
    scores: Array
    reached: Mask
    #: None if β was given, or could not be learned.
    solution: Solution | None = None
    #: Where the pipeline had to depart from what was asked.
    notes: list[str] = field(default_factory=list)


def learn(L: MatrixLike, labels: Labels, settings: Settings, *, as_given: bool = False) -> Learned:
    """Run the pipeline. A matrix ``as_given`` by the caller may have been rounded on its way."""
    propagation = Propagation(L, labels, settings.mu)
    if settings.beta is not None:
        return Learned(settings.beta, propagation.scores(settings.beta), propagation.reached)
    ones = np.ones(DEGREE)
    baseline = propagation.scores(ones)
    Y = replace(labels, codes=best_class(baseline, labels.shares)).signal
    solution, notes = learn_beta(_spectrum(L, Y, settings.seed, as_given), settings)
    if solution is None:
        return Learned(ones, baseline, propagation.reached, None, notes)
    beta = np.pad(solution.beta, (0, settings.degree - len(solution.beta)))
    scores = propagation.scores(solution.beta, solution.response)
    return Learned(beta, scores, propagation.reached, solution, notes)


def learn_beta(spectrum: Spectrum, settings: Settings) -> tuple[Solution | None, list[str]]:
    """Solve at the highest degree, up to the one asked for, that has a minimiser."""
    if not spectrum.energies.any():
        return None, ["no edge joins two classes, so there is no best β; kept L + L² + L³"]
    problem, notes = Problem(spectrum, settings.degree, settings.mu), []
    while True:
        try:
            return solve(problem, settings.equation, settings.method, box=settings.box), notes
        except UnboundedError:  # never at degree 1, since the signal has energy
            problem = replace(problem, degree=problem.degree - 1)
            notes = [
                f"the labels lie on so few eigenvalues that degree {settings.degree} has no best "
                f"β; used degree {problem.degree}"
            ]


def best_class(scores: Array, shares: Array) -> Indices:
    """Return each row's highest score. A tie goes to the commonest class."""
    order = np.argsort(-shares, kind="stable")
    best: Indices = order[scores[:, order].argmax(axis=1)]
    return best


def dense(L: MatrixLike) -> Array:
    """Return L as an array, without a copy if it is one."""
    matrix: Array = L.toarray() if sparse.issparse(L) else L
    return matrix


def _spectrum(L: MatrixLike, Y: Array, seed: int, as_given: bool) -> Spectrum:
    return spectrum_of(dense(L), Y, None, as_given=as_given)
