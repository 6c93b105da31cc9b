"""Diagonals, dilation, padding between elements, and reversed sequences."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from tests.support.kinds import cases


@cases(float32=4, int8=1, int64=1, bool=1)
def test_dilate(draw, check):
    x = draw.input(draw.shape(1, 4))
    steps = draw.setting([draw.integer(1, 3) for _ in x.shape])
    check(op("DILATE", x, steps, draw.operand([], like=x)), limit=0)


@cases(float32=8, float16=1, uint8=1, int32=1)
def test_stablehlo_pad(draw, check):
    x = draw.input([draw.integer(5, 8) for _ in range(draw.integer(1, 4))])
    low, high, interior = ([draw.integer(least, 2) for _ in x.shape] for least in (-2, -2, 0))
    options = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": interior}
    check(op("STABLEHLO_PAD", x, draw.operand([], like=x), **options), limit=0)


@cases(float32=3, int8=1, int16=1, int64=1)
def test_matrix_diag(draw, check):
    check(op("MATRIX_DIAG", draw.input(draw.shape(1, 3))), limit=0)


@cases(float32=5, uint8=1, int32=1)
def test_matrix_set_diag(draw, check):
    x = draw.input(draw.shape(2, 4))
    diagonal = draw.input([*x.shape[:-2], min(x.shape[-2:])], like=x)
    check(op("MATRIX_SET_DIAG", *draw.operands(x, diagonal)), limit=0)


@cases(float32=8, uint8=1, int16=1, int64=1)
def test_reverse_sequence(draw, check):
    x = draw.input(draw.shape(2, 4))
    axis, batch = draw.choices.sample(range(x.rank), 2)
    lengths = draw.operand([x.shape[batch]], (0, x.shape[axis]), draw.pick(np.int32, np.int64))
    check(op("REVERSE_SEQUENCE", x, lengths, seq_dim=axis, batch_dim=batch), limit=0)


def test_sequence_longer_than_its_axis_fails(gpu, draw):
    x, lengths = draw.input([2, 4]), draw.input([2], (1, 4), np.int32)
    interpreter, _ = gpu.open(Graph([op("REVERSE_SEQUENCE", x, lengths, seq_dim=1, batch_dim=0)]))
    with pytest.raises(RuntimeError, match="a length exceeds its axis"):
        run(interpreter, [x.value, np.int32([2, 5])])
