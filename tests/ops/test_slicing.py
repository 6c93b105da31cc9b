"""Slices and pads."""

import numpy as np
import pytest

from modelkit import op
from tests.support.kinds import cases


@cases(float32=5, float16=1, uint8=1, int8=2, int16=1, int32=1, int64=1, bool=1)
def test_slice(draw, check):
    x = draw.input(draw.shape())
    begin = [draw.integer(0, size // 2) for size in x.shape]
    size = [draw.pick(-1, draw.integer(1, n - b)) for n, b in zip(x.shape, begin, strict=True)]
    dtype = draw.pick(np.int32, np.int64)
    check(op("SLICE", x, draw.setting(begin, dtype), draw.setting(size, dtype)), limit=0)


def random_index(draw, size):
    """An integer or a slice that selects something, with bounds that may be negative or absent."""
    low = draw.integer(0, size - 1)
    if draw.integer(0, 4) == 0:
        return draw.pick(low, low - size)
    high, step = draw.integer(low, size - 1), draw.pick(1, 1, 2, 3, -1, -2)
    if step > 0:
        return slice(draw.pick(low, low - size, None), draw.pick(high + 1, size + 5, None), step)
    return slice(draw.pick(high, high - size, None), draw.pick(low - size - 1, None), step)


def strided_slice(draw, x, indices):
    """x[indices], as STRIDED_SLICE spells it."""

    def mask(holds):
        return sum(1 << position for position, index in enumerate(indices) if holds(index))

    def bounds(index):
        if isinstance(index, slice):
            return index.start or 0, index.stop or 0, index.step or 1
        return (index, index + 1, 1) if isinstance(index, int) else (0, 0, 1)

    return op(
        "STRIDED_SLICE",
        x,
        *map(draw.setting, zip(*map(bounds, indices), strict=True)),
        begin_mask=mask(lambda index: isinstance(index, slice) and index.start is None),
        end_mask=mask(lambda index: isinstance(index, slice) and index.stop is None),
        shrink_axis_mask=mask(lambda index: isinstance(index, int)),
        ellipsis_mask=mask(lambda index: index is ...),
        new_axis_mask=mask(lambda index: index is None),
    )


@cases(float32=12, uint8=1, int8=2, int16=1, int32=2, int64=1, bool=1)
def test_strided_slice(draw, check):
    x = draw.input(draw.shape())
    check(strided_slice(draw, x, [random_index(draw, size) for size in x.shape]), limit=0)


@cases(float32=1)
@pytest.mark.parametrize(
    "indices",
    [
        pytest.param(np.s_[..., 1:4], id="leading-ellipsis"),
        pytest.param(np.s_[1, ..., ::-2], id="inner-ellipsis"),
        pytest.param(np.s_[1:, ...], id="trailing-ellipsis"),
        pytest.param(np.s_[:, None, 2:, 0], id="new-axis"),
        pytest.param(np.s_[None, ..., -1], id="new-axis-and-ellipsis"),
        pytest.param(np.s_[1:, 2], id="fewer-indices-than-axes"),
    ],
)
def test_strided_slice_masks(draw, check, indices):
    check(strided_slice(draw, draw.input([3, 4, 5]), indices), limit=0)


def test_strided_slice_with_ends_as_offsets(draw, check):
    check(op("STRIDED_SLICE", draw.input([7, 9]), [2, 3], [3, 5], [1, 2], offset=True), limit=0)


def paddings(draw, limits):
    table = [draw.pick((0, 0), draw.pair(0, limit), draw.pair(0, limit)) for limit in limits]
    return draw.setting(table, draw.pick(np.int32, np.int32, np.int64))


@cases(float32=6, uint8=2, int8=2, int16=1, int32=1, int64=1)
def test_pad(draw, check):
    x = draw.input(draw.shape())
    check(op("PAD", x, paddings(draw, [3] * x.rank)), limit=0)


@cases(float32=3, uint8=1, int8=1, int32=1)
def test_pad_with_a_value(draw, check):
    x = draw.input(draw.shape())
    check(op("PADV2", x, paddings(draw, [3] * x.rank), draw.operand([1], like=x)), limit=0)


@cases(float32=3, uint8=1, int8=1, int32=1)
@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_mirror_pad(draw, check, mode):
    x = draw.input(draw.shape())
    limits = [min(size - (mode == "REFLECT"), 4) for size in x.shape]
    check(op("MIRROR_PAD", x, paddings(draw, limits), mode=mode), limit=0)
