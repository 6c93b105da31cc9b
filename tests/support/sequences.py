"""Graphs on a sequence [batch, length, 8] of any length, in the ops that converters emit."""

import numpy as np

from modelkit import multi, op
from modelkit.control_flow import for_loop, with_item
from modelkit.layers import conv, softmax, standardize, transpose_conv
from tests.support.graphs import convolved, dense, depthwise, shape_of, size_of, sliced, vector
from tests.support.recurrent import lstm_operands

WIDTH = 8
LONGEST = 200
SEQUENCES = {}


def sequence(build):
    SEQUENCES[build.__name__] = build
    return build


def as_image(x):
    return op("EXPAND_DIMS", x, 1)


def reversed_in_time(x):
    return op("REVERSE_V2", x, [1])


@sequence
def attention(draw, x):
    def heads():
        split = op("RESHAPE", dense(draw, x, WIDTH), vector(size_of(x, 0), size_of(x, 1), 2, 4))
        return op("TRANSPOSE", split, [0, 2, 1, 3])

    weights = softmax(op("BATCH_MATMUL", heads(), heads(), adj_y=True))
    merged = op("TRANSPOSE", op("BATCH_MATMUL", weights, heads()), [0, 2, 1, 3])
    return [standardize(op("ADD", x, op("RESHAPE", merged, shape_of(x))), [2])]


@sequence
def causal_mask(draw, x):
    steps = op("RANGE", 0, size_of(x, 1), 1)
    visible = op("LESS_EQUAL", steps, op("EXPAND_DIMS", steps, 1), dtype=bool)
    scores = op("SELECT_V2", visible, op("BATCH_MATMUL", x, x, adj_y=True), -1e9)
    return [op("BATCH_MATMUL", softmax(scores), x), op("LOG_SOFTMAX", op("TANH", scores))]


@sequence
def position_tables(draw, x):
    table, length = draw.constant([LONGEST, WIDTH]), size_of(x, 1)
    angles = op("RANGE", 0.0, op("CAST", length, dtype=np.float32), 1.0)
    return [
        op("ADD", x, sliced(table, [0, 0], vector(length, -1))),
        op("ADD", x, op("STRIDED_SLICE", table, [0], vector(length), [1])),
        op("ADD", x, op("GATHER", table, op("RANGE", 0, length, 1), axis=0)),
        op("MUL", x, op("EXPAND_DIMS", angles, 1)),
    ]


@sequence
def reductions(draw, x):
    near_one = op("ADD", op("MUL", x, 0.05), 1.0)
    is_positive = op("GREATER", x, -0.9, dtype=bool)
    return [
        *(op(name, near_one, [1]) for name in ("SUM", "MEAN", "REDUCE_MIN", "REDUCE_PROD")),
        op("REDUCE_MAX", op("NEG", near_one), [1], keep_dims=True),
        op("MEAN", near_one, [0, 1, 2]),
        op("SUM", near_one, [2]),
        op("REDUCE_ALL", is_positive, [1]),
        op("REDUCE_ANY", op("LOGICAL_NOT", is_positive), [1]),
        op("DIV", op("SUM", near_one, [1]), op("CAST", size_of(x, 1), dtype=np.float32)),
        op("L2_NORMALIZATION", op("TRANSPOSE", x, [0, 2, 1])),
    ]


@sequence
def orderings(draw, x):
    rows = op("TRANSPOSE", x, [0, 2, 1])
    most = op("MINIMUM", size_of(x, 1), 3)
    return [
        op("ARG_MAX", x, 1, dtype=np.int32, output_type=np.int32),
        op("ARG_MIN", x, 2, dtype=np.int32, output_type=np.int32),
        op("CUMSUM", x, 1),
        op("CUMSUM", x, 1, reverse=True, exclusive=True),
        *multi("TOPK_V2", rows, most, outputs=[np.float32, np.int32]),
    ]


@sequence
def convolutions(draw, x):
    image = convolved(draw, as_image(x), WIDTH, activation="RELU")
    halved = convolved(draw, image, WIDTH, size=3, stride=2)
    thirds = depthwise(draw, halved, (1, 6), stride=3)
    dilated = depthwise(draw, image, (1, 3), dilation=2)
    return [thirds, dilated, op("MEAN", thirds, [1, 2])]


@sequence
def causal_convolution(draw, x):
    padded = op("PAD", as_image(x), [[0, 0], [0, 0], [4, 1], [0, 0]])
    weights = draw.weights([4, 1, 5, WIDTH])
    return [conv(padded, weights, draw.bias(x, weights), padding="VALID", stride=2)]


@sequence
def pools(draw, x):
    def pool(name, size, stride, padding="SAME"):
        window = {"filter_height": 1, "filter_width": size, "stride_h": 1, "stride_w": stride}
        image = as_image(x if padding == "SAME" else op("CONCATENATION", x, x, x, axis=1))
        return op(name, image, padding=padding, **window)

    return [
        pool("MAX_POOL_2D", 3, 2),
        pool("AVERAGE_POOL_2D", 4, 3),
        pool("AVERAGE_POOL_2D", 3, 1),
        pool("AVERAGE_POOL_2D", 3, 2, "VALID"),
        pool("L2_POOL_2D", 2, 2),
    ]


@sequence
def upsampling(draw, x):
    shape = vector(size_of(x, 0), 2, op("MUL", size_of(x, 1), 2), 4)
    return [transpose_conv(shape, draw.weights([4, 2, 5, WIDTH]), as_image(x), stride=2)]


