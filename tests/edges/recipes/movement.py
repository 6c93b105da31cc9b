"""Ops that only move values."""

import numpy as np

from modelkit import multi, op
from modelkit.weights import sparse_weights
from tests.edges.recipes.book import IMAGE, LINES, recipe
from tests.edges.values import edge_values


def moving(name, *settings, shape=IMAGE, **options):
    recipe(name)(lambda draw, name: op(name, draw.edges(shape), *settings, **options))


PADDINGS = [[0, 0], [1, 2], [2, 1], [0, 0]]
moving("BATCH_TO_SPACE_ND", [2, 1], [[0, 1], [0, 0]])
moving("BROADCAST_TO", [2, *IMAGE])
moving("DEPTH_TO_SPACE", block_size=2)
moving("EXPAND_DIMS", 1)
moving("GATHER", [5, 0, 0], axis=1)
moving("GATHER_ND", [[1, 5], [0, 0]])
moving("MIRROR_PAD", PADDINGS, mode="REFLECT")
moving("PAD", PADDINGS)
moving("RESHAPE", [-1])
moving("REVERSE_V2", [1])
moving("SLICE", [0, 1, 1, 1], [2, 4, 4, 3])
moving("SPACE_TO_BATCH_ND", [2, 2], [[1, 1], [0, 2]])
moving("SPACE_TO_DEPTH", block_size=2)
moving("SQUEEZE", shape=[1, 256])
moving("STRIDED_SLICE", [0, 5, 0, 0], [2, 0, 6, 4], [1, -2, 1, 1])
moving("TILE", [1, 2, 1, 2])
moving("TRANSPOSE", [3, 1, 2, 0])
moving("ZEROS_LIKE")


@recipe("RANK SHAPE BROADCAST_ARGS")
def shape_of(draw, name):
    x = draw.edges(IMAGE)
    if name == "RANK":
        return op(name, x, dtype=np.int32)
    shape = op("SHAPE", x, dtype=np.int32, out_type=np.int32)
    return shape if name == "SHAPE" else op(name, shape, [3, 1, 1, 6, 1])


@recipe("CONCATENATION PACK")
def joining(draw, name):
    x = draw.edges(LINES)
    count = {"values_count": 2} if name == "PACK" else {}
    return op(name, x, draw.edges(LINES, like=x), axis=1, **count)


@recipe("SPLIT SPLIT_V UNPACK")
def splitting(draw, name):
    x = draw.edges([2, 128])
    if name == "UNPACK":
        return multi(name, x, outputs=2, num=2, axis=0)
    return multi(name, *((1, x) if name == "SPLIT" else (x, [1, 127], 1)), outputs=2, num_splits=2)


@recipe("PADV2")
def padding_with_a_value(draw, name):
    x = draw.edges(IMAGE)
    return op(name, x, PADDINGS, draw.edges([1], like=x))


@recipe("DYNAMIC_UPDATE_SLICE")
def update(draw, name):
    x = draw.edges(LINES)
    start = draw.sampled([2], lambda shape: draw.rng.choice(edge_values(np.int32), shape))
    return op(name, x, draw.edges([8, 5], like=x), start)


@recipe("WHERE")
def where(draw, name):
    return op(name, draw.edges(LINES), dtype=np.int64)


@recipe("UNIQUE")
def unique(draw, name):
    """The CPU's ordered map is undefined for NaN."""
    values = edge_values(draw.kind.dtype)
    values = values[values == values]
    x = draw.sampled([64], lambda shape: draw.rng.choice(values, shape), draw.quantization())
    return multi(name, x, outputs=[x.dtype, np.int32], idx_out_type=np.int32)


@recipe("FILL")
def fill(draw, name):
    return op(name, [3, 2], draw.edges([]))


@recipe("EMBEDDING_LOOKUP")
def embedding(draw, name):
    return op(name, draw.input([32], (0, 63), np.int32), draw.edges(LINES))


@recipe("ONE_HOT")
def one_hot(draw, name):
    indices = draw.sampled([64], lambda shape: draw.rng.choice(edge_values(np.int32), shape))
    on = draw.edges([])
    return op(name, indices, 4, on, draw.edges([], like=on), axis=-1)


@recipe("DENSIFY")
def densify(draw, name):
    values = draw.rng.choice(edge_values(draw.kind.dtype), LINES)
    weights = sparse_weights(values, 1)
    weights.quantization = draw.quantization()
    table = op(name, weights)
    return op("CONCATENATION", table, draw.edges(LINES, like=table), axis=0)
