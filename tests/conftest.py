import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import msgl_cvx as msgl
from msgl_cvx.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder that holds the paper's data."""
    folder = os.environ.get("MSGL_CVX_DATA")
    if not folder:
        pytest.fail("set MSGL_CVX_DATA to the folder that holds the paper's data")
    return Path(folder)


@pytest.fixture(scope="session")
def path_problem():
    """The unweighted path on six nodes, with y = (1, 1, 1, 1, −1, −1)."""
    return msgl.Problem.from_adjacency(np.eye(6, k=1) + np.eye(6, k=-1), [1, 1, 1, 1, -1, -1])


@pytest.fixture
def cli():
    """Run ``msgl-cvx`` in this process. An exception that escapes it fails the test."""

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run