@sequence
def ends(draw, x):
    def part(begin, end, step=1, **masks):
        masks = {"begin_mask": 1, "end_mask": 1, **masks}
        return op("STRIDED_SLICE", x, [0, begin], [0, end], [1, step], **masks)

    return [
        part(0, 1, shrink_axis_mask=2),
        part(-1, 0, shrink_axis_mask=2),
        part(-3, 0, end_mask=3),
        part(0, 5, 2),
        op("SUB", part(1, 0, end_mask=3), part(0, -1)),
        reversed_in_time(x),
        *multi("SPLIT", 2, x, outputs=2, num_splits=2),
    ]


@sequence
def joins(draw, x):
    token = op("BROADCAST_TO", draw.constant([1, 1, WIDTH]), vector(size_of(x, 0), 1, WIDTH))
    filled = op("FILL", vector(size_of(x, 0), size_of(x, 1), 2), 0.5)
    return [
        op("CONCATENATION", token, x, token, reversed_in_time(x), axis=1),
        op("CONCATENATION", x, filled, op("ZEROS_LIKE", x), axis=2),
        op("PACK", x, op("NEG", x), values_count=2, axis=1),
        op("TILE", x, [1, 2, 2]),
        op("PADV2", x, [[0, 0], [1, 2], [0, 1]], 3.0),
        op("MIRROR_PAD", x, [[0, 0], [1, 1], [0, 0]], mode="SYMMETRIC"),
    ]


@sequence
def flattened_rows(draw, x):
    both = op("CONCATENATION", x, op("NEG", x), axis=0)
    weights = draw.weights([6, WIDTH])
    rows = op("FULLY_CONNECTED", both, weights, draw.bias(x, weights))
    return [
        rows,
        op("RESHAPE", rows, vector(size_of(both, 0), -1, 3)),
        op("RESHAPE", op("TRANSPOSE", x, [2, 0, 1]), [-1]),
        op("BATCH_MATMUL", rows, rows, adj_x=True),
    ]


@sequence
def stacked_frames(draw, x):
    missing = op("FLOOR_MOD", op("NEG", size_of(x, 1)), 3)
    margins = op("RESHAPE", vector(0, 0, 0, missing, 0, 0), [3, 2])
    stacked = op("RESHAPE", op("PAD", x, margins), vector(size_of(x, 0), -1, 3 * WIDTH))
    phases = op("SPACE_TO_BATCH_ND", x, [3], op("RESHAPE", vector(0, missing), [1, 2]))
    summed = op("CUMSUM", phases, 1)
    crops = op("RESHAPE", vector(0, missing), [1, 2])
    return [dense(draw, stacked, 4), op("BATCH_TO_SPACE_ND", summed, [3], crops)]


@sequence
def lookups(draw, x):
    ids = op("ARG_MAX", x, 2, dtype=np.int32, output_type=np.int32)
    divisors = op("CAST", op("ADD", op("ABS", x), 1.0), dtype=np.int32)
    last = op("SUB", size_of(x, 1), 1)
    return [
        op("GATHER", draw.constant([WIDTH, 3]), ids, axis=0),
        op("GATHER", x, op("MINIMUM", ids, last), axis=1, batch_dims=1),
        op("GATHER_ND", x, vector(0, last)),
        op("EMBEDDING_LOOKUP", op("RESHAPE", ids, [-1]), draw.constant([WIDTH, 3])),
        op("ONE_HOT", ids, WIDTH, 1.0, 0.0, axis=-1),
        op("DIV", 100, divisors),
    ]


@sequence
def spectra(draw, x):
    spectrum = op("RFFT2D", op("EXPAND_DIMS", x, 2), [1, WIDTH], dtype=np.complex64)
    return [op("SQUEEZE", op("COMPLEX_ABS", spectrum, dtype=np.float32), squeeze_dims=[2])]


@sequence
def selections(draw, x):
    places = op("WHERE", op("GREATER", x, 0.0, dtype=bool), dtype=np.int64)
    ids = op("RESHAPE", op("CAST", op("MUL", x, 9.0), dtype=np.int32), [-1])
    distinct = multi("UNIQUE", ids, outputs=[np.int32, np.int32], idx_out_type=np.int32)
    picked = op("GATHER_ND", x, places)
    at = op("CAST", places, dtype=np.int32)
    return [places, *distinct, op("SCATTER_ND", at, picked, shape_of(x))]


@sequence
def keras_loop(draw, x):
    weights = draw.weights([WIDTH, WIDTH])

    def step(i, items, state, steps):
        mixed = op(
            "FULLY_CONNECTED", op("ADD", op("GATHER", steps, i, axis=0), state), weights, None
        )
        state = op("TANH", mixed)
        return with_item(items, i, state), state, steps

    steps = op("TRANSPOSE", x, [1, 0, 2])
    first = np.zeros([x.shape[0], WIDTH], np.float32)
    return for_loop(size_of(x, 1), step, op("FILL", shape_of(steps), 0.0), first, steps)[:2]


@sequence
def lstm(draw, x):
    weights, states, gains = lstm_operands(draw, x, x.shape[0], sizes=(5, 5))
    return [op("UNIDIRECTIONAL_SEQUENCE_LSTM", x, *weights, *states, *gains, activation="TANH")]
