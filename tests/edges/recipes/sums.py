"""Sums."""

import numpy as np

from modelkit import Quantization, constant, multi, op
from modelkit.layers import pool
from tests.edges.judging import MIXED, ROUNDED, SUMMED, Tolerance
from tests.edges.recipes.book import IMAGE, LINES, WINDOW, recipe, scaled, scaled_as_required


def weights_and_bias(draw, x, shape, axis=0):
    """Quantized weights lie at their ends, and some biases near those of an accumulator."""
    if not x.quantization:
        weights = constant(draw.filter_values(shape, axis).astype(x.dtype))
        return weights, constant(draw.values([shape[axis]], dtype=x.dtype))
    is_unsigned = x.dtype == np.uint8
    ends = np.uint8([0, 255, 255]) if is_unsigned else np.int8([-127, 127, 127])
    scale = draw.pick(1e-9, 1e-4, 0.02)
    weights = constant(draw.rng.choice(ends, shape), Quantization(scale, 100 * is_unsigned))
    biases = draw.rng.choice([0, 77, 2_000_000_000, -2_000_000_000], shape[axis])
    dtype = np.int64 if x.dtype == np.int16 else np.int32
    return weights, constant(biases.astype(dtype), Quantization(x.quantization.scales * scale))


@recipe("CONV_2D", SUMMED)
def convolution(draw, name):
    x = draw.edges(IMAGE)
    operands = weights_and_bias(draw, x, [8, 3, 3, 4])
    return scaled(draw, name, x, *operands, activation=draw.activation(), **WINDOW)


@recipe("DEPTHWISE_CONV_2D", SUMMED)
def depthwise_convolution(draw, name):
    x = draw.edges(IMAGE)
    operands = weights_and_bias(draw, x, [1, 3, 3, 4], axis=3)
    options = {"activation": draw.activation(), "depth_multiplier": 1}
    return scaled(draw, name, x, *operands, **options, **WINDOW)


@recipe("TRANSPOSE_CONV", SUMMED)
def transposed_convolution(draw, name):
    x = draw.edges(IMAGE)
    weights, bias = weights_and_bias(draw, x, [8, 3, 3, 4])
    window = WINDOW | {"stride_h": 2, "stride_w": 2}
    return scaled(draw, name, [2, 12, 12, 8], weights, x, bias, **window)


@recipe("CONV_3D", SUMMED)
def convolution_3d(draw, name):
    weights = draw.weights([2, 2, 2, 4, 3], axis=4)
    return op(name, draw.edges([1, *IMAGE]), weights, stride_d=1, **WINDOW)


@recipe("CONV_3D_TRANSPOSE", SUMMED)
def transposed_convolution_3d(draw, name):
    weights = draw.weights([3, 2, 2, 3, 4], axis=3)
    return op(name, [1, 4, 6, 6, 3], weights, draw.edges([1, *IMAGE]), stride_d=2, **WINDOW)


@recipe("FULLY_CONNECTED", SUMMED)
def dense(draw, name):
    x = draw.edges(LINES)
    return scaled(draw, name, x, *weights_and_bias(draw, x, [8, 12]), activation=draw.activation())


@recipe("FULLY_CONNECTED", Tolerance(1e-4, 1e-4))
def long_dense(draw, name):
    """Deep enough for 16-bit inputs to pass 32 bits, byte by byte."""
    x = draw.edges([1, 140_000 if draw.kind.dtype == np.int16 else 20_000])
    return scaled(draw, name, x, weights_and_bias(draw, x, [4, x.shape[1]])[0], None)


@recipe("BATCH_MATMUL", SUMMED)
def product(draw, name):
    return scaled(draw, name, draw.edges([2, 5, 12]), draw.edges([2, 12, 7]))


@recipe("AVERAGE_POOL_2D L2_POOL_2D", SUMMED)
@recipe("MAX_POOL_2D")
def pooling(draw, name):
    return pool(name, draw.edges(IMAGE), draw.pick(2, 3), 1, activation=draw.activation())


@recipe("MEAN SUM", SUMMED)
def total(draw, name):
    return scaled(draw, name, draw.edges(LINES), [1])


