"""The scaling that the paper's experiments apply to features."""

import numpy as np

from msgl_cvx.arrays import EPS, Array


def standardise(features: Array, training: Array | None = None) -> Array:
    """Standardise each column by the ``training`` rows, then scale each row to unit length.

    A column that is constant on the training rows becomes zero, and so does a row that equals
    their mean.
    """
    training = features if training is None else training
    size = np.abs(training).max(axis=0)
    varies = np.ptp(training, axis=0) > 4 * EPS * size
    scores = np.zeros_like(features)
    if not varies.any():
        return scores
    # Dividing by the size first keeps the squares in range.
    columns, sample = features[:, varies] / size[varies], training[:, varies] / size[varies]
    offsets = columns - sample.mean(axis=0)
    # An offset that is only the mean's round-off must not be blown up to unit length.
    offsets[np.abs(offsets) <= 16 * EPS] = 0.0
    scores[:, varies] = offsets / sample.std(axis=0, ddof=1)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    scores /= np.where(lengths > 0, lengths, 1.0)
    return scores
