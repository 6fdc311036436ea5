"""The paper's applications: classifiers for tables, graphs and time series, and a denoiser."""
