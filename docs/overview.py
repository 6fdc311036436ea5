"""Draw the README's figure: python docs/overview.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

import msgl_cvx as msgl
from msgl_cvx import plot

X, classes = make_moons(16, noise=0.2, random_state=3)
problem = msgl.Problem.from_features(X, msgl.one_hot(classes), metric=3 * np.eye(2))
paper, fast = msgl.solve(problem, method="algorithm-1"), msgl.solve(problem)

figure = Figure(figsize=(14, 4.2), layout="constrained")
left, middle, right = figure.subplots(1, 3)
plot.response(fast, left)
plot.convergence(paper, fast, ax=middle)
plot.polygon(paper, right)
figure.savefig(Path(__file__).parent / "_static" / "overview.png", dpi=90)
