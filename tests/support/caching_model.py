"""The least that a decoder is: caches that a call updates at one position, and then reads."""

import numpy as np

from modelkit import Graph, op, placeholder

ROWS = 8


def caching_graph(count=2, width=16, rows=ROWS):
    """Inputs: the caches, a row, and its start. Outputs: the caches, and the sum of their rows.

    Cache i gets the row times i + 1.
    """
    caches = [placeholder(np.zeros((rows, width), np.float32)) for _ in range(count)]
    row, start = placeholder(np.zeros((1, width), np.float32)), placeholder(np.int32([0, 0]))
    updated = [
        op("DYNAMIC_UPDATE_SLICE", cache, op("MUL", row, i + 1.0), start)
        for i, cache in enumerate(caches)
    ]
    total = updated[0]
    for cache in updated[1:]:
        total = op("ADD", total, cache)
    return Graph([*updated, op("SUM", total, [0])], inputs=[*caches, row, start])


class Expected:
    """What the graph computes. The values are small integers, so that every sum is exact."""

    def __init__(self, count=2, width=16, rows=ROWS):
        self._random = np.random.default_rng(0)
        self.caches = [self._values(rows, width) for _ in range(count)]

    def _values(self, *shape):
        return self._random.integers(-9, 10, shape).astype(np.float32)

    def advance(self):
        """The row and the start for the next call, whose results it then holds."""
        rows, width = self.caches[0].shape
        row, position = self._values(1, width), self._random.integers(rows)
        for i, cache in enumerate(self.caches):
            cache[position] = row * (i + 1)
        return row, np.int32([position, 0])

    @property
    def total(self):
        return np.sum(self.caches, axis=(0, 1))
