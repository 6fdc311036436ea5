"""The paper's pipeline on any graph: classify with L + L² + L³, learn β, and classify again."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse

from msgl_cvx.arrays import Array, Mask, MatrixLike
from msgl_cvx.errors import ConvergenceError, UnboundedError
from msgl_cvx.graph.harmonic import conjugate_gradients, direct_harmonic, reached, times_polynomial
from msgl_cvx.learn.graphs import Graph
from msgl_cvx.learn.labels import Labels
from msgl_cvx.problem import DEGREE, MU, Problem
from msgl_cvx.routes import solve
from msgl_cvx.solution import Solution
from msgl_cvx.spectral.lanczos import quadrature_of
from msgl_cvx.spectral.polynomial import evaluate, from_beta
from msgl_cvx.spectral.spectrum import Spectrum, spectrum_of

#: L + L² + L³, the paper's baseline.
BASELINE = np.ones(3)
#: Up to this many nodes the default graph is dense, and the spectrum of any graph is exact.
EXACT_NODES = 5_000
#: Up to this many, a direct solve takes no longer than conjugate gradients.
DIRECT_NODES = 100
#: Where a direct solve is there to fall back on, ask much of the iteration and give up early.
TIGHT, FEW_STEPS = 1e-9, 300
#: A larger graph's relative residual, and the steps allowed for it.
LOOSE, MANY_STEPS = 1e-5, 20_000


@dataclass(frozen=True)
class Settings:
    """How to learn β. These are the arguments of ``Problem`` and ``solve``."""

    degree: int = DEGREE
    mu: float = MU
    equation: int = 9
    box: float | None = None
    method: str = "frank-wolfe"
    nullity: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Learned:
    """A polynomial, and where it came from."""

    beta: Array
    #: None if β was given, or if there is no best one.
    solution: Solution | None = None
    #: Where the learning had to depart from what was asked.
    notes: list[str] = field(default_factory=list)

    def response(self, eigenvalues: Array) -> Array:
        """Return Σ β_i λ^i, without cancellation. Round-off never makes it negative."""
        if self.solution:
            return np.maximum(self.solution.response(eigenvalues), 0.0)
        return np.maximum(evaluate(from_beta(self.beta), eigenvalues), 0.0)

    @property
    def diagonal(self) -> float:
        """The mean diagonal entry of 𝓛. Without a spectrum, its size if L is near I."""
        if self.solution is None:
            return abs(float(self.beta.sum())) or 1.0
        problem = self.solution.program.problem
        return float(problem.multiplicities @ self.solution.response()) / problem.size


@dataclass(frozen=True, eq=False)
class Propagation:
    """Labels on a graph, to be spread by any polynomial of L."""

    graph: Graph
    labels: Labels
    settings: Settings

    @cached_property
    def reached(self) -> Mask:
        """Which nodes some label reaches."""
        return reached(self.graph.L, self.labels.known)

    def learn(self) -> Learned:
        """Learn β from the true labels, and the baseline's for the other nodes."""
        guessed = replace(self.labels, codes=self.labels.best(self.scores(Learned(BASELINE))))
        spectrum = signal_spectrum(self.graph, guessed.signal, self.settings)
        return learn_beta(spectrum, self.settings)

    def scores(self, learned: Learned) -> Array:
        """Return Y_l, with −𝓛_uu† 𝓛_ul Y_l on the other nodes, less each row's mean."""
        F, free = self.labels.signal, self.reached & ~self.labels.known
        # Only differences between classes matter, which saves one column.
        differences = F[:, 1:] - F[:, :1]
        if free.any():
            differences = self._harmonic(differences, free, learned)
        F[:, 0], F[:, 1:] = 0.0, differences
        F -= differences.sum(axis=1, keepdims=True) / F.shape[1]
        return F

    def _harmonic(self, Y: Array, free: Mask, learned: Learned) -> Array:
        L, mu = self.graph.L, self.settings.mu
        times = partial(times_polynomial, L, learned.beta, mu)
        if len(Y) > EXACT_NODES:
            return Y - conjugate_gradients(times, times(Y), free, LOOSE, MANY_STEPS)
        if len(Y) > DIRECT_NODES:
            with suppress(ConvergenceError):
                return Y - conjugate_gradients(times, times(Y), free, TIGHT, FEW_STEPS)
        eigenvalues, V = linalg.eigh(_dense(L), driver="evd")
        return direct_harmonic(V, learned.response(eigenvalues) + mu, Y, free)


def signal_spectrum(graph: Graph, Y: Array, settings: Settings) -> Spectrum:
    """Return the exact spectrum of a small graph, or an estimate for a large one."""
    if len(Y) <= EXACT_NODES:
        return spectrum_of(_dense(graph.L), Y, settings.nullity, as_given=graph.as_given)
    return quadrature_of(
        graph.L,
        Y,
        settings.degree,
        nullity=settings.nullity,
        seed=settings.seed,
        null_vector=graph.null_vector,
        as_given=graph.as_given,
    )


def learn_beta(spectrum: Spectrum, settings: Settings) -> Learned:
    """Solve at the highest degree, up to the one asked for, that has a minimiser."""
    if not spectrum.energies.any():
        note = "the labels lie in the graph's null space, so no β is best; kept the baseline"
        return Learned(np.ones(min(settings.degree, len(BASELINE))), None, [note])
    problem = Problem(spectrum, settings.degree, settings.mu)
    notes: list[str] = []
    while True:
        try:
            solution = solve(problem, settings.equation, settings.method, box=settings.box)
        except UnboundedError:  # never at degree 1, since the signal has energy
            problem = replace(problem, degree=problem.degree - 1)
            notes = [
                f"the labels lie on so few eigenvalues that no β of degree {settings.degree} is "
                f"best; used degree {problem.degree}"
            ]
        else:
            return Learned(solution.beta, solution, notes)


def _dense(L: MatrixLike) -> Array:
    matrix: Array = L.toarray() if sparse.issparse(L) else L
    return matrix
