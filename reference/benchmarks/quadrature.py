"""Measure the Lanczos estimate against the exact spectrum, on graphs of 3,000 to 5,000 nodes."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from timing import header, row

import msgl_cvx as msgl
from msgl_cvx.arrays import Array, Indices, MatrixLike

SEEDS = 10


def grid(rng: np.random.Generator, n: int) -> tuple[MatrixLike, Indices]:
    side = int(n**0.5)
    path = sparse.diags_array([np.ones(side - 1)] * 2, offsets=[1, -1])
    x, y = np.divmod(np.arange(side**2), side)
    return sparse.kronsum(path, path), (np.hypot(x, y) < rng.uniform(0.4, 0.9) * side).astype(int)


def nearest_neighbour(rng: np.random.Generator, n: int) -> tuple[MatrixLike, Indices]:
    classes, dimension = rng.integers(3, size=n), rng.integers(2, 8)
    points = rng.normal(size=(3, dimension))[classes] * 2 + rng.normal(size=(n, dimension))
    nearest = KDTree(points).query(points, 11)[1][:, 1:]
    A = sparse.csr_array((np.ones(10 * n), nearest.ravel(), 10 * np.arange(n + 1)), (n, n))
    return A.maximum(A.T), classes


def block_model(rng: np.random.Generator, n: int) -> tuple[MatrixLike, Indices]:
    classes = rng.integers(rng.integers(2, 6), size=n)
    i, j = rng.integers(n, size=(2, 40 * n))
    kept = (classes[i] == classes[j]) | (rng.random(len(i)) < 10 ** rng.uniform(-3.5, -1))
    A = sparse.csr_array((np.ones(kept.sum()), (i[kept], j[kept])), (n, n))
    return A.maximum(A.T), classes


def true_gap(exact: msgl.Problem, estimate: msgl.Solution) -> float:
    optimum = msgl.solve(exact).response() + exact.mu
    r: Array = (estimate.response(exact.eigenvalues) + exact.mu) / optimum
    return float(exact.multiplicities @ (r - 1 - np.log(r))) if r.min() > 0 else np.inf


def main() -> None:
    header("graphs", "runs", "median gap", "worst gap", "under 0.5", "covered", "median reported")
    for family in (grid, nearest_neighbour, block_model):
        found = []
        for case, (size, noise) in enumerate([(3000, 0.0), (3500, 0.1), (4000, 0.02), (5000, 0.0)]):
            rng = np.random.default_rng(case)
            A, classes = family(rng, size)
            flipped = rng.random(len(classes)) < noise
            Y = msgl.one_hot(np.where(flipped, rng.permutation(classes), classes))
            exact = msgl.Problem.from_adjacency(A, Y)
            for seed in range(SEEDS):
                problem = msgl.Problem.from_adjacency(A, Y, spectrum="lanczos", seed=seed)
                solution = msgl.solve(problem)
                found.append((true_gap(exact, solution), solution.gap))
        gaps, reported = np.array(found).T
        row(
            [
                family.__name__.replace("_", " "),
                len(gaps),
                f"{np.median(gaps):.2g}",
                f"{gaps.max():.2g}",
                f"{np.mean(gaps < 0.5):.0%}",
                f"{np.mean(gaps <= reported):.0%}",
                f"{np.median(reported):.2g}",
            ]
        )


if __name__ == "__main__":
    main()
