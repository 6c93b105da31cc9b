import numpy as np
import pytest

from modelkit import Quantization, fitted, op
from tests.support.kinds import cases, each

POSITIVE = (0.05, 9)
SPANS = {"LOG": POSITIVE, "SQRT": POSITIVE, "RSQRT": POSITIVE, "EXP": (-4, 3)}


def argument(draw, name, highest_rank=8):
    return draw.input(draw.shape(0, highest_rank), SPANS.get(name, (-7, 7)))


@cases(float32=2, f16=1)
@each(
    *("ABS", "COS", "ELU", "EXP", "HARD_SWISH", "LOG", "LOGISTIC", "NEG", "RSQRT", "SIN"),
    *("SQRT", "SQUARE", "TANH", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"),
)
def test_float_function(draw, check, name):
    check(op(name, argument(draw, name)))


@cases(float32=2)
@each("CEIL", "FLOOR", "ROUND", "SIGN")
def test_rounding(draw, check, name):
    """Quarters, so that ties, whole numbers and zero all come up."""
    x = draw.sampled(
        draw.shape(), lambda shape: draw.values(shape, (-20, 20), np.int8) / np.float32(4)
    )
    check(op(name, x), limit=0)


@each("ELU", "GELU", "HARD_SWISH", "LOGISTIC", "TANH")
def test_saturating_function_far_from_zero(draw, check, name):
    check(op(name, draw.input([257], (-200, 200))))


@each("LOG", "RSQRT", "SIN", "SQRT", "TANH")
def test_function_of_small_values(draw, check, name):
    check(op(name, draw.input([257], (1e-6, 1e-3))))


@cases(float32=2, f16=1, int8=1, uint8=1)
@pytest.mark.parametrize("approximate", [False, True], ids=["erf", "tanh"])
def test_gelu(draw, check, approximate):
    check(fitted("GELU", argument(draw, "GELU"), approximate=approximate))


@cases(float32=2, uint8=1, int8=2, int16=1)
def test_leaky_relu(draw, check):
    check(fitted("LEAKY_RELU", argument(draw, "LEAKY_RELU"), alpha=draw.pick(0.01, 0.3, 1.5)))


@cases(float32=4, f16=1, uint8=1, int8=2)
def test_prelu(draw, check):
    x = draw.input(draw.shape(1, 4))
    check(fitted("PRELU", x, draw.operand(draw.broadcastable(x.shape), (-0.5, 1))))


@cases(int8=1, uint8=1)
@each("HARD_SWISH", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1")
def test_8_bit_activation(draw, check, name):
    check(fitted(name, argument(draw, name, 4)))


@cases(int8=1)
@each("ABS", "ELU", "EXP", "LOG", "RSQRT", "SQRT")
def test_int8_function(draw, check, name):
    check(fitted(name, argument(draw, name, 4)))


@cases(int16=1)
@each("ABS", "RELU", "RELU6")
def test_int16_function(draw, check, name):
    check(fitted(name, argument(draw, name, 4)))


@cases(int8=2, uint8=2, int16=1)
@each("LOGISTIC", "TANH")
def test_quantized_sigmoid(draw, check, name):
    """The host fixes these ops' output ranges."""
    limits = np.iinfo(draw.kind.dtype)
    if limits.bits == 16:
        output = Quantization(2**-15)
    elif name == "TANH":
        output = Quantization(2**-7, limits.min + 128)
    else:
        output = Quantization(2**-8, limits.min)
    check(op(name, argument(draw, name, 4), quantization=output))


@cases(float16=1)
@each("LOGISTIC", "TANH")
def test_float16_function(draw, check, name):
    check(op(name, argument(draw, name, 4)))


@cases(int32=1)
@each("ABS", "NEG", "SIGN")
def test_integer_function(draw, check, name):
    check(op(name, draw.input(draw.shape())))


@cases(int64=1)
def test_int64_negation(draw, check):
    check(op("NEG", draw.input(draw.shape())))


@cases(bool=2)
def test_logical_not(draw, check):
    check(op("LOGICAL_NOT", draw.input(draw.shape())))


def test_lone_kernel_sees_each_large_input(draw, check):
    """Drivers copy this much on another engine, which the kernel must wait for."""
    check(op("NEG", draw.input([512, 257])))
