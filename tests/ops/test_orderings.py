"""Scans, sorts and scatters, at sizes on both sides of where their kernels split into stages."""

import numpy as np
import pytest

from modelkit import Graph, constant, multi, op, run
from tests.support.gpu import assert_delegated
from tests.support.graphs import dense
from tests.support.kinds import cases


def top_k(x, k):
    return multi("TOPK_V2", x, k, outputs=[x.dtype, np.int32])


@cases(float32=1, int8=1)
@pytest.mark.parametrize(
    ("shape", "k"),
    [
        ([300, 3], 2),
        ([37, 21], 21),
        ([2048], 2048),
        ([2, 2049], 1),
        ([3, 2051], 2051),
        ([2, 9001], 40),
        ([11000], 700),
        ([11000], 5001),
    ],
    ids=str,
)
def test_top_k(draw, check, shape, k):
    check(*top_k(draw.input(shape), k), limit=0)


def test_top_k_of_longs_that_share_words(draw, check):
    words = np.int64([0, 1, 2**31 - 1, 2**31, 2**32 - 1])

    def sample(shape):
        return (draw.rng.choice(words, shape) << 32) | draw.rng.choice(words, shape)

    check(*top_k(draw.sampled([2, 2500], sample), 2400), limit=0)


@cases(float32=1, int64=1)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "shape", [[1, 20001, 1], [2, 4100, 3], [1, 1030, 20], [70, 520, 1]], ids=str
)
def test_long_cumsum(draw, check, shape, reverse):
    """Whole numbers, whose sums are exact in any order."""
    x = draw.sampled(shape, lambda s: draw.rng.integers(-9, 99, s).astype(draw.kind.dtype))
    sums = op("CUMSUM", x, 1, exclusive=draw.flag(), reverse=reverse)
    check(op("ADD", sums, x), limit=0)


def positions(draw, count, rows):
    """About half name one row, as where a list is padded."""

    def sample(shape):
        crowded = draw.rng.random(shape) < 0.5
        return np.int32(
            np.where(crowded, draw.integer(0, rows - 1), draw.rng.integers(0, rows, shape))
        )

    return draw.sampled([count, 1], sample)


@cases(float32=1, int32=1, int64=1)
@pytest.mark.parametrize(
    ("count", "shape"), [(128, [9, 3]), (129, [500]), (5003, [700, 12])], ids=str
)
def test_scatter_of_many_rows(draw, check, count, shape):
    updates = draw.sampled(
        [count, *shape[1:]], lambda s: draw.rng.integers(-9, 99, s).astype(draw.kind.dtype)
    )
    check(op("SCATTER_ND", positions(draw, count, shape[0]), updates, shape), limit=0)


def test_scatter_to_constant_positions(draw, check):
    rows = draw.frozen(positions(draw, 3000, 50))
    check(op("SCATTER_ND", rows, draw.input([3000, 4]), [50, 4]))


@pytest.mark.not_simulated
def test_scatter_of_pillars_repeats_itself_in_little_memory(draw, gpu):
    count, shape = 12_000, [40_000, 16]
    graph = Graph(
        [op("SCATTER_ND", positions(draw, count, shape[0]), draw.input([count, 16]), shape)]
    )
    interpreter, delegate = gpu.open(graph)
    rows, updates = feed = draw.feed(graph)
    want = np.zeros(shape)
    np.add.at(want, rows[:, 0], updates)
    (first,) = run(interpreter, feed)
    np.testing.assert_allclose(first, want, rtol=1e-5, atol=1e-4)
    for _ in range(3):
        np.testing.assert_array_equal(run(interpreter, feed)[0], first)
    assert_delegated(delegate.report(), graph)
    assert delegate.report()["device_bytes"] < 1.5 * (first.nbytes + updates.nbytes)


def test_orderings_of_constants_set_a_shape(draw, check):
    sizes = op("SCATTER_ND", [[1], [0], [1]], [1, 2, 2], [3])
    largest, _ = top_k(op("CUMSUM", sizes, 0, reverse=True), 2)
    check(op("RESHAPE", draw.input([15]), largest), limit=0)


@cases(f16=1)
def test_scores_that_are_ordered_keep_their_precision(draw, check):
    """In 16 bits, all of them would be equal."""
    steps = constant(np.float32(1 + np.arange(40) * 2.0**-18))
    level = op("REDUCE_MAX", dense(draw, draw.input([3, 32]), 32), [1], keep_dims=True)
    check(top_k(op("MUL", op("ABS", level), steps), 5)[1])


@pytest.mark.parametrize("name", ["CUMSUM", "TOPK_V2", "SCATTER_ND"])
def test_a_small_one_is_one_dispatch(draw, gpu, monkeypatch, name):
    monkeypatch.setenv("LITEJET_DEBUG", "profile")
    x = draw.input([100, 20])
    y = {
        "CUMSUM": lambda: op(name, x, 0, exclusive=True, reverse=True),
        "TOPK_V2": lambda: top_k(x, 5)[1],
        "SCATTER_ND": lambda: op(name, draw.frozen(positions(draw, 100, 30)), x, [30, 20]),
    }[name]()
    # The values of a top-k are gathered after it, unless nothing reads them.
    _interpreter, delegate = gpu.open(Graph([y]))
    assert len(delegate.report()["profile"]) == 1
