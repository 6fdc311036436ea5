from dataclasses import replace

import numpy as np
import pytest

import msgl_cvx as msgl
from msgl_cvx.study import methods, runs
from msgl_cvx.study.datasets import Samples
from msgl_cvx.study.methods import METHODS, attempt
from msgl_cvx.study.trials import quick_sets, split_trials


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MSGL_CVX_CACHE", str(tmp_path))


@pytest.fixture(scope="module")
def trials():
    return split_trials(5, {"wine": quick_sets(5)["wine"]}, 3)


@pytest.fixture
def fits(monkeypatch):
    """A list that grows with each classifier that is made."""
    made, make = [], methods._classifier
    monkeypatch.setattr(methods, "_classifier", lambda *given: made.append(given) or make(*given))
    return made


def classify(L, beta, Y, known):
    P = sum(b * np.linalg.matrix_power(L, i) for i, b in enumerate(beta, 1))
    Y = Y.copy()
    Y[~known] = -np.linalg.pinv(P[~known][:, ~known]) @ P[~known][:, known] @ Y[known]
    return Y.argmax(axis=1)


@pytest.mark.parametrize(
    ("name", "metric", "equation"),
    [
        ("baseline", None, None),
        ("pdcone", "pdcone", None),
        ("msgl", None, 29),
        ("msgl+", None, 9),
        ("cholesky-msgl+", "cholesky", 9),
    ],
)
def test_each_column_is_the_paper_s_pipeline(trials, name, metric, equation):
    (X, y), known, method = trials[0].samples, trials[0].training, METHODS[name]
    assert (method.metric, method.equation) == (metric, equation)
    F = (X - X[known].mean(axis=0)) / X[known].std(axis=0, ddof=1)
    F /= np.linalg.norm(F, axis=1, keepdims=True)
    M = msgl.learn_metric(F[known], y[known], method.metric) if method.metric else None
    L, Y, beta = msgl.normalised_laplacian(msgl.gaussian_weights(F, M)), np.eye(3)[y], np.ones(3)
    if method.equation:
        guessed = np.eye(3)[classify(L, beta, Y, known)]
        beta = msgl.solve(msgl.Problem.from_laplacian(L, guessed), method.equation, "cvxpy").beta
    outcome = attempt(method, trials[0])
    assert outcome.beta == pytest.approx(beta, rel=1e-4)
    assert np.array_equal(outcome.predicted, classify(L, beta, Y, known))


@pytest.mark.parametrize("name", ["cholesky", "msgl+", "tuned"])
def test_no_method_sees_the_test_labels(trials, name):
    trial = trials[0]
    X, y = trial.samples
    scrambled = replace(trial, samples=Samples(X, np.where(trial.training, y, (y + 1) % 3)))
    first, second = (attempt(METHODS[name], t).predicted for t in (trial, scrambled))
    assert np.array_equal(first, second)


def test_an_interrupted_job_resumes_where_it_stopped(trials, fits):
    tasks = runs.plan(["baseline"], trials)
    first = next(runs.run(tasks))
    assert len(fits) == 1
    again, *_ = runs.run(tasks)
    assert again.outcome.seconds == first.outcome.seconds
    assert len(fits) == 3


def test_other_data_settings_or_code_are_run_afresh(trials, fits, monkeypatch):
    def is_fresh(trial):
        fits.clear()
        list(runs.run([("baseline", trial)]))
        return bool(fits)

    trial, (X, y) = trials[0], trials[0].samples
    assert is_fresh(trial)
    assert not is_fresh(replace(trial, samples=Samples(X.copy(), y)))
    assert is_fresh(replace(trial, samples=Samples(X + np.eye(*X.shape), y)))
    assert is_fresh(replace(trial, training=~trial.training))
    monkeypatch.setitem(METHODS, "baseline", replace(METHODS["baseline"], equation=9))
    assert is_fresh(trial)
    monkeypatch.setattr(runs, "fingerprint", lambda: "other code")
    runs._cached_attempt.cache_clear()
    assert is_fresh(trial)


def test_the_fingerprint_follows_the_source(tmp_path):
    for name, text in ("a", "STEP = 1"), ("b", "STEP = 1"), ("c", "STEP = 2"):
        (tmp_path / name / "deep").mkdir(parents=True)
        (tmp_path / name / "deep/module.py").write_text(text)
    a, b, c = (runs.fingerprint(tmp_path / name) for name in "abc")
    assert a == b != c


def test_workers_give_the_same_runs_and_fill_the_same_cache(trials, fits):
    tasks = runs.plan(["msgl+"], trials)
    parallel = list(runs.run(tasks, jobs=2))
    list(runs.run(tasks))
    assert not fits
    for run in parallel:
        assert run.outcome.beta == pytest.approx(attempt(METHODS["msgl+"], run.trial).beta)


def test_a_failure_names_its_run(trials):
    with pytest.raises(msgl.InputError, match=r"sgml on wine, seed 1: .*two classes"):
        list(runs.run([("sgml", trials[1])]))
