"""Graphs in float32 and in integers whose right values are known."""

import numpy as np
import pytest

from modelkit import Graph, Quantization, multi, op, open_model, placeholder, run, serialize
from tests.support.gpu import assert_delegated

NAN, INF = np.nan, np.inf


@pytest.fixture
def compute(gpu):
    """Gives the results of `build`, applied to an input for each value."""

    def results(build, *values, quantization=None):
        values = [np.float32(x) if isinstance(x, list) else x for x in values]
        outputs = build(*(placeholder(np.ones_like(x), quantization) for x in values))
        graph = Graph(outputs if isinstance(outputs, list) else [outputs])
        interpreter, delegate = gpu.open(graph)
        got = run(interpreter, values)
        assert_delegated(delegate.report(), graph)
        return got if isinstance(outputs, list) else got[0]

    return results


def assert_is(got, want):
    np.testing.assert_array_equal(got, np.asarray(want, got.dtype))


def test_remainder(compute):
    got = compute(lambda a, b: op("FLOOR_MOD", a, b), [1, 1e8], [0.1, 6.2831855])
    assert_is(got, [0.09999999, 5.443127])


def test_floor_of_a_quotient_that_rounds_up(compute):
    assert_is(compute(lambda a, b: op("FLOOR_DIV", a, b), [1, 0.5, 6], [0.1, 0.1, 0.2]), [9, 4, 29])


def test_cast_saturates(compute):
    small, wide = compute(
        lambda x: [op("CAST", x, dtype=dtype) for dtype in (np.uint8, np.int32)], [300, -5, 1e10]
    )
    assert_is(small, [255, 0, 255])
    assert_is(wide, [300, -5, 2**31 - 1])


def test_sine_of_a_large_angle(compute):
    got = compute(lambda x: op("SIN", x), [1e7, 1e9])
    np.testing.assert_allclose(got, np.sin([1e7, 1e9]), rtol=1e-6)


def test_whole_power(compute):
    got = compute(lambda x: op("CAST", op("POW", 10.0, x), dtype=np.int32), [2, 3, 4])
    assert_is(got, [100, 1000, 10000])
    assert_is(compute(lambda a, b: op("POW", a, b), [1], [INF]), [1])


def test_small_term_after_a_cancellation(compute):
    got = compute(lambda x: op("LOG", op("ADD", op("SUB", 1.0, x), 1e-12)), [1])
    np.testing.assert_allclose(got, [np.log(1e-12)], rtol=1e-6)


def test_constants_are_not_merged(compute):
    assert_is(compute(lambda x: op("SUB", op("ADD", x, 12582912.0), 12582912.0), [1.7]), [2])
    assert_is(compute(lambda x: op("MUL", op("MUL", x, 1e25), 1e25), [0]), [0])


def test_product_is_rounded_before_a_sum(compute):
    x = np.float32([1 + 2**-12])
    assert_is(compute(lambda a, b: op("SUB", op("MUL", a, a), b), x, x * x), [0])


def test_finite_values_are_told_by_a_difference(compute):
    def finite_or_zero(x):
        return op("SELECT_V2", op("EQUAL", op("SUB", x, x), 0.0, dtype=bool), x, 0.0)

    assert_is(compute(finite_or_zero, [NAN, 1, INF]), [0, 1, 0])


def test_logistic_at_its_edges(compute):
    assert_is(compute(lambda x: op("LOGISTIC", x), [NAN, -INF, INF]), [NAN, 0, 1])
    assert compute(lambda x: op("LOG", op("LOGISTIC", x)), [-100]) < -99


def test_top_k_with_nan(compute):
    values, indices = compute(
        lambda x: multi("TOPK_V2", x, 3, outputs=[np.float32, np.int32]),
        [[1, 5, 3, 2, NAN], [NAN] * 5],
    )
    assert_is(values, [[5, 3, 2], [NAN] * 3])
    assert_is(indices, [[1, 2, 3], [0, 1, 2]])


def test_sum_of_long_remainders(compute):
    tens = np.full([64, 2048], 10, np.int64)
    got = compute(lambda x: op("SUM", op("FLOOR_MOD", x, np.int64(7)), [1]), tens)
    assert_is(got, [6144] * 64)


def test_quantized_mean_of_nine_million(compute):
    x = np.full([1, 3000, 3000, 1], 127, np.int8)
    got = compute(lambda x: op("MEAN", x, [1, 2]), x, quantization=Quantization(0.1, -128))
    assert_is(got, [[127]])


def test_quantized_product_saturates(compute):
    def product(a, b):
        return op("MUL", a, b, quantization=Quantization(1e-5))

    a, b = np.int8([-128, 127, 0]), np.int8([-128, -128, 5])
    assert_is(compute(product, a, b, quantization=Quantization(1.0)), [127, -128, 0])


@pytest.mark.parametrize(("name", "span"), [("EXP", 8), ("LOG", 100)])
def test_16_bit_function_is_true_where_the_cpu_s_table_is_not(compute, name, span):
    function = getattr(np, name.lower())
    x = np.arange(-32767 if name == "EXP" else 129, 32768, dtype=np.int16)
    given = Quantization(span / 32767)
    real = function(np.float64(given.dequantize(x)))
    output = Quantization(abs(real).max() / 32767)
    true = real / output.scales[0]

    got = compute(lambda x: op(name, x, quantization=output), x, quantization=given)
    graph = Graph([op(name, placeholder(x, given), quantization=output)])
    (on_cpu,) = run(open_model(serialize(graph)), [x])
    assert abs(got - true).max() < 0.55
    assert abs(on_cpu - true).max() > 1
