import numpy as np
import pytest

from modelkit import fitted, multi, op
from tests.support.kinds import cases, each

# Off centre, so that a long sum does not cancel to almost nothing.
OFF_CENTRE = (-1, 2)


def reduction(draw, name, x, build=op):
    return build(name, x, draw.setting(draw.axes(x.rank)), keep_dims=draw.flag())


@cases(float32=8, mixed=2, f16=2, uint8=3, int8=4, int16=2)
@each("MEAN", "SUM")
def test_sum(draw, check, name):
    check(reduction(draw, name, draw.input(draw.shape(1, 8), OFF_CENTRE), fitted))


@cases(float32=2, f16=1, uint8=2, int8=2)
def test_mean_over_an_image(draw, check):
    x = draw.input(draw.image_shape(5), OFF_CENTRE)
    check(fitted("MEAN", x, [1, 2], keep_dims=draw.flag()))


@cases(float32=1, f16=1)
@each("MEAN", "SUM", "REDUCE_MAX")
@pytest.mark.parametrize(
    ("shape", "axis"), [([2, 20011], 1), ([9001, 3], 0)], ids=["inner", "outer"]
)
def test_long_reduction(draw, check, name, shape, axis):
    check(op(name, draw.input(shape, OFF_CENTRE), [axis]))


@cases(int32=2, int64=2)
@each("MEAN", "SUM")
def test_integer_sum(draw, check, name):
    bound = draw.kind.span[1] // 2**10
    check(reduction(draw, name, draw.input(draw.shape(1, 3), (-bound, bound))))


@cases(float32=4, f16=1, uint8=1, int8=1, int16=1, int32=1, int64=1)
@each("REDUCE_MAX", "REDUCE_MIN")
def test_extremum(draw, check, name):
    check(reduction(draw, name, draw.input(draw.shape(1, 8))))


@cases(float32=3, int32=1, int64=1)
def test_product(draw, check):
    span = (0.5, 1.5) if draw.kind.dtype == np.float32 else (1, 3)
    check(reduction(draw, "REDUCE_PROD", draw.input([2, draw.integer(1, 3), 3], span)))


@cases(int64=1)
def test_product_past_32_bits(draw, check):
    check(op("REDUCE_PROD", draw.input([2, 37], (-(2**31), 2**31)), [0]))


@cases(bool=3)
@each("REDUCE_ANY", "REDUCE_ALL")
def test_logical_reduction(draw, check, name):
    shape = draw.shape()
    axes = draw.axes(len(shape))
    # As likely as not, a reduced group holds a value that decides it.
    chance = 1 - 0.5 ** (1 / np.prod(np.take(shape, axes)))
    x = draw.sampled(
        shape, lambda shape: (draw.rng.random(shape) < chance) == (name == "REDUCE_ANY")
    )
    check(op(name, x, axes, keep_dims=draw.flag()))


def test_repeated_axes_count_once(draw, check):
    check(op("MEAN", draw.input([3, 5, 7], OFF_CENTRE), [1, -2, 1]))


def with_ties(draw, shape):
    """An input with few distinct values, where the lowest index must win."""
    x = draw.input(shape)
    levels = draw.rng.choice(x.value.ravel(), 6)
    return draw.sampled(shape, lambda shape: draw.rng.choice(levels, shape), x.quantization)


@cases(float32=5, uint8=1, int8=2, int32=1)
@each("ARG_MAX", "ARG_MIN")
def test_arg_extremum(draw, check, name):
    shape = draw.pick(draw.shape(2, 5), draw.shape(2, 5), [2, 3001])
    x = draw.input(shape) if draw.flag() else with_ties(draw, shape)
    axis = draw.pick(int(np.argmax(shape)), draw.axis(x.rank))
    dtype = draw.pick(np.int32, np.int64)
    check(op(name, x, draw.setting([axis]), dtype=dtype, output_type=dtype))


@cases(float32=5, uint8=1, int8=1, int32=1, int64=1)
def test_top_k(draw, check):
    shape = draw.pick(draw.shape(1, 3), draw.shape(1, 3), [2, 1001])
    x = draw.input(shape) if draw.flag() else with_ties(draw, shape)
    k = draw.setting(draw.integer(1, min(shape[-1], draw.pick(5, 100))))
    check(*multi("TOPK_V2", x, k, outputs=[x.dtype, np.int32]), limit=0)


@cases(float32=6, f16=1, int32=1, int64=1)
def test_cumsum(draw, check):
    span = OFF_CENTRE if draw.kind.dtype == np.float32 else (0, draw.kind.span[1] // 2**10)
    x = draw.input(draw.pick(draw.shape(), draw.shape(), [2, 1500]), span)
    axis = draw.pick(int(np.argmax(x.shape)), draw.axis(x.rank))
    check(op("CUMSUM", x, axis, exclusive=draw.flag(), reverse=draw.flag()))
