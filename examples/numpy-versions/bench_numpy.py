"""Operations whose speed has changed between NumPy releases. Each checks its result."""

import numpy as np

RANDOM = np.random.default_rng(0)


def test_sort(benchmark):
    values = RANDOM.random(200_000)
    ordered = benchmark(np.sort, values)
    assert (np.diff(ordered) >= 0).all()


def test_matrix_product(benchmark):
    matrix = RANDOM.random((256, 256))
    product = benchmark(np.matmul, matrix, matrix)
    assert np.isclose(product[3, 5], (matrix[3] * matrix[:, 5]).sum())


def test_string_search(benchmark):
    words = np.array([f"item-{number}" for number in range(20_000)])
    positions = benchmark(np.char.find, words, "99")
    assert positions[99] == len("item-")
