"""A user's labels, some of them missing, as class numbers."""

import numbers
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from msgl_cvx.arrays import Array, Indices, MatrixLike
from msgl_cvx.errors import InputError
from msgl_cvx.graph.harmonic import Mask
from msgl_cvx.graph.signals import unlabelled


@dataclass(frozen=True, eq=False)
class Labels:
    """The classes, and which node has which."""

    #: The user's own labels, sorted.
    classes: NDArray[Any]
    #: Each node's place in ``classes``, or −1 if it is unlabelled.
    codes: Indices

    @classmethod
    def of(cls, y: MatrixLike, size: int, unlabeled: object = "auto") -> Self:
        """Read ``y``. NaN, None and empty text mark an unlabelled node, as does ``unlabeled``."""
        y = _vector(y, size)
        missing = unlabelled(y) if y.dtype.kind in "OU" else y != y
        if unlabeled is not None and unlabeled != "auto":
            missing[~missing] = y[~missing] == unlabeled
        given = _uniform(y[~missing])
        classes, inverse = np.unique(given, return_inverse=True)
        if classes.dtype.kind == "f" and not (np.isfinite(classes) & _whole(classes)).all():
            raise InputError("Unknown label type: y is continuous or infinite; pass classes")
        if unlabeled == "auto" and not missing.any() and _is_ambiguous(classes):
            raise InputError(
                "y holds −1 beside other integers. Pass unlabeled=-1 if it marks the unlabelled "
                "rows, as in scikit-learn, or unlabeled=None if it is a class"
            )
        if len(classes) < 2:
            found = (
                f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no labelled row"
            )
            raise InputError(f"there is {found}; label rows of at least two classes")
        codes = np.full(size, -1)
        codes[~missing] = inverse
        return cls(classes, codes)

    @property
    def known(self) -> Mask:
        """Which nodes are labelled."""
        return self.codes >= 0

    @property
    def shares(self) -> Array:
        """Each class's share of the labelled nodes."""
        return np.bincount(self.codes[self.known], minlength=len(self.classes)) / self.known.sum()

    @property
    def signal(self) -> Array:
        """Y: one-hot on the labelled nodes, and zero on the rest."""
        return np.equal.outer(self.codes, np.arange(len(self.classes))).astype(np.float64)


def _vector(y: MatrixLike, size: int) -> NDArray[Any]:
    from sklearn.utils import column_or_1d

    if y is None:
        raise InputError("the classifier requires y to be passed, but the target y is None")
    try:
        # NumPy would turn the NaN in a list of texts into the text "nan".
        labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        labels = labels.ravel()[
            column_or_1d(np.arange(labels.size).reshape(labels.shape), warn=True)
        ]
    except ValueError as error:
        raise InputError(str(error)) from error
    if np.ma.is_masked(y):
        labels = np.where(np.ma.getmaskarray(y).ravel(), None, labels)
    if len(labels) != size:
        raise InputError(f"y has {len(labels)} labels, but X has {size} rows")
    return labels


def _uniform(labels: NDArray[Any]) -> NDArray[Any]:
    """Give objects that are all numbers a numeric type, and refuse a mixture."""
    if labels.dtype.kind != "O":
        return labels
    kinds = set(map(type, labels))
    if all(issubclass(kind, numbers.Real | np.bool_) for kind in kinds):
        return np.array(labels.tolist())
    if not all(issubclass(kind, str) for kind in kinds):
        raise InputError(
            "Unknown label type: y must be all numbers or all text. If a number marks the "
            "unlabelled rows, name it, as in unlabeled=-1"
        )
    return labels


def _whole(values: Array) -> Mask:
    return np.equal(values, np.round(values))


def _is_ambiguous(classes: NDArray[Any]) -> bool:
    return classes.dtype.kind in "if" and -1 in classes and classes.tolist() != [-1, 1]
