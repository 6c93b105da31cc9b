import itertools

import numpy as np
import pytest

from modelkit import Quantization, op
from tests.support.kinds import cases

CAST_TYPES = ("float32", "float16", "int32", "int64", "int16", "int8", "uint8", "bool")


@cases(int8=3, uint8=3, int16=2)
def test_quantize(draw, check):
    """The input's span is wider than the output's, so that some values saturate."""
    x = draw.input(draw.shape(0, 6), (-4, 4), np.float32)
    check(op("QUANTIZE", x, dtype=draw.kind.dtype, quantization=draw.quantization()))


@cases(int8=1, uint8=1)
@pytest.mark.parametrize("target", ["int8", "uint8"])
def test_requantize(draw, check, target):
    output = Quantization.covering(-draw.pick(1, 3), draw.pick(1.5, 4), target)
    check(op("QUANTIZE", draw.input(draw.shape()), dtype=target, quantization=output))


@cases(int16=1, int8=1)
@pytest.mark.parametrize("target", ["int8", "int16"])
def test_requantize_across_widths(draw, check, target):
    output = Quantization.covering(-1.5, 1.5, target)
    check(op("QUANTIZE", draw.input(draw.shape()), dtype=target, quantization=output))


@cases(int8=3, uint8=3, int16=2, float16=2)
def test_dequantize(draw, check):
    check(op("DEQUANTIZE", draw.input(draw.shape(0, 6)), dtype=np.float32))


@cases(float32=1)
@pytest.mark.parametrize("source", CAST_TYPES)
def test_cast(draw, check, source):
    """To every other type at once. Floats saturate, and integers wrap."""
    span = {"bool": (0, 1), "uint8": (0, 255), "int8": (-128, 127)}.get(source, (-999, 999))
    x = draw.input(draw.shape(), span, source)
    check(*(op("CAST", x, dtype=target) for target in CAST_TYPES if target != source))


@cases(float32=1)
@pytest.mark.parametrize(
    ("source", "target"), list(itertools.permutations(["float32", "int32", "int64"], 2))
)
def test_cast_of_large_and_negative_values(draw, check, source, target):
    largest = 2**30 if "int32" in (source, target) else 2**50
    small, large = (draw.input([67], (-bound, bound), source) for bound in (9, largest))
    check(op("CAST", small, dtype=target), op("CAST", large, dtype=target))


@cases(float32=4, f16=1)
def test_fake_quant(draw, check):
    options = {"min": draw.pick(0.0, -0.7, -3.0), "max": draw.pick(0.9, 6.0)}
    check(op("FAKE_QUANT", draw.input(draw.shape()), num_bits=draw.pick(2, 8, 16), **options))