@recipe("SUM", SUMMED)
@recipe(
    "MEAN", SUMMED, lambda feed: [feed[0].mean((1, 2), float, keepdims=True).astype(feed[0].dtype)]
)
def long_total(draw, name):
    """Quantized bytes pass 32 bits. The CPU's own float sums would drift at that length."""
    x = draw.edges([1, 3000, 3000, 1] if draw.kind.quantized else [1, 16, 16, 1])
    return op(name, x, [1, 2], keep_dims=True)


@recipe("REDUCE_PROD", ROUNDED)
def short_product(draw, name):
    return scaled(draw, name, draw.edges([2048, 2]), [1])


@recipe("CUMSUM", SUMMED)
def running_sum(draw, name):
    return op(name, draw.edges([8, 40]), 1, exclusive=draw.flag(), reverse=draw.flag())


@recipe("REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN")
def extreme(draw, name):
    return op(name, draw.edges([256, 3]), [1])


def passing_over_nan(extreme):
    """As the CPU's source says. Its vector code for the last axis can return any position."""
    return lambda feed: [np.int32((feed[0] == extreme.reduce(feed[0], 1)[:, None]).argmax(1))]


@recipe("ARG_MAX", truth=passing_over_nan(np.fmax))
@recipe("ARG_MIN", truth=passing_over_nan(np.fmin))
def position_of_extreme(draw, name):
    return op(name, draw.edges([256, 5]), [1], dtype=np.int32, output_type=np.int32)


@recipe("TOPK_V2")
def top(draw, name):
    return multi(name, draw.edges([64, 5]), 3, outputs=[draw.kind.dtype, np.int32])


@recipe("TOPK_V2")
def top_of_long_rows(draw, name):
    return multi(name, draw.edges([1, 1100]), 3, outputs=[draw.kind.dtype, np.int32])


@recipe("SOFTMAX", Tolerance(1e-5, 1e-30))
def softmax(draw, name):
    return scaled_as_required(draw, name, draw.edges([512, 3]), (2**-8, -128), beta=1.0)


@recipe("LOG_SOFTMAX", Tolerance(1e-5, 1e-6))
def log_softmax(draw, name):
    return scaled_as_required(draw, name, draw.edges([512, 3]), (2**-4, 127))


@recipe("L2_NORMALIZATION", ROUNDED)
def l2_normalization(draw, name):
    return scaled_as_required(draw, name, draw.edges([512, 3]), (2**-7, 0), activation="NONE")


def normalized_by_neighbours(feed):
    """The CPU's running sum forgets small squares that follow a large one."""
    squares = np.pad(feed[0] ** 2, [(0, 0)] * 3 + [(1, 1)])
    energy = squares[..., :-2] + squares[..., 1:-1] + squares[..., 2:]
    return [feed[0] * (1 + energy / 2) ** -0.75]


@recipe("LOCAL_RESPONSE_NORMALIZATION", SUMMED, truth=normalized_by_neighbours)
def local_response_normalization(draw, name):
    return op(name, draw.edges(IMAGE), radius=1, bias=1.0, alpha=0.5, beta=0.75)


@recipe("RFFT2D", MIXED)
def fourier_transform(draw, name):
    return op(name, draw.edges([1, 8]), [1, 8], dtype=np.complex64)


@recipe("RESIZE_BILINEAR", MIXED)
@recipe("RESIZE_NEAREST_NEIGHBOR")
def resize(draw, name):
    return op(name, draw.edges(IMAGE), [9, 12], half_pixel_centers=draw.flag())


@recipe("SCATTER_ND", SUMMED)
def scatter(draw, name):
    return op(name, draw.input([5, 1], (0, 7), np.int32), draw.edges([5, 12]), [8, 12])


@recipe("RANGE", ROUNDED)
def steps(draw, name):
    start, limit, step = np.array([-1, 5, 0.3 if draw.kind.span[0] < 0 else 2], draw.kind.dtype)
    sequence = op(name, start, limit, step)
    return op("MAXIMUM", sequence, draw.edges(sequence.shape))
