"""Kernels on CSR matrices, for a few rows at a time. SciPy's own overhead would be most of that."""

import numpy as np
from numba import njit
from scipy import sparse


def spread(
    matrix: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray, size: int = 0
) -> np.ndarray:
    """The weighted sum of some rows, as a dense vector of at least `size`. Later rows are empty."""
    total = np.zeros(max(size, matrix.shape[1]), np.float32)
    _add(matrix.indptr, matrix.indices, matrix.data, rows, weights.astype(np.float32), total)
    return total


def cells(matrix: sparse.csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows][:, columns]`, dense. Each row is sorted."""
    return _cells(matrix.indptr, matrix.indices, matrix.data, rows, columns)


def products(matrix: sparse.csr_matrix, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`matrix[rows] @ matrix[others].T`, dense. Each row is sorted."""
    return _products(matrix.indptr, matrix.indices, matrix.data, rows, others)


def pruned(dense: np.ndarray, count: int) -> sparse.csr_matrix:
    """With each row's `count` entries of the greatest size."""
    if dense.shape[1] > count:
        floors = np.partition(np.abs(dense), -count, axis=1)[:, -count, None]
        dense = np.where(np.abs(dense) >= floors, dense, 0)
    return sparse.csr_matrix(dense, dtype=np.float32)


def strongest(matrix: sparse.csr_matrix, count: int) -> sparse.csr_matrix:
    """The same for a matrix that is sparse, and not negative."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, rows))
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    entries = matrix.data[kept], (rows[kept], matrix.indices[kept])
    return sparse.csr_matrix(entries, matrix.shape, np.float32)


@njit(cache=True)
def _add(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
) -> None:
    for i, row in enumerate(rows):
        if row < len(starts) - 1:
            for place in range(starts[row], starts[row + 1]):
                total[columns[place]] += weights[i] * values[place]


@njit(cache=True)
def _cells(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    found, order = np.zeros((len(rows), len(wanted)), np.float32), np.argsort(wanted)
    for i, row in enumerate(rows):
        if row < len(starts) - 1:
            place, end = starts[row], starts[row + 1]
            for j in order:
                column = wanted[j]
                while place < end and columns[place] < column:
                    place += 1
                if place < end and columns[place] == column:
                    found[i, j] = values[place]
    return found


@njit(cache=True)
def _products(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
) -> np.ndarray:
    found = np.zeros((len(rows), len(others)), np.float32)
    for i, row in enumerate(rows):
        for j, other in enumerate(others):
            a, b = starts[row], starts[other]
            while a < starts[row + 1] and b < starts[other + 1]:
                first, second = columns[a], columns[b]
                if first == second:
                    found[i, j] += values[a] * values[b]
                a += first <= second
                b += second <= first
    return found
