"""Ordinary numbers that 16 bits would spoil. Each graph is right without a second run."""

import numpy as np
import pytest

from modelkit import Graph, Quantization, constant, op, open_model, run
from modelkit.layers import attention, conv, softmax
from tests.support.compare import LIMITS, assert_agrees
from tests.support.data import data_file
from tests.support.gpu import assert_delegated, assert_whole, open_reference
from tests.support.graphs import dense
from tests.support.kinds import each

LOWEST = np.finfo(np.float32).min
SWAP = [1, 0]


@pytest.fixture(params=[pytest.param("mixed", marks=pytest.mark.long_on_pocl), "f16"])
def case(request):
    return request.param, 0


@pytest.fixture
def narrowed(gpu, draw):
    """Runs a graph on its examples. Gives what the delegate and the reference kernels give."""

    def results(*outputs):
        graph = Graph(outputs)
        feed = [x.value for x in graph.inputs]
        interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
        got = run(interpreter, feed)
        report = delegate.report()
        assert_delegated(report, graph)
        assert (report["precision"], report["overflowed"]) == (draw.kind.precision, False)
        return *got, *run(open_reference(graph), feed)

    return results


def given(draw, values):
    values = np.float32(values)
    return draw.sampled(values.shape, lambda _: values)


def unchanged(x):
    """A dense layer that passes its input on, and then a move, so that its result is stored."""
    passed = op("FULLY_CONNECTED", x, np.eye(x.shape[-1], dtype=np.float32), None)
    return op("TRANSPOSE", passed, SWAP)


@pytest.mark.parametrize("hidden", [LOWEST, -1e9, -1e4])
@pytest.mark.parametrize("form", ["input", "scaled", "selected", "constant"])
def test_attention_with_a_row_wholly_masked(draw, narrowed, form, hidden):
    operands = [draw.input([1, 2, 8, 16], (-1, 1)) for _ in "qkv"]
    visible = np.tri(8, k=-1, dtype=np.float32).reshape(1, 1, 8, 8)
    mask = {
        "input": lambda: given(draw, (1 - visible) * hidden),
        "scaled": lambda: op("MUL", op("SUB", 1.0, given(draw, visible)), np.float32(hidden)),
        "selected": lambda: op(
            "SELECT_V2", op("GREATER", given(draw, visible), 0.0, dtype=bool), 0.0, float(hidden)
        ),
        "constant": lambda: constant(np.float32((1 - visible) * hidden)),
    }[form]()
    got, want = narrowed(attention(*operands, mask=mask))
    assert np.isfinite(got).all()
    assert_agrees(got, want, LIMITS["mixed"])


def test_depthwise_with_integer_weights(draw, narrowed):
    weights = constant(np.full([1, 3, 3, 8], 127, np.int8), Quantization([0.01] * 8, axis=3))
    x = given(draw, np.full([1, 5, 5, 8], 100))
    got, _ = narrowed(conv(x, weights, np.zeros(8, np.float32), padding="VALID", depthwise=True))
    np.testing.assert_allclose(got, 1143, rtol=1e-3)


def test_shares_of_a_sum_of_tiny_values(draw, narrowed):
    x = given(draw, -np.ones([2, 4]))
    active = op("FULLY_CONNECTED", x, np.ones([4, 4], np.float32), None, activation="RELU")
    lifted = op("ADD", active, 1e-8)
    got, _ = narrowed(op("DIV", lifted, op("SUM", lifted, [1], keep_dims=True)))
    np.testing.assert_allclose(got, 0.25, rtol=1e-6)


def test_logits_from_probabilities(draw, narrowed):
    logits = op("FULLY_CONNECTED", given(draw, [[10, -20]] * 3), np.eye(2, dtype=np.float32), None)
    p = op("TRANSPOSE", op("LOGISTIC", logits), SWAP)
    got, _ = narrowed(op("LOG", op("DIV", p, op("SUB", 1.0, p))))
    np.testing.assert_allclose(got.T, [[10, -20]] * 3, rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_id_beside_features(draw, narrowed, dtype):
    joined = op("CONCATENATION", given(draw, [[50257]] * 4), draw.input([4, 7]), axis=1)
    weights = draw.filter_values([8, 8]) * np.float32([0] + [1] * 7)
    ids = op("CAST", op("SLICE", joined, [0, 0], [4, 1]), dtype=dtype)
    got, *_ = narrowed(ids, op("FULLY_CONNECTED", joined, weights, None))
    np.testing.assert_array_equal(got, 50257)


@each("FLOOR", "ROUND", "SIN", "COS")
def test_steps_and_angles_keep_their_resolution(draw, narrowed, name):
    got, want = narrowed(op(name, unchanged(draw.input([8, 16], (-5000, 5000)))))
    np.testing.assert_allclose(got, want, atol=1e-6)


def test_index_keeps_its_resolution(draw, narrowed):
    positions = op("CAST", unchanged(draw.input([8, 16], (2048, 5000))), dtype=np.int32)
    got, want = narrowed(op("GATHER", np.arange(5001, dtype=np.int32), positions, axis=0))
    np.testing.assert_array_equal(got, want)


@each("LOG", "RSQRT", "L2_NORMALIZATION", "DIV", "MUL", "POW")
def test_tiny_values_that_are_lifted(draw, narrowed, name):
    tiny = unchanged(draw.input([8, 16], (1e-9, 1e-8)))
    operands = {"DIV": (1.0, tiny), "MUL": (tiny, 1e8), "POW": (tiny, -0.5)}.get(name, (tiny,))
    got, want = narrowed(op(name, *operands))
    np.testing.assert_allclose(got, want, rtol=1e-4)


def test_logarithm_of_a_softmax(draw, narrowed):
    got, want = narrowed(op("LOG", unchanged(softmax(draw.input([8, 16], (-15, 15))))))
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("gain", [1e-8, 1e8])
def test_weights_outside_the_16_bit_range(draw, narrowed, gain):
    weights = draw.filter_values([16, 16]) * np.float32(gain)
    got, want = narrowed(dense(draw, op("FULLY_CONNECTED", draw.input([8, 16]), weights, None), 8))
    assert_agrees(got, want, LIMITS["mixed"])
    got, want = narrowed(unchanged(op("FULLY_CONNECTED", draw.input([8, 16]), weights, None)))
    assert_agrees(got, want, LIMITS["mixed"])


def test_large_offset_that_is_taken_off_again(draw, narrowed):
    raised = op("TRANSPOSE", op("ADD", dense(draw, draw.input([8, 16]), 16), 3000.0), SWAP)
    got, want = narrowed(op("SUB", raised, 3000.0))
    assert_agrees(got, want, LIMITS["mixed"])


def test_product_of_two_16_bit_integers(gpu, draw):
    model = data_file("cases/product_of_two_int16.tflite").read_bytes()
    interpreter, delegate = gpu.open(model, precision=draw.kind.precision)
    shapes = [detail["shape"] for detail in interpreter.get_input_details()]
    feed = [draw.values(shape, (-30000, 30000), np.int16) for shape in shapes]
    (got,), (want,) = run(interpreter, feed), run(open_model(model), feed)
    assert_whole(delegate.report(), op_count=1)
    assert_agrees(got, want, quantized=True)


def test_ordinary_layers_are_narrowed(draw, narrowed):
    """Or the tests above would pass in float32."""
    got, want = narrowed(dense(draw, dense(draw, draw.input([8, 16]), 16, activation="RELU"), 8))
    assert_agrees(got, want, LIMITS["mixed"])
    assert abs(got - want).max() > 1e-5
