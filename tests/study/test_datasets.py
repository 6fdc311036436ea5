from pathlib import Path

import numpy as np
import pooch
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris

from msgl_cvx import InputError
from msgl_cvx.study import datasets, download, published

EVERY_SET = datasets.BINARY | datasets.MULTI_CLASS | datasets.LARGE | datasets.TIME_SERIES


def registry():
    store = pooch.Pooch("", "")
    store.load_registry(download.CHECKSUMS)
    return store.registry


@pytest.fixture
def iris(tmp_path, monkeypatch):
    """scikit-learn's iris in place of the paper's: its samples, its text, and where that goes."""
    X, y = load_iris(return_X_y=True)
    monkeypatch.setitem(datasets.MULTI_CLASS, "iris", ("iris.data", datasets.digest((X, y))))
    (tmp_path / "datasets").mkdir()
    text = "".join(",".join(f"{x:g}" for x in row) + "\n" for row in np.c_[X, 5 * y + 5])
    return (X, y), text, tmp_path / "datasets/iris.data"


def test_every_set_has_a_checksum():
    assert {Path(file).name for file in registry()} == {file for file, *_ in EVERY_SET.values()}


@pytest.mark.parametrize(
    ("table", "sets"), [(3, datasets.BINARY), (5, datasets.MULTI_CLASS), (8, datasets.TIME_SERIES)]
)
def test_the_published_rows_give_the_published_averages(table, sets):
    figures = published.ACCURACY[table]
    for method in {method for _, method in figures}:
        mean = np.mean([figures[name, method] for name in sets])
        assert mean == pytest.approx(figures["average", method], abs=0.01)


@pytest.mark.parametrize(("old", "new"), [("", ""), ("\n", "\r\n"), (",", ";")])
def test_a_file_gives_the_same_samples_however_it_was_saved(iris, tmp_path, old, new):
    (X, y), text, path = iris
    path.write_bytes(text.replace(old, new).encode())
    features, labels = datasets.load("iris", tmp_path)
    assert np.array_equal(features, X)
    assert np.array_equal(labels, y)


@pytest.mark.parametrize("new", ["5.2", "", "about 5"])
def test_a_changed_file_does_not_pass_for_the_paper_s(iris, tmp_path, new):
    _, text, path = iris
    path.write_text(text.replace("5.1", new, 1))
    with pytest.raises(InputError, match=r"iris\.data .* the paper's iris.*Restore it"):
        datasets.load("iris", tmp_path)


@given(st.lists(st.integers(0, 3), min_size=1), st.integers(0, 99), st.sampled_from([0.1, 0.6]))
def test_a_split_takes_its_share_of_each_class(labels, seed, share):
    labels = np.array(labels)
    training = datasets.split(labels, seed, share)
    for label in set(labels):
        taken = training[labels == label]
        assert taken.any()
        assert abs(taken.sum() - max(share * len(taken), 1)) <= 0.5 + 1e-9


def test_the_seed_decides_the_split():
    splits = [datasets.split(np.arange(100) % 2, seed).tobytes() for seed in (0, 1, 2, 0)]
    assert splits[0] == splits[3]
    assert len(set(splits)) == 3


@pytest.mark.data
def test_the_checksums_are_those_of_the_authors_files(data_dir):
    assert registry() == {file: pooch.file_hash(data_dir / file) for file in registry()}


@pytest.mark.data
def test_the_paper_s_sets_load(data_dir):
    sets = {name: datasets.load(name, data_dir) for name in EVERY_SET}
    assert all(sets[name].labels.max() == 1 for name in EVERY_SET.keys() - datasets.MULTI_CLASS)
    assert [sets[name].labels.max() + 1 for name in datasets.MULTI_CLASS] == [5, 6, 3, 3, 3, 6]
    assert sets["WDBC"].features == pytest.approx(load_breast_cancer().data)
    assert sets["CanadaVote"].features.shape == (50, 500)
    assert np.bincount(sets["CanadaVehicle"].labels).tolist() == [203, 15]
