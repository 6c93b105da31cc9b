"""Ten times the size costs an ordering or a loop at most 15 times the time. Use `-s`, no `-n`."""

import time

import numpy as np
import pytest

from modelkit import Graph, multi, op, run
from modelkit.control_flow import for_loop, with_item
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_delegated, open_reference
from tests.support.graphs import dense
from tests.support.stock_ops import corners, distinct, post_process, suppression

MOST_GROWTH = 15


def cumsum(draw, size):
    return [op("CUMSUM", draw.input([size], (-9, 9), np.int32), 0)]


def scatter(draw, size):
    rows = draw.input([size, 1], (0, size - 1), np.int32)
    return [op("SCATTER_ND", rows, draw.input([size, 8]), [size, 8])]


def scatter_to_one_row(draw, size):
    rows = draw.input([size, 1], (3, 3), np.int32)
    ones = draw.input([size, 8], (1, 1))
    return [op("SCATTER_ND", rows, ones, [size, 8])]


def histogram(draw, size):
    rows, counts = (draw.input(shape, (0, 99), np.int32) for shape in ([size, 1], [size]))
    return [op("SCATTER_ND", rows, counts, [100])]


def sort(draw, size):
    return multi("TOPK_V2", draw.input([size]), size, outputs=[np.float32, np.int32])


def top_k(draw, size):
    return multi("TOPK_V2", draw.input([size]), 40, outputs=[np.float32, np.int32])


def hard_suppression(draw, size):
    return suppression(corners(draw, size), distinct(draw, [size]), 100, 0.5, 0.0)


def soft_suppression(draw, size):
    return suppression(corners(draw, size), distinct(draw, [size]), 20, 1.0, 0.0, 0.5)


def detection(draw, size):
    anchors = draw.constant([size, 4], (0.1, 0.6))
    return post_process(draw.input([1, size, 4]), draw.input([1, size, 4], (0, 1)), anchors)


def recurrent_loop(draw, size):
    def step(i, state, states, inputs):
        state = op("TANH", op("ADD", op("GATHER", inputs, i), dense(draw, state, 16)))
        return state, with_item(states, i, state), inputs

    inputs = draw.input([size // 50, 1, 16])
    zeros = np.zeros(inputs.shape, np.float32)
    return for_loop(len(zeros), step, zeros[0], zeros, inputs)[:2]


def loop_of_many_kernels(draw, size):
    def step(_, x):
        return [op("TANH", dense(draw, op("TANH", dense(draw, x, 128)), 128))]

    count = draw.input([], (size // 1200, size // 1200), np.int32)
    return for_loop(count, step, draw.input([256, 128]))


def checked_call(gpu, draw, outputs):
    graph = Graph(outputs)
    interpreter, delegate = gpu.open(graph)
    feed = draw.feed(graph)
    assert_calls_agree([run(interpreter, feed)], [run(open_reference(graph), feed)])
    assert_delegated(delegate.report(), graph)
    return interpreter.invoke


def mean_seconds(call, clock):
    """Of a burst: the time of other threads is counted late, so one call can seem to take none."""
    start, count = clock(), 0
    while (spent := clock() - start) < 0.02:
        call()
        count += 1
    return spent / count


def best_seconds(gpu, calls):
    """They take turns, since a machine's speed drifts and NumPy's threads spin on for a while."""
    # A software device shares its cores with whatever else runs.
    clock = time.process_time if gpu.software else time.perf_counter
    rounds, end = [], time.perf_counter() + 2
    while len(rounds) < 4 or time.perf_counter() < end:
        rounds.append([mean_seconds(call, clock) for call in calls])
    return np.min(rounds, axis=0)


@pytest.mark.long
@pytest.mark.parametrize(
    "work",
    [
        cumsum,
        scatter,
        scatter_to_one_row,
        histogram,
        sort,
        top_k,
        hard_suppression,
        soft_suppression,
        detection,
        recurrent_loop,
        loop_of_many_kernels,
    ],
)
def test_time_grows_with_the_size(gpu, draw, work):
    sizes = (1_200, 12_000, 120_000)
    times = best_seconds(gpu, [checked_call(gpu, draw, work(draw, size)) for size in sizes])
    print(
        gpu.backend,
        work.__name__,
        *(f"{n}: {t * 1e6:.0f} us" for n, t in zip(sizes, times, strict=True)),
        sep=", ",
    )
    assert (times[1:] <= MOST_GROWTH * times[:-1]).all()
