"""Ops that take indices at run time."""

import numpy as np
import pytest

from modelkit import Graph, constant, op, run
from modelkit.weights import int4_weights, int8_weights
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_delegated, open_reference
from tests.support.kinds import cases


def index_type(draw):
    return draw.pick(np.int32, np.int32, np.int64)


def coordinates(draw, shape, bounds, dtype=np.int32):
    """An input whose last axis holds a position within `bounds`."""
    return draw.sampled(
        [*shape, len(bounds)], lambda shape: draw.rng.integers(0, bounds, shape).astype(dtype)
    )


@cases(float32=8, float16=1, uint8=1, int8=2, int16=1, int32=1, int64=1, bool=1)
def test_gather(draw, check):
    x = draw.input(draw.shape())
    axis = draw.axis(x.rank)
    batch_dims = draw.pick(0, draw.integer(0, axis % x.rank))
    shape = [*x.shape[:batch_dims], *draw.pick([], [1], [7], [2, 3])]
    indices = draw.input(shape, (0, x.shape[axis] - 1), index_type(draw))
    check(op("GATHER", *draw.operands(x, indices), axis=axis, batch_dims=batch_dims), limit=0)


@cases(float32=5, uint8=1, int8=1, int32=1, int64=1)
def test_gather_nd(draw, check):
    x = draw.input(draw.shape())
    bounds = x.shape[: draw.integer(1, x.rank)]
    indices = coordinates(draw, draw.pick([], [5], [2, 3]), bounds, index_type(draw))
    check(op("GATHER_ND", *draw.operands(x, indices)), limit=0)


@cases(float32=4, int32=2, int64=1)
def test_scatter_nd(draw, check):
    """Updates that land on one position add up."""
    shape = draw.shape(1, 4)
    depth, count = draw.integer(1, len(shape)), draw.pick([1], [9], [2, 3])
    span = None if draw.kind.dtype == np.float32 else (0, draw.kind.span[1] // 16)
    updates = draw.input([*count, *shape[depth:]], span)
    operands = draw.operands(coordinates(draw, count, shape[:depth]), updates)
    check(op("SCATTER_ND", *operands, draw.setting(shape)))


@cases(float32=2)
@pytest.mark.parametrize("store", [constant, int8_weights, int4_weights])
def test_embedding_lookup(draw, check, store):
    values = draw.filter_values([draw.integer(2, 300), draw.pick(2, 8, 24, 66)])
    table = store(values) if store is constant or draw.flag() else store(values, 0)
    tokens = draw.input([draw.integer(1, 20)], (0, len(values) - 1), np.int32)
    check(op("EMBEDDING_LOOKUP", tokens, table, dtype=np.float32))


@cases(float32=5, int8=1, int32=1, int64=1, bool=1)
def test_dynamic_update_slice(draw, check):
    """Some starts are out of range, and are clamped."""
    x = draw.input(draw.shape(1, 4))
    update = draw.input([draw.integer(1, size) for size in x.shape], like=x)
    start = draw.operand([x.rank], (-2, max(x.shape)), np.int32)
    check(op("DYNAMIC_UPDATE_SLICE", x, update, start), limit=0)


@cases(float32=4, int32=1, int64=1, bool=1)
def test_one_hot(draw, check):
    """An index out of range gives a row of off values."""
    depth = draw.pick(1, 3, 8, 37)
    indices = draw.input(draw.shape(0, 3), (-1, depth), index_type(draw))
    on, off = (
        (np.True_, np.False_) if draw.kind.dtype == np.bool_ else (draw.operand([]) for _ in "01")
    )
    axis = draw.integer(-1, indices.rank)
    check(op("ONE_HOT", indices, draw.setting(depth), on, off, axis=axis), limit=0)


ROWS = 6
LOOKUPS = {
    "GATHER": lambda table, rows: op("GATHER", table, rows, axis=0),
    "GATHER_ND": lambda table, rows: op("GATHER_ND", table, op("RESHAPE", rows, [-1, 1])),
    "EMBEDDING_LOOKUP": lambda table, rows: op("EMBEDDING_LOOKUP", rows, table),
    "SCATTER_ND": lambda table, rows: op(
        "SCATTER_ND", op("RESHAPE", rows, [-1, 1]), table, table.shape
    ),
}


@pytest.mark.parametrize("name", LOOKUPS)
def test_index_out_of_range_is_an_error_that_passes(draw, gpu, name):
    table, rows = draw.input([ROWS, 5]), draw.input([ROWS], (0, ROWS - 1), np.int32)
    graph = Graph([LOOKUPS[name](table, rows)])
    interpreter, delegate = gpu.open(graph)
    reference = open_reference(graph)
    for bad_index in (ROWS, -1, 2**31 - 1, -(2**31)):
        bad, good = draw.feed(graph), draw.feed(graph)
        bad[1][3] = bad_index
        with pytest.raises(RuntimeError, match=name):
            run(interpreter, bad)
        assert_calls_agree([run(interpreter, good)], [run(reference, good)])
    assert_delegated(delegate.report(), graph)


def test_int64_index_is_not_cut_to_32_bits(draw, gpu):
    graph = Graph(
        [op("GATHER", draw.constant([ROWS, 5]), draw.input([2], (0, 1), np.int64), axis=0)]
    )
    interpreter, delegate = gpu.open(graph)
    with pytest.raises(RuntimeError, match="GATHER"):
        run(interpreter, [np.int64([0, 2**32 + 1])])
    assert_delegated(delegate.report(), graph)
