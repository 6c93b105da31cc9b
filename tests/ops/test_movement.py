"""Ops that only move values, and so are exact."""

import numpy as np

from modelkit import multi, op
from tests.support.kinds import cases, each

EVERY_TYPE = {"uint8": 1, "int8": 2, "int16": 1, "int32": 1, "int64": 1}


@cases(float32=8, float16=1, bool=1, **EVERY_TYPE)
def test_transpose(draw, check):
    x = draw.input(draw.shape(1, 6))
    check(op("TRANSPOSE", x, draw.setting(draw.rng.permutation(x.rank))), limit=0)


@cases(float32=1, int8=1)
def test_transpose_of_large_planes(draw, check):
    check(op("TRANSPOSE", draw.input([2, 131, 70]), [0, 2, 1]), limit=0)


def parts(draw, count):
    """Inputs that differ only along one axis, and that axis."""
    shape = draw.shape(1, 6)
    axis, first = draw.axis(len(shape)), draw.input(shape)
    inputs = [first]
    for _ in range(count - 1):
        shape[axis] = draw.pick(1, 2, 3, 4, 8)
        inputs.append(draw.input(shape, like=first))
    return inputs, axis


@cases(float32=6, float16=1, bool=1, **EVERY_TYPE)
def test_concatenation(draw, check):
    inputs, axis = parts(draw, draw.pick(1, 2, 2, 3, 5))
    check(op("CONCATENATION", *draw.operands(*inputs), axis=axis), limit=0)


@cases(float32=1, int8=1)
def test_concatenation_of_more_tensors_than_a_kernel_can_bind(draw, check):
    inputs, axis = parts(draw, 40)
    check(op("CONCATENATION", *inputs, axis=axis), limit=0)


@cases(uint8=2)
def test_concatenation_rescales(draw, check):
    shape = draw.shape(2, 4)
    inputs = [draw.input(shape, span) for span in ((-2, 2), (0, 1), (-3, 0.5))]
    check(op("CONCATENATION", *inputs, axis=draw.axis(len(shape))))


@cases(float32=4, **EVERY_TYPE)
def test_pack(draw, check):
    first = draw.input(draw.shape(0, 5))
    inputs = [first, *(draw.operand(first.shape, like=first) for _ in range(draw.integer(0, 3)))]
    check(op("PACK", *inputs, values_count=len(inputs), axis=draw.axis(first.rank + 1)), limit=0)


def cut_axis(draw, length):
    """An input with an axis of that length, and the axis."""
    shape = draw.shape()
    axis = draw.axis(len(shape))
    shape[axis] = length
    return draw.input(shape), axis


@cases(float32=4, uint8=1, int8=1, int16=1, int32=1, bool=1)
def test_unpack(draw, check):
    count = draw.integer(1, 5)
    x, axis = cut_axis(draw, count)
    check(*multi("UNPACK", x, outputs=count, num=count, axis=axis), limit=0)


@cases(float32=4, uint8=1, int8=2, int16=1, int32=1)
def test_split(draw, check):
    count = draw.integer(1, 4)
    x, axis = cut_axis(draw, count * draw.pick(1, 2, 3, 8))
    check(*multi("SPLIT", draw.setting(axis), x, outputs=count, num_splits=count), limit=0)


@cases(float32=4, **EVERY_TYPE)
def test_split_v(draw, check):
    sizes = [draw.pick(1, 2, 3, 8) for _ in range(draw.integer(2, 4))]
    x, axis = cut_axis(draw, sum(sizes))
    if draw.flag():
        sizes[draw.axis(len(sizes))] = -1
    count = len(sizes)
    check(*multi("SPLIT_V", x, draw.setting(sizes), axis, outputs=count, num_splits=count), limit=0)


@cases(float32=4, uint8=1, int8=1, int32=1, int64=1, bool=1)
def test_tile(draw, check):
    x = draw.input(draw.shape(1, 4))
    multiples = draw.setting([draw.integer(1, 3) for _ in x.shape], draw.pick(np.int32, np.int64))
    check(op("TILE", x, multiples), limit=0)


@cases(float32=4, bool=1, **EVERY_TYPE)
def test_reverse(draw, check):
    """The stock kernel reverses neighbouring axes only."""
    x = draw.input(draw.shape(1, 8))
    first = draw.integer(0, x.rank - 1)
    check(op("REVERSE_V2", x, list(range(first, draw.integer(first + 1, x.rank)))), limit=0)


@cases(float32=3, uint8=1, int8=1, int32=1, int64=1)
@each("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def test_depth_and_space(draw, check, name):
    block = draw.integer(1, 3)
    factors = [1, block, block, 1] if name == "SPACE_TO_DEPTH" else [1, 1, 1, block**2]
    x = draw.input(np.multiply(draw.image_shape(channels=draw.pick(1, 2, 3, 4, 8)), factors))
    check(op(name, x, block_size=block), limit=0)


@cases(float32=4, **EVERY_TYPE)
def test_space_to_batch(draw, check):
    blocks = [draw.integer(1, 3) for _ in range(draw.integer(1, 2))]
    sizes = [draw.integer(1, 9) for _ in blocks]
    before = [draw.integer(0, 2) for _ in blocks]
    paddings = [(b, -(b + n) % block) for b, n, block in zip(before, sizes, blocks, strict=True)]
    x = draw.input([draw.integer(1, 2), *sizes, draw.channels()])
    check(op("SPACE_TO_BATCH_ND", x, blocks, draw.setting(paddings)), limit=0)


@cases(float32=4, **EVERY_TYPE)
def test_batch_to_space(draw, check):
    blocks = [draw.integer(1, 3) for _ in range(draw.integer(1, 2))]
    batch = draw.integer(1, 2) * np.prod(blocks)
    x = draw.input([batch, *(draw.integer(5, 9) for _ in blocks), draw.channels()])
    crops = draw.setting([draw.pair(0, 2) for _ in blocks])
    check(op("BATCH_TO_SPACE_ND", x, blocks, crops), limit=0)
