"""``msgl-cvx solve``."""

from typing import TYPE_CHECKING, Any

import click

from msgl_cvx.cli.common import Command, json_option, show_fields, show_json
from msgl_cvx.cli.inputs import problem_options

if TYPE_CHECKING:
    from msgl_cvx.solution import Solution

#: β's uncertainty is worth a line from here up.
UNCERTAIN = 1e-8


@click.command(cls=Command)
@problem_options
@click.option(
    "--method",
    type=click.Choice(["frank-wolfe", "algorithm-1", "cvxpy", "cvxpy-log-det"]),
    default="frank-wolfe",
)
@click.option("--solver", type=click.Choice(["CLARABEL", "ECOS", "SCS"], case_sensitive=False))
@click.option("--tol", type=float, help="The largest gap to accept.  [default: 1e-10]")
@json_option
def solve(method: str, solver: str | None, tol: float | None, as_json: bool, **given: Any) -> None:
    """Solve the problem in FILE.

    FILE is a table with the class in its last column, or an .npz, .mat or .json bundle that holds
    L, A or X, and y or labels.
    """
    from msgl_cvx import routes
    from msgl_cvx.cli.load import load

    if method == "cvxpy-log-det" and given["equation"] is None:
        given["equation"] = 5
    loaded = load(given)
    program, problem = loaded.program, loaded.program.problem
    solution = routes.solve(
        problem, program.equation, method, box=program.given_box, solver=solver, tol=tol
    )
    if not as_json:
        show_fields({"input": "; ".join(loaded.notes), "problem": program} | _describe(solution))
        return
    names = ["beta", "objective", "gap", "exact_gap", "rounding_limited", "unique"]
    names += ["beta_uncertainty", "method", "solver", "equation", "nullity"]
    names += ["estimated", "objective_uncertainty"]
    show_json(
        {name: getattr(solution, name) for name in names}
        | {"size": problem.size, "degree": problem.degree, "mu": problem.mu}
        | {"box": program.given_box, "iterations": len(solution.trace), "notes": loaded.notes}
    )


def _describe(solution: "Solution") -> dict[str, object]:
    rounds = f", {len(solution.trace)} rounds" if solution.trace else ""
    fields: dict[str, object] = {
        "method": f"{solution.method} on {solution.solver}{rounds}",
        "beta": "  ".join(map(repr, solution.beta.tolist())),
        "objective": f"{solution.objective:.15g}",
        "gap": f"at most {solution.gap:.1e} nats",
    }
    if solution.estimated:
        return fields | {
            "objective": f"{solution.objective:.6g} ± {solution.objective_uncertainty:.2g}",
            "gap": f"estimated to be under {solution.gap:.2g} nats; the spectrum is a quadrature",
        }
    if solution.rounding_limited:
        fields["rounding"] = f"the gap is {solution.exact_gap:.1e} until β is rounded to float64"
    if not solution.unique:
        fields["not unique"] = "other β give the same response, and are optimal too"
    elif solution.beta_uncertainty > UNCERTAIN:
        fields["uncertainty"] = f"round-off leaves β open by about {solution.beta_uncertainty:.0e}"
    return fields
