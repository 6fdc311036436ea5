"""The paper's experiments: its data, its competitors and its tables."""
