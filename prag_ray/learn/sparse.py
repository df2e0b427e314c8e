"""Kernels on CSR matrices, for a few rows at a time. SciPy's own overhead would be most of that."""

import numpy as np
from numba import njit
from scipy import sparse

from prag_ray.learn.scores import Scores, given, is_large, slots
from prag_ray.learn.top import first_highest


def spread(
    matrix: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray, size: int = 0
) -> Scores:
    """The weighted sum of some rows, with at least `size` columns. Later rows are empty."""
    if is_large(size := max(size, matrix.shape[1])):
        return given(*summed(matrix, rows, weights), size)
    total = np.zeros(size, np.float32)
    _add(matrix.indptr, matrix.indices, matrix.data, rows, weights.astype(np.float32), total)
    return total


def summed(
    matrix: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same as the columns that it has, in no order, and their values."""
    arrays, scratch = (matrix.indptr, matrix.indices, matrix.data), slots(matrix.shape[1])
    return _summed(*arrays, rows, weights.astype(np.float32), scratch)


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
    kept = _strongest(matrix.indptr, matrix.data, count)
    starts = np.append(0, np.cumsum(np.minimum(np.diff(matrix.indptr), count)))
    entries = matrix.data[kept], matrix.indices[kept], starts
    return sparse.csr_matrix(entries, matrix.shape, np.float32).sorted_indices()


@njit(cache=True)
def _strongest(starts: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    kept = np.ones(len(values), np.bool_)
    for row in np.flatnonzero(np.diff(starts) > count):
        own = kept[starts[row] : starts[row + 1]]
        own[:] = False
        own[first_highest(values[starts[row] : starts[row + 1]], count)] = True
    return kept


@njit(cache=True)
def _summed(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most, size = 0, 0
    for row in rows:
        most += starts[row + 1] - starts[row] if row < len(starts) - 1 else 0
    found, totals = np.empty(most, np.int64), np.zeros(most, np.float32)
    for i, row in enumerate(rows):
        if row < len(starts) - 1:
            for place in range(starts[row], starts[row + 1]):
                column = columns[place]
                if slots[column] < 0:
                    slots[column], found[size] = size, column
                    size += 1
                totals[slots[column]] += weights[i] * values[place]
    for i in range(size):
        slots[found[i]] = -1
    return found[:size], totals[:size]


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
