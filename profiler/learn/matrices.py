"""Features come as frames, arrays or sparse matrices; these functions take any of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from profiler.form import Array

BLOCK_ROWS = 2048


def take(features: Any, rows: Array) -> Any:
    """Some of the rows. Leading rows of a sparse matrix are shared, not copied."""
    count = len(rows)
    if np.array_equal(rows, np.arange(count)):
        if count == features.shape[0]:
            return features
        if getattr(features, "format", None) == "csr":
            parts = features.data, features.indices, features.indptr[: count + 1]
            return type(features)(parts, shape=(count, features.shape[1]))
    return features.iloc[rows] if hasattr(features, "iloc") else features[rows]


def dense(features: Any, dtype: DTypeLike = np.float64) -> Array:
    """The features as an array."""
    return np.asarray(features.toarray() if hasattr(features, "tocsr") else features, dtype)


def join(parts: Sequence[Any], axis: int) -> Any:
    """Join rows (axis 0) or columns (axis 1). The result is sparse if any part is."""
    if len(parts) == 1:
        return parts[0]
    if not any(hasattr(part, "tocsr") for part in parts):
        return np.concatenate(parts, axis=axis)
    from scipy import sparse

    blocks = [sparse.csr_array(part, dtype=np.float32) for part in parts]
    return (sparse.hstack if axis else sparse.vstack)(blocks, format="csr")


def row_blocks(rows: Any) -> Iterator[Any]:
    """Blocks small enough that what is computed for each row stays in cache; at least one."""
    return (rows[at : at + BLOCK_ROWS] for at in range(0, rows.shape[0] or 1, BLOCK_ROWS))
