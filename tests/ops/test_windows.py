"""Ops over windows of any rank, most of them StableHLO's."""

import numpy as np
import pytest

from modelkit import Graph, op
from tests.support.kinds import cases
from tests.support.windows import COMBINERS, Windows, combiner

FUNCTIONS = {"add": 1, "multiply": 2, "minimum": 3, "maximum": 4, "all": 5, "any": 6}


def window_over(draw, shape):
    """Its sizes, strides and dilations."""
    sizes = [draw.integer(1, min(size, 3)) for size in shape]
    pairs = zip(shape, sizes, strict=True)
    dilations = [draw.pick(1, 2) if 2 * size - 1 <= whole else 1 for whole, size in pairs]
    return sizes, [draw.integer(1, 2) for _ in shape], dilations


@cases(float32=3, mixed=1, int8=1, int32=1, int64=1)
@pytest.mark.parametrize("function", ["add", "multiply", "minimum", "maximum"])
def test_reduce_window(draw, check, function):
    x = draw.input(draw.shape(1, 4))
    window = map(np.int64, window_over(draw, x.shape))
    initial = draw.operand([], like=x)
    check(op("REDUCE_WINDOW", x, initial, *window, reduce_function=FUNCTIONS[function]))


@cases(bool=2)
@pytest.mark.parametrize("function", ["all", "any"])
def test_reduce_window_of_booleans(draw, check, function):
    x = draw.input([5, 9, 4])
    window = map(np.int64, window_over(draw, x.shape))
    check(op("REDUCE_WINDOW", x, function == "all", *window, reduce_function=FUNCTIONS[function]))


@cases(float32=3, int16=1, int32=1)
@pytest.mark.parametrize("how", COMBINERS)
def test_stablehlo_reduce_window(draw, check, how):
    x = draw.input([draw.integer(4, 7) for _ in range(draw.integer(1, 4))])
    sizes, strides, dilations = window_over(draw, [size - 2 for size in x.shape])
    y = op(
        "STABLEHLO_REDUCE_WINDOW",
        x,
        draw.operand([], like=x),
        window_dimensions=sizes,
        window_strides=strides,
        window_dilations=dilations,
        base_dilations=[draw.pick(1, 1, 2) for _ in x.shape],
        padding=[draw.integer(-1, 2) for _ in range(2 * x.rank)],
        body_subgraph_index=combiner(how, x.dtype),
    )
    check(y)


@cases(float32=16, float16=1, int8=1, int64=1, bool=1)
def test_stablehlo_gather(draw, check):
    check(Windows(draw, draw.input(draw.shape(1, 4))).gather(), limit=0)


@cases(float32=5, int8=1, int32=1, bool=1)
@pytest.mark.parametrize("how", [*COMBINERS, None])
def test_stablehlo_scatter(draw, check, how):
    windows = Windows(draw, draw.input(draw.shape(1, 4)))
    check(windows.scatter(draw.input(windows.shape, like=windows.x), how))


@cases(float32=6)
@pytest.mark.parametrize("is_scatter", [False, True])
def test_indices_may_leave_out_their_last_axis(draw, check, is_scatter):
    """The CPU's kernels then overrun the shape of the indices, so they are given that axis."""
    windows = Windows(draw, draw.input(draw.shape(1, 4)), has_scalar_indices=True)
    updates = draw.input(windows.shape)
    build = (lambda: windows.scatter(updates, COMBINERS[0])) if is_scatter else windows.gather
    spelled_out = build()
    windows.indices = op("SQUEEZE", windows.indices, squeeze_dims=[windows.vector_axis])
    implied = build()
    check(implied, reference=Graph([spelled_out], Graph([implied]).inputs))


def test_combining_subgraph_is_no_partition(gpu, draw):
    windows = Windows(draw, draw.input([8, 4]))
    _, delegate = gpu.open(Graph([windows.scatter(draw.input(windows.shape), COMBINERS[0])]))
    assert (delegate.report()["ops_taken"], delegate.report()["partitions"]) == (1, 1)
