"""Ops that change or report a shape, or make a tensor from one."""

import numpy as np

from modelkit import op
from tests.support.kinds import cases


@cases(float32=5, float16=1, uint8=2, int8=2, int16=1, int32=1, int64=1, bool=1)
def test_reshape(draw, check):
    x = draw.input(draw.shape(1, 8))
    shape = draw.choices.sample(x.shape, x.rank)
    shape[: draw.integer(1, x.rank)] = [-1]
    check(op("RESHAPE", x, draw.setting(shape)), limit=0)


@cases(float32=1, uint8=1)
def test_reshape_by_its_option(draw, check):
    check(op("RESHAPE", draw.input([2, 3, 5]), new_shape=[5, -1]), limit=0)


@cases(float32=3, int8=1, int32=1)
def test_squeeze(draw, check):
    shape = draw.shape(0, 4)
    for _ in range(draw.integer(1, 3)):
        shape.insert(draw.integer(0, len(shape)), 1)
    units = [draw.pick(axis, axis - len(shape)) for axis, size in enumerate(shape) if size == 1]
    check(op("SQUEEZE", draw.input(shape), squeeze_dims=draw.pick([], units, units[:1])), limit=0)


@cases(float32=3, uint8=1, int64=1)
def test_expand_dims(draw, check):
    x = draw.input(draw.shape(0, 7))
    check(op("EXPAND_DIMS", x, draw.setting(draw.axis(x.rank + 1))), limit=0)


@cases(float32=4, int8=1, int32=1, int64=1, bool=1)
def test_broadcast_to(draw, check):
    shape = draw.shape(1, 8)
    x = draw.input(draw.broadcastable(shape))
    check(op("BROADCAST_TO", x, draw.setting(shape, draw.pick(np.int32, np.int64))), limit=0)


@cases(float32=2)
def test_broadcast_args(draw, check):
    whole = draw.shape(2, 5)
    x, y = (draw.input([draw.pick(size, 1) for size in shape]) for shape in (whole, whole[1:]))
    shapes = [op("SHAPE", tensor, dtype=np.int32, out_type=np.int32) for tensor in (x, y)]
    shape = op("BROADCAST_ARGS", *shapes)
    check(shape, op("BROADCAST_TO", y, shape), limit=0)


@cases(float32=2, int8=1)
def test_shape_and_rank(draw, check):
    x, dtype = draw.input(draw.shape(1, 8)), draw.pick(np.int32, np.int64)
    shape = op("SHAPE", x, dtype=dtype, out_type=dtype)
    check(shape, op("RANK", x, dtype=np.int32), op("RESHAPE", x, [-1]), limit=0)


@cases(float32=2, int32=1, int64=1, bool=1)
def test_fill(draw, check):
    shape = draw.setting(draw.shape(), draw.pick(np.int32, np.int64))
    check(op("FILL", shape, draw.input([])), limit=0)


@cases(float32=1, int32=1, int64=1)
def test_zeros_like(draw, check):
    x = draw.input(draw.shape())
    zeros = op("ZEROS_LIKE", x)
    check(zeros, op("MAXIMUM", zeros, x), limit=0)


@cases(int32=3, int64=1, float32=2)
def test_range(draw, check):
    dtype = draw.kind.dtype
    start, step = draw.integer(-9, 9), draw.pick(1, 3, -2) / (4 if dtype == np.float32 else 1)
    bounds = (start, start + step * draw.integer(1, 40), step)
    as_operand = dtype if dtype == np.float32 else lambda bound: draw.setting(bound, dtype)
    steps = op("RANGE", *map(as_operand, bounds))
    check(steps, op("ADD", steps, draw.input(steps.shape)))
