"""Float functions over their whole range, against float64.

With the least capabilities, every back end uses Litejet's own functions in place of its driver's.
"""

import math

import numpy as np
import pytest

from modelkit import Graph, op, placeholder, run
from tests.edges.ieee import floor_modulo
from tests.support.gpu import assert_delegated

COUNT = 2**16


@pytest.fixture(params=["", pytest.param("minimum_limits", marks=pytest.mark.long_on_pocl)])
def either_library(request, monkeypatch):
    monkeypatch.setenv("LITEJET_DEBUG", request.param)


def floats(rng):
    """Any bits at all, sizes that models meet, and sizes near 1."""
    anything = rng.integers(0, 2**32, COUNT // 2, np.uint32).view(np.float32)
    usual = rng.normal(0, 1, COUNT // 4) * 10.0 ** rng.integers(-2, 3, COUNT // 4)
    near_one = 1 + rng.normal(0, 1, COUNT // 4) * 10.0 ** rng.integers(-7, 0, COUNT // 4)
    return rng.permutation(np.concatenate([anything, np.float32(usual), np.float32(near_one)]))


def on_device(gpu, name, operands):
    graph = Graph([op(name, *(placeholder(np.ones_like(x)) for x in operands))])
    interpreter, delegate = gpu.open(graph)
    (result,) = run(interpreter, operands)
    assert_delegated(delegate.report(), graph)
    return result


# The most that each may be off, in steps of a float. A half is correct rounding.
FUNCTIONS = {
    "DIV": (np.divide, 0.5),
    "FLOOR_MOD": (floor_modulo, 0.5),
    "SQRT": (np.sqrt, 0.5),
    "LOG": (np.log, 0.6),
    "POW": (np.power, 1),
    "EXP": (np.exp, 3),
    "SIN": (np.sin, 4),
    "COS": (np.cos, 4),
    "TANH": (np.tanh, 5),
    "LOGISTIC": (lambda x: 1 / (1 + np.exp(-x)), 6),
    "ATAN2": (np.arctan2, 6),
}


@pytest.mark.usefixtures("either_library")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_over_its_whole_range(gpu, draw, name):
    function, most_steps = FUNCTIONS[name]
    is_binary = name in ("ATAN2", "DIV", "FLOOR_MOD", "POW")
    operands = [floats(draw.rng) for _ in range(2 if is_binary else 1)]
    got = on_device(gpu, name, operands)
    with np.errstate(all="ignore"):
        want = function(*(np.float64(x) for x in operands))
        rounded = np.float32(want)
        is_same = (got == rounded) | (np.isnan(got) & np.isnan(want))
        steps = np.where(is_same, 0, abs(got - want) / np.spacing(abs(rounded)))
        # A device may flush what is below the least normal float.
        steps[abs(got - want) <= np.finfo(np.float32).tiny] = 0
    worst = np.argmax(steps)
    assert steps[worst] <= most_steps, ([x[worst] for x in operands], got[worst], want[worst])


@pytest.mark.usefixtures("either_library")
def test_power_that_is_a_float_is_exact(gpu):
    cases = [(b, e, float(b) ** e) for b in range(-4100, 4100) for e in range(25) if b]
    cases = [(b, e, power) for b, e, power in cases if abs(power) < 2**24]
    cases += [(root**2, 0.5, root) for root in range(4096)]
    cases += [(2, e, 2.0**e) for e in range(-126, 128)]
    bases, exponents, powers = np.float32(cases).T.copy()
    np.testing.assert_array_equal(on_device(gpu, "POW", [bases, exponents]), powers)


@pytest.mark.usefixtures("either_library")
def test_gelu_keeps_its_relative_accuracy_below_zero(gpu):
    x = np.linspace(-12, 12, 4001, dtype=np.float32)
    want = [value * math.erfc(-value / math.sqrt(2)) / 2 for value in x.tolist()]
    # Rounding x / sqrt(2) alone costs up to x^2 / 2^24.
    np.testing.assert_allclose(on_device(gpu, "GELU", [x]), want, rtol=3e-5)


def test_long_division_at_every_size(gpu, draw):
    def longs():
        bits = draw.rng.integers(-(2**63), 2**63, COUNT, np.int64)
        return bits >> draw.rng.integers(0, 63, COUNT)

    a, b = longs(), longs()
    b[b == 0] = 7
    np.testing.assert_array_equal(on_device(gpu, "FLOOR_MOD", [a, b]), a % b)
