"""Run a conic solver, and re-solve until the recomputed gap says that the answer is right."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from typing import Any

import cvxpy as cp
import numpy as np

from msgl_cvx.arrays import Array, require_choice
from msgl_cvx.errors import ConvergenceError, InputError
from msgl_cvx.program import Program
from msgl_cvx.solution import Solution, certified
from msgl_cvx.spectral.polynomial import Polynomial

#: Tight settings: at their defaults the solvers stop with β right to about five digits.
SETTINGS: dict[str, dict[str, Any]] = {
    "CLARABEL": {
        "tol_gap_abs": 1e-12,
        "tol_gap_rel": 1e-13,
        "tol_feas": 1e-12,
        "max_step_fraction": 0.9,  # longer steps stall near the exponential cone's boundary
        "accept_unknown": True,  # even a stalled point can condition the next solve
    },
    "ECOS": {"abstol": 1e-12, "reltol": 1e-13, "feastol": 1e-12, "max_iters": 200},
    "SCS": {"eps_abs": 1e-11, "eps_rel": 1e-11, "max_iters": 2000},
}
#: β's error goes as the square root of the gap, so a solver aims this far below the tolerance,
AIM = 1e-8
#: and the next one is tried unless it gets this far.
ENOUGH = 1e-6
#: A solver gives up after this many solves in a row that do not halve its best gap.
PATIENCE = 2
MAX_SOLVES = 12

#: Yields a solver's answers, each conditioned by the one before.
Attempts = Callable[[str], Iterator[Polynomial]]


class ReportedInfeasible(ConvergenceError):
    """A solver says that there is no feasible point, which need not be true."""


def choose(solver: str | None, able: Sequence[str]) -> list[str]:
    """Return the named solver, or else all the ``able`` ones that are installed."""
    installed = [name for name in able if name in cp.installed_solvers()]
    if solver is None:
        return installed
    name = solver.upper() if isinstance(solver, str) else solver
    require_choice(name, "solver", able)
    if name not in installed:
        raise InputError(f"solver {name} is not installed; use {' or '.join(installed)}")
    return [name]


def run(statement: cp.Problem, x: cp.Expression, solver: str) -> Array:
    """Return the solver's point, whatever it thinks of it."""
    try:
        # SCS prints warnings of its own, and every answer is checked anyway.
        with warnings.catch_warnings(), np.errstate(all="ignore"), redirect_stdout(io.StringIO()):
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            statement.solve(solver=solver, warm_start=False, **SETTINGS[solver])
    except cp.SolverError as error:
        raise ConvergenceError("it failed") from error
    if statement.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
        raise ReportedInfeasible("it took the program for infeasible")
    if x.value is None or not np.isfinite(x.value).all():
        raise ConvergenceError(f"it returned no point, with the status {statement.status!r}")
    return np.array(x.value, dtype=np.float64)


def best_answer(
    program: Program, attempts: Attempts, solvers: list[str], method: str, tol: float
) -> Solution:
    """Try each solver until one does well enough. Return the best answer if it meets ``tol``."""
    found: list[Solution] = []
    reports = []
    for solver in solvers:
        gaps: list[float] = []
        report = ""
        try:
            for _, candidate in zip(range(MAX_SOLVES), attempts(solver), strict=False):
                try:
                    found.append(certified(program, candidate, method, solver, tol))
                except ConvergenceError as error:
                    report = str(error)
                    continue
                gaps.append(found[-1].exact_gap)
                if gaps[-1] <= AIM * tol:
                    return found[-1]
                if min(gaps[-PATIENCE:]) > min(gaps[:-PATIENCE], default=np.inf) / 2:
                    break
        except ConvergenceError as error:
            report = str(error)
        if min(gaps, default=np.inf) <= ENOUGH * tol:
            break
        reports.append(f"{solver}: " + (f"its best gap was {min(gaps):.1e}" if gaps else report))
    best = min(found, key=lambda solution: solution.exact_gap, default=None)
    if best is None or best.exact_gap > tol:
        raise ConvergenceError(
            f"{method} did not reach a gap of {tol:.1e} on Eq. {program.equation} "
            f"({'; '.join(reports)}). Try method='frank-wolfe', or a lower degree"
        )
    return best
