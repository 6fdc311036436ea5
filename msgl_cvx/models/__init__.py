"""The paper's programs in CVXPY: the ground truth."""
