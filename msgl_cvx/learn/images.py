"""Binary image denoising."""

import numpy as np

from msgl_cvx.arrays import Array


def pixel_features(noisy: Array) -> Array:
    """Return the paper's features: each pixel's noisy intensity, row and column, row by row."""
    rows, columns = np.indices(noisy.shape)
    return np.column_stack([noisy.ravel(), rows.ravel(), columns.ravel()]).astype(np.float64)
