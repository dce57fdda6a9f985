"""A random sample of a stream of rows, in bounded memory."""

import numpy as np

from profiler.form import Array


class Reservoir:
    """Gives each row a random key and keeps those of lowest key, however the rows are batched."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._keys: list[Array] = []
        self._rows: list[Array] = []
        self._held = 0

    def add(self, rows: Array, size: int) -> None:
        """Offer ``rows`` to a sample of ``size``. The size may fall from call to call."""
        self._keys.append(self._random.random(len(rows)))
        self._rows.append(rows.astype(np.float32))
        self._held += len(rows)
        if self._held > 2 * size:
            self.sample(size)

    def sample(self, size: int) -> Array:
        """At most ``size`` of the rows, in the order in which they came."""
        keys, rows = np.concatenate(self._keys), np.vstack(self._rows)
        kept = np.sort(np.argsort(keys, kind="stable")[:size])
        self._keys, self._rows, self._held = [keys[kept]], [rows[kept]], len(kept)
        return self._rows[0]
