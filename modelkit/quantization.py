"""Affine quantization parameters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


@dataclass(frozen=True, eq=False)
class Quantization:
    """real = scale * (stored - zero_point), with one scale or one per index of `axis`."""

    scale: ArrayLike
    zero_point: int = 0
    axis: int = 0

    @classmethod
    def covering(cls, low: float, high: float, dtype: DTypeLike) -> Self:
        """Spreads the type over low..high and zero; symmetrically for int16, as the host asks."""
        limits = np.iinfo(np.dtype(dtype).name)
        if limits.bits == 16:
            return cls(max(-low, high) / limits.max)
        low, high = min(low, 0), max(high, 0)
        scale = (high - low) / (limits.max - limits.min)
        return cls(scale, round(limits.min - low / scale))

    @classmethod
    def symmetric(cls, values: NDArray[Any], axis: int | None = None, bits: int = 8) -> Self:
        """Fits signed weights as a whole, or for each index of `axis`."""
        others = tuple(other for other in range(values.ndim) if other != axis)
        return cls(np.abs(values).max(others) / (2 ** (bits - 1) - 1), axis=axis or 0)

    @property
    def scales(self) -> NDArray[np.float32]:
        return np.asarray(self.scale, np.float32).reshape(-1)

    def quantize(self, real: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
        limits = np.iinfo(np.dtype(dtype).name)
        steps = np.round(real / self._scales_for(real).astype(np.float64)) + self.zero_point
        return np.asarray(np.clip(steps, limits.min, limits.max), dtype)

    def dequantize(self, stored: NDArray[Any]) -> NDArray[np.float32]:
        steps = stored.astype(np.int64) - self.zero_point
        return np.asarray(steps * self._scales_for(stored), np.float32)

    def _scales_for(self, values: NDArray[Any]) -> NDArray[np.float32]:
        return self.scales.reshape([-1 if axis == self.axis else 1 for axis in range(values.ndim)])
