"""Inputs that differ enough for a stale answer to show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modelkit import Array

LARGEST_INDEX = 99


def random_input(shape: Sequence[int], dtype: np.dtype[Any], seed: int) -> Array:
    """Noise around a level of its own for each channel, since pooling averages noise away."""
    rng = np.random.default_rng(seed)
    unit = 0.6 * rng.random(shape[-1:]) + 0.4 * rng.random(shape)
    if dtype.kind == "f":
        return np.asarray(2 * unit - 1, dtype)
    if dtype.kind == "b":
        return np.asarray(unit > 0.5)
    is_quantized = dtype.itemsize <= 2
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_quantized else (0, LARGEST_INDEX)
    return np.asarray(low + unit * (high - low), dtype)
