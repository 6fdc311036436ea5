"""The paper's classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from msgl_cvx.arrays import real_array, symmetric_matrix
from msgl_cvx.graph.features import standardise
from msgl_cvx.graph.laplacian import gaussian_laplacian, normalised_laplacian
from msgl_cvx.graph.lasso import ZETA, graphical_lasso, series_covariance
from msgl_cvx.learn.labels import Labels
from msgl_cvx.learn.pipeline import Settings, best_class, learn
from msgl_cvx.problem import DEGREE, MU


class MSGLClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify the unlabelled rows with a polynomial of the Laplacian that MSGL+ learns."""

    def __init__(
        self,
        degree: int = DEGREE,
        *,
        mu: float = MU,
        affinity: str = "auto",
        metric: Any = None,
        zeta: float = ZETA,
        beta: Any = None,
        equation: int = 9,
        box: float | None = None,
        method: str = "frank-wolfe",
        unlabeled: object = "auto",
    ) -> None:
        self.degree = degree
        self.mu = mu
        self.affinity = affinity
        self.metric = metric
        self.zeta = zeta
        self.beta = beta
        self.equation = equation
        self.box = box
        self.method = method
        self.unlabeled = unlabeled

    def fit(self, X: Any, y: Any) -> Self:
        """Learn β, and label the rows that have no label."""
        X = real_array(X, "X")
        labels = Labels.of(y, len(X), self.unlabeled)
        if self.affinity == "precomputed":
            L = normalised_laplacian(X)
        elif self.affinity == "laplacian":
            L = symmetric_matrix(X, "X")
        elif self.affinity == "lasso":
            L = graphical_lasso(series_covariance(X), self.zeta)
        else:
            f, M = standardise(X, X[labels.known]), self.metric
            L = gaussian_laplacian(
                f, M(f[labels.known], labels.codes[labels.known]) if callable(M) else M
            )
        beta = None if self.beta is None else np.array(self.beta, dtype=np.float64)
        settings = Settings(self.degree, self.mu, self.equation, self.box, self.method, beta)
        learned = learn(L, labels, settings, as_given=self.affinity == "laplacian")
        self.classes_, self.beta_, self.solution_ = labels.classes, learned.beta, learned.solution
        self.notes_ = learned.notes
        self.transduction_ = labels.classes[best_class(learned.scores, labels.shares)]
        return self
