"""Element by element."""

import functools

import numpy as np

from modelkit import Quantization, constant, op
from tests.edges.judging import ROUNDED, Tolerance
from tests.edges.recipes.book import MANY, recipe, scaled, scaled_as_required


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
    types += (np.uint32, np.uint16)
    return [op(name, x, dtype=dtype) for dtype in types if dtype != x.dtype]


@recipe("BITCAST")
def bitcast(draw, name):
    x = draw.edges([512, 4 // min(np.dtype(draw.kind.dtype).itemsize, 2)])
    if x.dtype == np.float16:
        raise RuntimeError("halves are left to the CPU")
    wider = np.int64 if x.dtype.itemsize >= 4 else np.int32
    return [op(name, x, dtype=np.uint8), op(name, x, dtype=wider)]


@recipe("BITWISE_XOR RIGHT_SHIFT STABLEHLO_ADD STABLEHLO_AND STABLEHLO_MULTIPLY")
@recipe("STABLEHLO_MAXIMUM STABLEHLO_MINIMUM")
def on_stored_values(draw, name):
    return op(name, draw.edges(MANY), draw.edges(MANY))


@recipe("STABLEHLO_SHIFT_LEFT")
def shift_left(draw, name):
    """C++ does not define the CPU's other shifts."""
    return op(name, draw.edges(MANY), draw.edges(MANY, where=lambda x: (x >= 0) & (x < 32)))


@recipe("FAKE_QUANT", Tolerance(1e-6, 1e-6))
def fake_quant(draw, name):
    if draw.kind.dtype == np.float16:
        raise RuntimeError("the CPU reads halves as floats here")
    return op(name, draw.edges(MANY), min=-1.0, max=6.0, num_bits=8)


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
