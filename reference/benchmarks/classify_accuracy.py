"""Measure the classifiers and scikit-learn's on the same stratified splits.

Usage: classify_accuracy.py GROUP [SHARE [SPLITS]]. GROUP is binary (Table 3), multi-class
(Table 5) or unseen. The first two need the paper's data, in the folder that MSGL_CVX_DATA names.
The self-tuning classifier was designed on those two. Of the unseen sets, only quantiles and Hastie
shaped it: they are why its discriminant may use squares.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets as bundled
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC
from timing import header, row

import msgl_cvx as msgl
from msgl_cvx.study import datasets

FOLDS = KFold(3, shuffle=True, random_state=0)


def svm():
    """An RBF machine on standardised features, with C and γ chosen by cross-validation."""
    grid = {"C": [0.1, 1, 10, 100], "gamma": ["scale", 0.01, 0.1, 1]}
    return make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=FOLDS))


def forest():
    return RandomForestClassifier(random_state=0)


def spreading(X, y, training):
    """LabelSpreading, with the RBF kernel's width chosen by hiding a third of the labels."""
    X, labelled = StandardScaler().fit_transform(X), np.flatnonzero(training)

    def spread(gamma, hidden):
        partly = np.where(training, y, -1)
        partly[hidden] = -1
        return LabelSpreading(gamma=gamma / X.shape[1]).fit(X, partly).transduction_

    def score(gamma):
        folds = (labelled[fold] for _, fold in FOLDS.split(labelled))
        return sum(np.sum(spread(gamma, fold)[fold] == y[fold]) for fold in folds)

    return spread(max((1, 3, 10, 30, 100), key=score), [])


def unseen():
    """Sets that come inside scikit-learn, or that it generates."""
    sets = {
        "wine": bundled.load_wine(return_X_y=True),
        "digits": bundled.load_digits(return_X_y=True),
        "circles": bundled.make_circles(500, noise=0.15, factor=0.6, random_state=0),
        "blobs": bundled.make_blobs(600, 8, centers=5, cluster_std=6, random_state=0),
        "quantiles": bundled.make_gaussian_quantiles(n_samples=600, n_features=5, random_state=0),
        "Hastie": bundled.make_hastie_10_2(800, random_state=0),
    }
    for name, (X, value) in {
        "progression": bundled.load_diabetes(return_X_y=True),
        "Friedman 3": bundled.make_friedman3(500, noise=0.1, random_state=0),
        "Friedman 2": bundled.make_friedman2(500, noise=100, random_state=0),
        "sparse linear": bundled.make_sparse_uncorrelated(400, 20, random_state=0),
    }.items():
        sets[name] = X, value > np.median(value)
    X, turn = bundled.make_swiss_roll(800, noise=0.5, random_state=0)
    sets["Swiss roll"] = X, turn // 2.5
    X, turn = bundled.make_s_curve(600, noise=0.2, random_state=0)
    sets["S curve"] = X, turn // 2 % 2
    X, topics = bundled.make_multilabel_classification(500, 30, random_state=0)
    sets["word counts"] = X, topics[:, 0]
    return {name: (X, np.unique(y, return_inverse=True)[1]) for name, (X, y) in sets.items()}


def answers(X, y, training):
    """Return each method's classes for the rows outside ``training``."""
    partly, test = np.where(training, y, np.nan), ~training
    found = {"baseline": msgl.MSGLClassifier(beta=[1, 1, 1]).fit(X, partly).transduction_[test]}
    for name, model in (("paper", msgl.MSGLClassifier()), ("tuned", msgl.MSGLClassifierCV())):
        found[name] = model.fit(X, partly).transduction_[test]
        found[f"{name}, predict"] = model.fit(X[training], y[training]).predict(X[test])
    for name, model in (("SVM", svm()), ("forest", forest())):
        found[name] = model.fit(X[training], y[training]).predict(X[test])
    return found | {"spreading": spreading(X, y, training)[test]}


def main(group, share="0.6", splits="10"):
    if group == "unseen":
        sets = unseen()
    else:
        names = {"binary": datasets.BINARY, "multi-class": datasets.MULTI_CLASS}[group]
        sets = {name: datasets.load(name, Path(os.environ["MSGL_CVX_DATA"])) for name in names}
    means = []
    for name, (X, y) in sets.items():
        scores = []
        for seed in range(int(splits)):
            training = datasets.split(y, seed, float(share))
            found = answers(X, y, training)
            scores.append([100 * np.mean(classes == y[~training]) for classes in found.values()])
        if not means:
            header("data", *found)
        means.append(np.mean(scores, axis=0))
        row([name, *(f"{mean:.1f}" for mean in means[-1])])
    row(["mean", *(f"{mean:.2f}" for mean in np.mean(means, axis=0))])


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # LabelSpreading warns wherever its kernel underflows
    main(*sys.argv[1:])
