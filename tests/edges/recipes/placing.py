"""Diagonals, windows, segments and tables."""

import numpy as np

from modelkit import multi, op
from tests.edges.judging import SUMMED
from tests.edges.recipes.book import IMAGE, LINES, MANY, recipe
from tests.edges.values import FLOATS
from tests.support.windows import Windows, combiner


def refuse_halves(draw):
    if draw.kind.dtype == np.float16:
        raise RuntimeError("the CPU reads halves as floats here")


@recipe("MATRIX_DIAG MATRIX_SET_DIAG")
def diagonal(draw, name):
    refuse_halves(draw)
    x = draw.edges(LINES)
    return op(name, x, *[draw.edges([12], like=x)] * (name == "MATRIX_SET_DIAG"))


@recipe("DILATE STABLEHLO_PAD")
def spreading(draw, name):
    x = draw.edges(LINES)
    fill = draw.edges([], like=x)
    if name == "DILATE":
        return op(name, x, [2, 3], fill)
    edges = {"edge_padding_low": [1, -2], "edge_padding_high": [-1, 2]}
    return op(name, x, fill, interior_padding=[0, 2], **edges)


@recipe("REVERSE_SEQUENCE")
def reverse_sequence(draw, name):
    lengths = draw.input([64], (0, 12), np.int32)
    return op(name, draw.edges(LINES), lengths, seq_dim=1, batch_dim=0)


def reduce_window(draw, name, how, **where):
    x = draw.edges(IMAGE, **where)
    initial, sizes, ones = draw.edges([], like=x, **where), [1, 2, 3, 1], [1] * 4
    if name == "REDUCE_WINDOW":
        function = {"ADD": 1, "MAXIMUM": 4}[how]
        return op(name, x, initial, *map(np.int64, (sizes, ones, ones)), reduce_function=function)
    body = combiner(f"STABLEHLO_{how}", x.dtype)
    steps = dict.fromkeys(("window_strides", "base_dilations", "window_dilations"), ones)
    options = {"window_dimensions": sizes, "padding": [0, 0, 1, 1, 1, 1, 0, 0], **steps}
    return op(name, x, initial, body_subgraph_index=body, **options)


@recipe("REDUCE_WINDOW STABLEHLO_REDUCE_WINDOW")
def largest_in_window(draw, name):
    """On the CPU a NaN erases the values before it, and the next value erases that."""
    return reduce_window(draw, name, "MAXIMUM", where=lambda x: ~np.isnan(x))


@recipe("REDUCE_WINDOW STABLEHLO_REDUCE_WINDOW", SUMMED)
def sum_of_window(draw, name):
    if draw.kind.dtype == np.bool_:
        raise RuntimeError("the CPU's sum of booleans is no boolean")
    return reduce_window(draw, name, "ADD")


@recipe("STABLEHLO_GATHER")
def gather_windows(draw, name):
    return Windows(draw, draw.edges(IMAGE)).gather()


@recipe("STABLEHLO_SCATTER")
def scatter_windows(draw, name):
    windows = Windows(draw, draw.edges(IMAGE))
    updates = draw.edges(windows.shape, like=windows.x)
    return [windows.scatter(updates, how) for how in (None, "STABLEHLO_MAXIMUM")]


@recipe("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN")
@recipe("UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", SUMMED)
def unsorted_segments(draw, name):
    return op(name, draw.edges(LINES), draw.input([64], (-1, 29), np.int32), 32)


@recipe("SEGMENT_SUM", SUMMED)
def sorted_segments(draw, name):
    return op(name, draw.edges(LINES), np.arange(64, dtype=np.int32) // 3)


@recipe("SPARSE_TO_DENSE")
def sparse_to_dense(draw, name):
    values = draw.edges([64])
    return op(name, draw.input([64], (0, 99), np.int32), [100], values, draw.edges([], like=values))


@recipe("EMBEDDING_LOOKUP_SPARSE", SUMMED)
def sparse_embedding(draw, name):
    refuse_halves(draw)
    indices = np.int32([[0, 0], [0, 1], [2, 0], [3, 1], [3, 2]])
    ids, weights = draw.input([5], (0, 7), np.int32), draw.input([5], (0.5, 2))
    return op(name, ids, indices, [5, 3], weights, draw.edges([8, 12]), combiner=1)


@recipe("BUCKETIZE")
def bucketize(draw, name):
    return op(name, draw.edges(MANY), dtype=np.int32, boundaries=np.sort(FLOATS[1:]))


@recipe("HASHTABLE_LOOKUP")
def hashtable_lookup(draw, name):
    table = draw.edges(LINES)
    wanted, keys = draw.input([64], (-2, 130), np.int32), np.arange(0, 128, 2, dtype=np.int32)
    rows, hits = multi(name, wanted, keys, table, outputs=[table.dtype, np.uint8])
    hits.quantization = None
    return [rows, hits]
