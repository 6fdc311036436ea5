"""The evidence on the paper's claims that its own tables do not give.

Run with one of: paired, box, speed, stopping. It finds the data, and keeps its runs, as
``msgl-cvx reproduce`` does.
"""

import sys
from collections import defaultdict, deque
from functools import partial

import numpy as np
from scipy import stats
from timing import header, row

import msgl_cvx as msgl
from msgl_cvx.study import published
from msgl_cvx.study.experiment import Experiment
from msgl_cvx.study.figures import scaling_trials
from msgl_cvx.study.methods import METHODS, PROPOSED
from msgl_cvx.study.metrics.learners import iterates
from msgl_cvx.study.metrics.steps import AS_PRINTED
from msgl_cvx.study.runs import plan, run

TABLES = (3, 5, 6, 8)
BOX = 100


def trials_of(table):
    return Experiment(table, (), 10, False, None, None).trials()


def runs_of(method, trials):
    return list(run(plan([method], trials)))


def accuracy(trial, classifier):
    features, labels = trial.samples
    classifier.fit(features, np.where(trial.training, labels, np.nan))
    return 100 * np.mean((classifier.transduction_ == labels)[~trial.training])


def lead(first, second):
    """The mean lead in points, with its 95% interval over the seeds."""
    by_seed = defaultdict(list)
    for a, b in zip(first, second, strict=True):
        by_seed[a.trial.seed].append(100 * (a.correct.mean() - b.correct.mean()))
    leads = np.mean(list(by_seed.values()), axis=1)
    return f"{leads.mean():+z.2f} ± {stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads):.2f}"


def paired():
    """MSGL+'s lead over each method on the same splits."""
    header("MSGL+ less", *(f"Table {table}" for table in TABLES))
    trials = [trials_of(table) for table in TABLES]
    ours = [runs_of(PROPOSED, each) for each in trials]
    for name, method in METHODS.items():
        if name != PROPOSED:
            theirs = (runs_of(name, each) for each in trials)
            row(
                [
                    method.title,
                    *(lead(a, b) if b else "" for a, b in zip(ours, theirs, strict=True)),
                ]
            )


def box():
    """Where Eq. 29's box cuts off Eq. 9's answer, and what that costs."""
    header("Table", "Data set", "Runs where the box binds", "MSGL+ less MSGL")
    for table in TABLES:
        trials = trials_of(table)
        for name in dict.fromkeys(trial.name for trial in trials):
            own = [trial for trial in trials if trial.name == name]
            free, boxed = runs_of(PROPOSED, own), runs_of("msgl", own)
            binds = [np.abs(r.outcome.beta).max() > BOX for r in free]
            for a, b, bound in zip(free, boxed, binds, strict=True):
                assert bound or np.array_equal(a.correct, b.correct), name
            if any(binds):
                row([table, name, f"{sum(binds)} of {len(binds)}", lead(free, boxed)])


def speed():
    """Ratios of learning times: by data set in Table 3, and at Figure 4's largest sizes."""

    def seconds(method, trials):
        return np.array([r.outcome.learning_seconds for r in runs_of(method, trials)])

    header("Method", "Data", "Time over MSGL+'s")
    trials = trials_of(3)
    unit = seconds(PROPOSED, trials).reshape(-1, 10).sum(axis=1)
    for name in published.SPEED_GAIN[3]:
        ratios = seconds(name, trials).reshape(-1, 10).sum(axis=1) / unit
        summary = f"mean {ratios.mean():.1f}, from {ratios.min():.1f} to {ratios.max():.1f}"
        row([METHODS[name].title, "Table 3", summary])
    largest = list({trial.name: trial for trial in scaling_trials(None)}.values())
    for trial, ratio in zip(
        largest, seconds("pgml", largest) / seconds(PROPOSED, largest), strict=True
    ):
        row([METHODS["pgml"].title, trial.name, f"{ratio:,.0f}"])


def stopping():
    """Table 3's averages under the stopping rule that the paper's text gives."""

    def metric(method, features, labels):
        return deque(iterates(features, labels, method, AS_PRINTED), maxlen=1).pop()

    header("Method", "Published", "Ours, as printed")
    trials = trials_of(3)
    for name in "cholesky", "pdcone", "hbnb", "sgml", "pgml":
        classifier = msgl.MSGLClassifier(metric=partial(metric, name), beta=[1, 1, 1])
        mean = np.mean([accuracy(trial, classifier) for trial in trials])
        row([METHODS[name].title, published.ACCURACY[3]["average", name], f"{mean:.2f}"])


if __name__ == "__main__":
    {f.__name__: f for f in (paired, box, speed, stopping)}[sys.argv[1]]()
