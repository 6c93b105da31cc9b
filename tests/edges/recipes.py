"""How to build each op for the sweep. A recipe takes an EdgeDraw and gives the op's results."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flatbuffers import flexbuffers

from modelkit import Quantization, composite, constant, custom, multi, op, state
from modelkit.layers import attention, pool, rms_normalize, standardize
from modelkit.weights import sparse_weights
from tests.edges.judging import EXACT, MIXED, ROUNDED, SUMMED, Tolerance
from tests.edges.values import edge_values
from tests.support.custom_ops import REFERENCES, SAME, pack_options

MANY = [4096]
LINES = [64, 12]
IMAGE = [2, 6, 6, 4]
WINDOW = {"stride_h": 1, "stride_w": 1, "padding": "SAME"}


@dataclass(frozen=True)
class Recipe:
    build: Callable
    tolerance: Tolerance
    # A right answer from the list of inputs, where every CPU kernel loses it.
    truth: Callable | None


RECIPES = defaultdict(list)


def recipe(names, tolerance=EXACT, truth=None):
    def add(build):
        for name in names.split():
            RECIPES[name].append(Recipe(build, tolerance, truth))
        return build

    return add


def scaled(draw, name, *operands, **options):
    """A quantized result gets a scale of its own."""
    return op(name, *operands, quantization=draw.quantization(), **options)


def scaled_as_required(draw, name, x, eight_bits, **options):
    """`eight_bits` is the scale and the int8 zero point that the CPU insists on."""
    quantization = None
    if x.quantization:
        scale, zero_point = eight_bits
        offset = 128 if x.dtype == np.uint8 else 0
        is_wide = x.dtype == np.int16
        quantization = Quantization(2**-15) if is_wide else Quantization(scale, zero_point + offset)
    return op(name, x, quantization=quantization, **options)


# Element by element


@recipe("ABS CEIL FLOOR LOGICAL_NOT NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND SIGN SQUARE")
@recipe("COS ELU EXP GELU SIN", ROUNDED)
@recipe("HARD_SWISH", Tolerance(1e-5, 1e-7))
def one_operand(draw, name):
    return scaled(draw, name, draw.edges(MANY))


@recipe("SQRT")
@recipe("LOG RSQRT", ROUNDED)
def of_positive(draw, name):
    """No quantized value stands for NaN."""
    where = {"where": lambda x: x >= 0} if draw.kind.quantized else {}
    return scaled(draw, name, draw.edges(MANY, **where))


@recipe("GELU", Tolerance(1e-5, 1e-6))
def approximate_gelu(draw, name):
    return scaled(draw, name, draw.edges(MANY), approximate=True)


@recipe("LEAKY_RELU")
def leaky_relu(draw, name):
    return scaled(draw, name, draw.edges(MANY), alpha=draw.pick(0.0, 0.2, 3.0))


@recipe("LOGISTIC TANH", ROUNDED)
def sigmoid(draw, name):
    required = (2**-8, -128) if name == "LOGISTIC" else (2**-7, 0)
    return scaled_as_required(draw, name, draw.edges(MANY), required)


def arithmetic(draw, name, **options):
    """The CPU stops its process on a sum whose scale is far below its operands'."""
    x, y, quantization = draw.edges(MANY), draw.edges(MANY), draw.quantization()
    if quantization and name != "MUL":
        larger = max(x.quantization.scale, y.quantization.scale)
        least = larger**2 * 2**-11 if name == "SQUARED_DIFFERENCE" else larger * 2**-13
        quantization = Quantization(max(quantization.scale, least), quantization.zero_point)
    return op(name, x, y, quantization=quantization, **options)


@recipe("ADD MUL SQUARED_DIFFERENCE SUB")
def without_activation(draw, name):
    return arithmetic(draw, name)


@recipe("ADD MUL SUB")
def with_activation(draw, name):
    return arithmetic(draw, name, activation=draw.pick("RELU", "RELU6", "RELU_N1_TO_1"))


@recipe("ADD_N LOGICAL_AND LOGICAL_OR PRELU")
@recipe("ATAN2", ROUNDED)
def two_operands(draw, name):
    return scaled(draw, name, draw.edges(MANY), draw.edges(MANY))


@recipe("MAXIMUM MINIMUM")
def extremum(draw, name):
    x = draw.edges(MANY)
    return op(name, x, draw.edges(MANY, like=x))


@recipe("DIV FLOOR_MOD")
@recipe("FLOOR_DIV", Tolerance(2**-23))  # past 2^24, the CPU rounds twice
def division(draw, name):
    """An integer divisor of 0 fails the call, and one of -1 can stop the CPU's process."""
    is_float = np.dtype(draw.kind.dtype).kind == "f"
    divisor = draw.edges(MANY, where=lambda x: (x != 0) & ((x != -1) | is_float))
    return scaled(draw, name, draw.edges(MANY), divisor)


@recipe("DIV")
def division_by_anything(draw, name):
    is_float = np.dtype(draw.kind.dtype).kind == "f"
    dividend = draw.edges(MANY, where=lambda x: is_float | (x > x.min()))
    return scaled(draw, name, dividend, draw.edges(MANY, where=lambda x: is_float | (x != 0)))


@recipe("POW", ROUNDED, truth=lambda feed: [np.power(*feed)])  # integers wrap
def power(draw, name):
    is_float = np.dtype(draw.kind.dtype).kind == "f"
    return op(name, draw.edges(MANY), draw.edges(MANY, where=lambda x: is_float | (x > 0)))


