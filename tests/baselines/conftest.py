import numpy as np
import pytest


@pytest.fixture
def table():
    """A curve of the first input, a slope on the second, none on the third, and noise of 0.1."""

    def draw(rows, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-2, 2, (rows, 3))
        return x, np.sin(2 * x[:, 0]) + 0.5 * x[:, 1] + rng.normal(0, 0.1, rows)

    return draw
