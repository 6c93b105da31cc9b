"""Rank 8, which not every stock kernel reaches, so NumPy is the reference."""

import numpy as np

from modelkit import declare
from tests.support.kinds import cases, each

RANK = 8
FUNCTIONS = {"ADD": np.add, "MUL": np.multiply, "SUB": np.subtract, "MAXIMUM": np.maximum}


def check_against(check, function, name, inputs, *settings, **options):
    result = function(*(x.value for x in inputs))
    node = declare(name, *inputs, *settings, results=[result], **options)
    check(*node.outputs, reference=lambda feed: [function(*feed)])


def high_rank_input(draw):
    return draw.input(draw.shape(RANK, RANK))


@cases(float32=2)
@each(*FUNCTIONS)
def test_broadcast(draw, check, name):
    whole = draw.shape(RANK, RANK)
    shapes = [draw.pick(size, 1) for size in whole], draw.broadcastable(whole)
    check_against(check, FUNCTIONS[name], name, [draw.input(shape) for shape in shapes])


@cases(float32=2, int32=1)
def test_transpose(draw, check):
    order = draw.choices.sample(range(RANK), RANK)
    check_against(check, lambda x: x.transpose(order), "TRANSPOSE", [high_rank_input(draw)], order)


@cases(float32=2)
def test_strided_slice(draw, check):
    x = high_rank_input(draw)
    begin, steps = [draw.integer(0, n // 2) for n in x.shape], [draw.integer(1, 2) for _ in x.shape]
    slices = tuple(map(slice, begin, x.shape, steps))
    check_against(
        check, lambda x: x[slices], "STRIDED_SLICE", [x], begin, x.shape, steps, end_mask=0
    )


@cases(float32=2)
def test_pad(draw, check):
    table = [draw.pair(0, 1) for _ in range(RANK)]
    check_against(check, lambda x: np.pad(x, table), "PAD", [high_rank_input(draw)], table)


@cases(float32=2)
def test_concatenation(draw, check):
    first, axis = high_rank_input(draw), draw.axis(RANK)
    inputs = [first, draw.input(first.shape)]
    check_against(check, lambda *xs: np.concatenate(xs, axis), "CONCATENATION", inputs, axis=axis)