@recipe("POW", ROUNDED)
def constant_power(draw, name):
    return op(name, draw.edges(MANY), constant(draw.kind.dtype(draw.pick(2, 3, 7))))


@recipe("EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL")
def comparison(draw, name):
    """The CPU stops its process on a scale of 1 or more."""
    x = draw.edges(MANY)
    if x.quantization:
        x.quantization = Quantization(min(x.quantization.scale, 0.5), x.quantization.zero_point)
    return op(name, x, draw.edges(MANY, like=x), dtype=np.bool_)


@recipe("SELECT SELECT_V2")
def select(draw, name):
    x = draw.edges(MANY)
    return op(name, draw.input(MANY, (0, 1), np.bool_), x, draw.edges(MANY, like=x))


@recipe("CAST")
def cast(draw, name):
    x = draw.edges(MANY)
    types = (np.float32, np.float16, np.int64, np.int32, np.int16, np.int8, np.uint8, np.bool_)
    return [op(name, x, dtype=dtype) for dtype in types if dtype != x.dtype]


@recipe("DEQUANTIZE")
def dequantize(draw, name):
    return op(name, draw.edges(MANY), dtype=np.float32)


def quantize(dtype, draw, name):
    quantization = Quantization(draw.pick(1e-5, 0.5, 1.0, 37.0))
    return op(name, draw.edges(MANY), dtype=dtype, quantization=quantization)


for target in (np.int8, np.uint8, np.int16):
    recipe("QUANTIZE")(functools.partial(quantize, target))


@recipe("COMPLEX_ABS", ROUNDED)
@recipe("IMAG REAL")
def part_of_complex(draw, name):
    return op(name, draw.edges(MANY), dtype=np.float32)


# Sums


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


@recipe("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", SUMMED)
def lstm(draw, name):
    x = draw.edges([32, 4] if name == "LSTM" else [32, 2, 4])
    weights = [draw.weights([4, 4]) for _ in range(8)]
    biases = [draw.constant([4]) for _ in range(4)]
    operands = (*weights, *[None] * 3, *biases, None, None, state(32, 4), state(32, 4))
    return op(name, x, *operands, *[None] * 4, activation="TANH")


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


# Ops that only move values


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


# Composites, and MediaPipe's custom ops


@recipe("STABLEHLO_COMPOSITE")
def reshaping_composite(draw, name):
    return composite("example.flat", lambda x: op("RESHAPE", x, [-1]), draw.edges(IMAGE))


def float_composite(name, decomposition, *operands):
    if operands[0].dtype.kind != "f":
        raise RuntimeError(f"{name} is for floats")
    return composite(name, decomposition, *operands)


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def rms_norm(draw, name):
    def decomposition(x, gain):
        return op("MUL", rms_normalize(x), gain)

    return float_composite("odml.rms_norm", decomposition, draw.edges(IMAGE), draw.constant([4]))


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def group_norm(draw, name):
    def decomposition(x, gain):
        return op("MUL", standardize(x, [1, 2, 3]), gain)

    return float_composite("odml.group_norm", decomposition, draw.edges(IMAGE), draw.constant([4]))


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def masked_attention(draw, name):
    def decomposition(query, key, value, mask):
        by_head = (op("TRANSPOSE", x, [0, 2, 1, 3]) for x in (query, key, value))
        return op("TRANSPOSE", attention(*by_head, mask), [0, 2, 1, 3])

    operands = [draw.edges(shape) for shape in (*[[1, 5, 2, 4]] * 3, [1, 1, 5, 5])]
    return float_composite("odml.scaled_dot_product_attention", decomposition, *operands)


def custom_op(name, options, *operands):
    results = REFERENCES[name](options, *(x.value for x in operands))
    return list(custom(name, *operands, results=results, options=options))


@recipe("Convolution2DTransposeBias", SUMMED)
def transposed_convolution_with_bias(draw, name):
    x = draw.edges(IMAGE)
    return custom_op(name, pack_options(SAME, 2, 2), x, *weights_and_bias(draw, x, [3, 3, 3, 4]))


@recipe("MaxPoolingWithArgmax2D MaxUnpooling2D")
def pooling_with_positions(draw, name):
    x = draw.edges(IMAGE)
    positions = [draw.input(IMAGE, (0, 4))] if name == "MaxUnpooling2D" else []
    return custom_op(name, pack_options(SAME, 2, 2, 2, 2, 0), x, *positions)


@recipe("Resampler", SUMMED)
def resampler(draw, name):
    return custom_op(name, b"", draw.edges(IMAGE), draw.input([2, 5, 5, 2], (-2, 7)))


@recipe("TransformTensorBilinear", SUMMED)
def crop(draw, name):
    options = bytes(flexbuffers.Dumps({"output_height": 5, "output_width": 5}))
    return custom_op(name, options, draw.edges(IMAGE), draw.input([2, 4, 4], (-0.2, 1)))


@recipe("TransformLandmarks", SUMMED)
def transform_landmarks(draw, name):
    return custom_op(name, b"", draw.edges([2, 9, 3]), draw.edges([2, 4, 4]))


@recipe("Landmarks2TransformMatrix", MIXED)
def landmarks_to_matrix(draw, name):
    options = {"subset_idxs": [0, 2, 3], "left_rotation_idx": 0, "right_rotation_idx": 1}
    options |= {"output_width": 8, "output_height": 6, "scale_x": 1.5, "scale_y": 1.25}
    options["target_rotation_radians"] = 0.5
    return custom_op(name, bytes(flexbuffers.Dumps(options)), draw.edges([1, 5, 3]))
