import numpy as np
import pytest
from sklearn.datasets import make_blobs

import msgl_cvx as msgl


@pytest.fixture(params=[msgl.MSGLClassifier, msgl.MSGLClassifierCV])
def estimator(request):
    return request.param


@pytest.fixture
def blobs():
    """Three clear classes, and their labels with every other one missing."""
    X, y = make_blobs(60, centers=[[0, 6], [6, 0], [-6, -6]], random_state=0)
    return X, y, np.where(np.arange(60) % 2, np.nan, y)
