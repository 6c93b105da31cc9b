"""Segments, sparse tensors, and searches of sorted tables."""

import numpy as np
import pytest

from modelkit import Graph, multi, op, run
from tests.support.kinds import cases, each

UNSORTED = [f"UNSORTED_SEGMENT_{how}" for how in ("MAX", "MIN", "PROD", "SUM")]


def counting_up(draw, count):
    def sample(shape):
        return np.int32([0, *np.cumsum(draw.rng.integers(0, 2, shape[0] - 1))])

    return draw.sampled([count], sample)


@cases(float32=5, int32=2)
def test_segment_sum(draw, check):
    x = draw.input(draw.shape(1, 3))
    ids = counting_up(draw, x.shape[0])
    check(op("NEG", op("SEGMENT_SUM", x, draw.pick(ids, draw.frozen(ids)))))


@cases(float32=3, int32=1)
@each(*UNSORTED)
def test_unsorted_segments(draw, check, name):
    x, count = draw.input(draw.shape(1, 3)), draw.integer(5, 9)
    if name.endswith("PROD"):
        x = draw.input(x.shape, (1, 1.1) if x.dtype.kind == "f" else None)
    ids = draw.operand(x.shape[: draw.integer(1, x.rank)], (-1, count - 1), np.int32)
    exact = {"limit": 0} if name.endswith(("MAX", "MIN")) else {}
    check(op(name, x, ids, draw.setting(count)), **exact)


@pytest.mark.parametrize(
    ("name", "count", "ids", "problem"),
    [
        ("SEGMENT_SUM", [], [0, 2, 2], "do not count up from zero"),
        ("SEGMENT_SUM", [], [1, 1, 2], "do not count up from zero"),
        ("SEGMENT_SUM", [], [0, 1, 0], "do not count up from zero"),
        ("UNSORTED_SEGMENT_SUM", [3], [0, 3, 1], "a segment is out of range"),
    ],
)
def test_bad_segment_fails(gpu, draw, name, count, ids, problem):
    x = draw.input([3, 4])
    interpreter, _ = gpu.open(Graph([op(name, x, counting_up(draw, 3), *count)]))
    with pytest.raises(RuntimeError, match=problem):
        run(interpreter, [x.value, np.int32(ids)])


@cases(float32=6, int8=1, int32=1, int64=1)
def test_sparse_to_dense(draw, check):
    shape, dtype = draw.shape(1, 4), draw.pick(np.int32, np.int64)
    rows = [7, len(shape)] if len(shape) > 1 else draw.pick([], [7], [7, 1])
    indices = draw.sampled(
        rows, lambda rows: draw.rng.integers(0, shape if len(rows) > 1 else shape[0], rows, dtype)
    )
    values = draw.input(draw.pick([], rows[:1]))
    default = draw.operand([], like=values)
    check(op("SPARSE_TO_DENSE", indices, draw.setting(shape), values, default), limit=0)


def test_entries_that_the_device_selects(draw, check):
    x = draw.input([6, 5])
    indices = op(
        "CAST", op("WHERE", op("GREATER", x, 0.5, dtype=bool), dtype=np.int64), dtype=np.int32
    )
    values = op("GATHER_ND", x, indices)
    rows = op("GATHER", indices, 0, axis=1)
    check(
        op("SPARSE_TO_DENSE", indices, [6, 5], values, -1.0),
        op("UNSORTED_SEGMENT_SUM", values, rows, 6),
    )


@cases(float32=2)
@pytest.mark.parametrize("combiner", [0, 1, 2])
def test_embedding_lookup_sparse(draw, check, combiner):
    shape, table = draw.pick([6, 4], [2, 3, 4]), draw.operand([20, *draw.pick([8], [3, 2])])

    def sorted_entries(rows):
        flat = np.sort(draw.rng.choice(np.prod(shape), rows[0], replace=False))
        return np.int32(np.transpose(np.unravel_index(flat, shape))).copy()

    ids, indices = draw.input([7], (0, 19), np.int32), draw.sampled([7, len(shape)], sorted_entries)
    operands = ids, indices, draw.setting(shape), draw.input([7], (0.5, 2)), table
    check(op("EMBEDDING_LOOKUP_SPARSE", *operands, combiner=combiner))


@cases(float32=1, mixed=1, int32=1, int64=1)
@pytest.mark.parametrize("count", [1, 31, 32, 1500])
def test_bucketize(draw, check, count):
    x = draw.input([40, 50], (-60, 60))
    boundaries = np.sort(np.round(draw.values([count], (-50, 50)), 1))
    check(op("BUCKETIZE", x, dtype=np.int32, boundaries=boundaries))


@cases(float32=2, int8=1, int64=1)
@pytest.mark.parametrize("count", [1, 20, 1100])
def test_hashtable_lookup(draw, check, count):
    keys = np.int32(np.sort(draw.rng.choice(2 * count, count, replace=False)) - count)
    table = draw.operand([count, *draw.pick([], [5])])
    wanted = draw.input([50], (-count - 1, count), np.int32)
    outputs = multi("HASHTABLE_LOOKUP", wanted, keys, table, outputs=[table.dtype, np.uint8])
    check(*outputs, limit=0)
