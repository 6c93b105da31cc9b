"""What the recipes share."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modelkit import Quantization, op
from tests.edges.judging import EXACT, Tolerance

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
