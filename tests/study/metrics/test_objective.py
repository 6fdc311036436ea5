"""The matrix products, against sums over pairs and finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

import msgl_cvx as msgl
from msgl_cvx.study.metrics.objective import Objective, TwoClassObjective

SEEDS = st.integers(0, 10_000)


def draw(seed, classes=2):
    rng = np.random.default_rng(seed)
    n, K = rng.integers(5, 15), rng.integers(1, 6)
    U, direction = np.tril(rng.standard_normal((K, K))) / 2, rng.standard_normal((K, K))
    labels = rng.permutation(np.arange(n) % classes)
    return 3 + rng.standard_normal((n, K)) / 2, labels, U, direction + direction.T


def pairs(F, M):
    d = F[:, None] - F
    return d, np.exp(-np.einsum("ija,ab,ijb->ij", d, M, d))


def slope(function, h=1e-6):
    return pytest.approx((function(h) - function(-h)) / (2 * h), rel=1e-6, abs=1e-7)


@given(SEEDS, st.integers(2, 4))
def test_the_value_is_the_quadratic_form_of_eq_2(seed, classes):
    F, labels, U, _ = draw(seed, classes)
    M, Y = U @ U.T, msgl.one_hot(labels)
    expected = pytest.approx(np.trace(Y.T @ msgl.normalised_laplacian(pairs(F, M)[1]) @ Y))
    assert Objective(F, Y).value(M) == expected
    assert Objective(F, Y).value_and_gradient(M)[0] == expected


@given(SEEDS, st.integers(2, 4))
def test_pdcone_s_gradient_matches_finite_differences(seed, classes):
    F, labels, U, direction = draw(seed, classes)
    objective, M = Objective(F, msgl.one_hot(labels)), U @ U.T
    gradient = objective.value_and_gradient(M)[1]
    assert np.vdot(gradient, direction) == slope(lambda h: objective.value(M + h * direction))


@given(SEEDS)
def test_cholesky_s_gradient_matches_finite_differences(seed):
    F, labels, U, direction = draw(seed)
    objective, E = Objective(F, msgl.one_hot(labels)), np.tril(direction)
    gradient = 2 * objective.value_and_gradient(U @ U.T)[1] @ U
    assert np.vdot(gradient, E) == slope(lambda h: objective.value((U + h * E) @ (U + h * E).T))


@pytest.mark.parametrize("values", [[1.0, 2.0], [-1.0, 1.0]], ids=["hbnb", "sgml and pgml"])
@given(seed=SEEDS)
def test_the_surrogate_s_gradient_matches_finite_differences(values, seed):
    F, labels, U, direction = draw(seed)
    x, M = np.array(values)[labels], U @ U.T
    G = TwoClassObjective(F, x).surrogate_gradient(M)
    jumps = (x[:, None] - x) ** 2
    expected = slope(lambda h: np.vdot(pairs(F, M + h * direction)[1], jumps))
    whole = G.rows(np.arange(len(M)))
    assert G.along(direction) == expected
    assert np.vdot(whole, direction) == expected
    assert whole == pytest.approx(whole.T)
    assert G.diagonal() == pytest.approx(whole.diagonal())


@given(SEEDS)
def test_the_curvature_is_its_sum_over_pairs(seed):
    F, labels, U, direction = draw(seed)
    x, M, direction = 2.0 * labels - 1, U @ U.T, direction * (direction > -1)
    d, W = pairs(F, M)
    expected = np.einsum("ab,ij,ija,ijb", direction**2, W * (x[:, None] - x) ** 2, d**2, d**2)
    curvature = TwoClassObjective(F, x).surrogate_curvature(coo_array(M), coo_array(direction))
    assert curvature == pytest.approx(expected)
