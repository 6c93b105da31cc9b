"""Ops on bits, unsigned integers, and StableHLO's arithmetic."""

import itertools

import numpy as np
import pytest

from modelkit import op
from tests.support.kinds import cases, each
from tests.support.windows import COMBINERS

WHOLE = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32]


def any_value(draw, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return draw.input(shape, dtype=dtype)
    return draw.input(shape, (np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


@pytest.mark.parametrize("dtype", WHOLE)
def test_xor_and_right_shift(draw, check, dtype):
    x = any_value(draw, draw.shape(1, 4), dtype)
    other = draw.broadcastable(x.shape)
    places = draw.input(other, (max(np.iinfo(dtype).min, -2), 40), dtype)
    check(op("BITWISE_XOR", x, any_value(draw, other, dtype)), op("RIGHT_SHIFT", x, places))


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32])
def test_shift_left(draw, check, dtype):
    x = any_value(draw, [5, 13], dtype)
    check(op("STABLEHLO_SHIFT_LEFT", x, draw.input(x.shape, (0, 31), dtype)))


@pytest.mark.parametrize("dtype", [*WHOLE, np.int64])
def test_stablehlo_integers(draw, check, dtype):
    x, y = (any_value(draw, [5, 13], dtype) for _ in range(2))
    check(*(op(name, x, y) for name in [*COMBINERS, "STABLEHLO_AND"]))


@cases(float32=1, float16=1, bool=1)
@each(*COMBINERS)
def test_stablehlo_arithmetic(draw, check, name):
    x = draw.input(draw.shape())
    check(op(name, *draw.operands(x, draw.input(x.shape))))


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.permutations([np.int8, np.uint16, np.uint32, np.int64], 2))
)
def test_bitcast(draw, check, source, target):
    pieces = np.dtype(target).itemsize // np.dtype(source).itemsize
    x = any_value(draw, [3, 7, *[pieces] * (pieces > 1)], source)
    check(op("BITCAST", x, dtype=target))


@cases(float32=1, f16=1)
def test_bits_of_floats(draw, check):
    """As a counter-based generator makes a float from 1 to 2."""
    bits = op("RIGHT_SHIFT", any_value(draw, [64], np.uint32), np.uint32([9]))
    bits = op("BITWISE_XOR", bits, np.uint32([0x3F800000]))
    y = op("BITCAST", bits, dtype=np.float32)
    check(y, op("BITCAST", y, dtype=np.uint8), limit=0)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_unsigned_integers_are_moved_and_cast(draw, check, dtype):
    x = op("TRANSPOSE", any_value(draw, [4, 9], np.int32), [1, 0])
    y = op("RESHAPE", op("CAST", x, dtype=dtype), [-1])
    check(*(op("CAST", y, dtype=other) for other in (np.float32, np.int64, np.int32, np.uint8)))
