"""MSGL+: learn a polynomial of a graph Laplacian by a small convex program.

Each name loads its module on first use, so importing the package costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgl_cvx.version import __version__ as __version__

_HOMES = {
    "certify.proof": ("Proof", "prove"),
    "errors": (
        "ConvergenceError",
        "InfeasibleError",
        "InputError",
        "MSGLError",
        "Refused",
        "UnboundedError",
    ),
    "graph.laplacian": ("gaussian_weights", "normalised_laplacian"),
    "graph.signals": ("one_hot",),
    "learn.classifier": ("MSGLClassifier",),
    "learn.images": ("Denoised", "denoise"),
    "learn.tuned": ("MSGLClassifierCV",),
    "models.extend": ("Model",),
    "oracle.cases": ("Case",),
    "oracle.judge": ("Result",),
    "oracle.report": ("Report",),
    "oracle.runs": ("conform",),
    "oracle.verdict": ("Verdict", "check"),
    "problem": ("Problem",),
    "routes": ("model", "solve"),
    "solution": ("Iteration", "Solution"),
    "study.metrics.learners": ("learn_metric",),
}

if TYPE_CHECKING:
    from msgl_cvx.certify.proof import Proof as Proof
    from msgl_cvx.certify.proof import prove as prove
    from msgl_cvx.errors import ConvergenceError as ConvergenceError
    from msgl_cvx.errors import InfeasibleError as InfeasibleError
    from msgl_cvx.errors import InputError as InputError
    from msgl_cvx.errors import MSGLError as MSGLError
    from msgl_cvx.errors import Refused as Refused
    from msgl_cvx.errors import UnboundedError as UnboundedError
    from msgl_cvx.graph.laplacian import gaussian_weights as gaussian_weights
    from msgl_cvx.graph.laplacian import normalised_laplacian as normalised_laplacian
    from msgl_cvx.graph.signals import one_hot as one_hot
    from msgl_cvx.learn.classifier import MSGLClassifier as MSGLClassifier
    from msgl_cvx.learn.images import Denoised as Denoised
    from msgl_cvx.learn.images import denoise as denoise
    from msgl_cvx.learn.tuned import MSGLClassifierCV as MSGLClassifierCV
    from msgl_cvx.models.extend import Model as Model
    from msgl_cvx.oracle.cases import Case as Case
    from msgl_cvx.oracle.judge import Result as Result
    from msgl_cvx.oracle.report import Report as Report
    from msgl_cvx.oracle.runs import conform as conform
    from msgl_cvx.oracle.verdict import Verdict as Verdict
    from msgl_cvx.oracle.verdict import check as check
    from msgl_cvx.problem import Problem as Problem
    from msgl_cvx.routes import model as model
    from msgl_cvx.routes import solve as solve
    from msgl_cvx.solution import Iteration as Iteration
    from msgl_cvx.solution import Solution as Solution
    from msgl_cvx.study.metrics.learners import learn_metric as learn_metric
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
