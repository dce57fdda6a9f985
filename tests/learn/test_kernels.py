import numpy as np
import pytest
from scipy.sparse import csr_array

from profiler.learn.kernels.products import column_sums, product


@pytest.mark.parametrize("features", [1, 3, 40])
@pytest.mark.parametrize("width", [1, 5, 16, 35])
def test_products_equal_scipys(features, width):
    rng = np.random.default_rng(0)
    matrix = csr_array(rng.random((30, features), np.float32) * (rng.random((30, features)) < 0.5))
    weights, by_row = (rng.normal(size=(n, width)).astype(np.float32) for n in (features, 30))
    by_row[::3] = 0
    np.testing.assert_allclose(product(matrix, weights), matrix @ weights, atol=1e-5)
    np.testing.assert_allclose(column_sums(matrix, by_row), matrix.T @ by_row, atol=1e-5)
    present = column_sums(matrix, by_row, presence=True)
    np.testing.assert_allclose(present, (matrix != 0).T @ by_row, atol=1e-5)
