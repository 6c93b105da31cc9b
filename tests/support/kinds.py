"""The kinds of data that a random case is drawn for."""

from dataclasses import dataclass

import numpy as np
import pytest


@dataclass(frozen=True)
class Kind:
    dtype: type
    span: tuple[float, float] = (-2, 2)
    quantized: bool = False
    precision: str = "f32"


# `mixed` and `f16` are float32 tensors under those precisions; `float16` is the tensor type.
# The integer spans reach beyond what a float, or a narrower integer, holds exactly.
KINDS = {
    "float32": Kind(np.float32),
    "mixed": Kind(np.float32, precision="mixed"),
    "f16": Kind(np.float32, precision="f16"),
    "float16": Kind(np.float16),
    "uint8": Kind(np.uint8, quantized=True),
    "int8": Kind(np.int8, quantized=True),
    "int16": Kind(np.int16, quantized=True),
    "int32": Kind(np.int32, (-(2**29), 2**29)),
    "int64": Kind(np.int64, (-(2**60), 2**60)),
    "bool": Kind(np.bool_, (0, 1)),
}


def cases(**counts):
    """Runs the test that many times for each named kind, each time with another `draw`."""
    return pytest.mark.cases(**counts)


def each(*names):
    """Runs the test for each op, passed as `name`."""
    return pytest.mark.parametrize("name", names)
