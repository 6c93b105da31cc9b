"""Wrong results that a weaker check would pass, and checks that prove nothing."""

import numpy as np
import pytest

from modelkit import Graph, Quantization, op, placeholder, serialize
from modelkit.writer import pack
from tests.validation.stock import GPU, settings, unpack
from tests.validation.support import FAULTY, SUCCESS, dense, dense_layers


@pytest.fixture
def validate(litejet):
    """With the faulty delegate. The exit status must be the one that suits the verdict."""

    def expect(verdict, model, *words, fault=""):
        words = ["validate", model, *words, "--delegate-path", FAULTY]
        answer = litejet(*words, FAULT=fault, status=int(verdict != "ok"))
        assert (answer["verdict"], answer["ok"]) == (verdict, verdict == "ok")
        assert answer["delegated_kernels"] == 1
        return answer

    return expect


def floats(*shape):
    return placeholder(np.ones(shape, np.float32))


def two_signatures():
    """Only the second has a node 2."""
    return serialize({"short": dense_layers(2), "long": dense_layers(3)})


def test_every_signature_is_validated(validate, litejet):
    answer = validate("ok", two_signatures())
    assert [row["signature"] for row in answer["outputs"]] == ["short", "long"]
    for model in (two_signatures(), litejet.embedded(two_signatures())):
        answer = validate("differs", model, fault="poison 2")
        assert [row["verdict"] for row in answer["signatures"]] == ["ok", "differs"]
        assert answer["first_difference"]["node"] == 2
        assert "in the signature 'long'" in answer["reason"]


def test_every_signature_counts_for_the_validator_and_choose(validator, litejet):
    results = validator(
        two_signatures(), settings({0: GPU, 12: {0: str(FAULTY)}}), FAULT="poison 2"
    )
    assert (results["status"], results["ok"]) == (SUCCESS, 0)
    assert max(results["metric/error"]) < 1e-5 < min(results["metric/long/error"])
    words = ["choose", two_signatures(), "--no-cpu", "--delegate-path", FAULTY]
    answer = litejet(*words, FAULT="poison 2 in mixed")
    assert [row["outcome"] for row in answer["candidates"]] == ["correct", "incorrect", "correct"]


def test_signature_that_the_cpu_cannot_run_is_not_checked(validate):
    gathered = op("GATHER", floats(4), np.int32([0]), axis=0)
    gathered.producer.inputs[1].value[:] = 9
    answer = validate("not checked", serialize({"a": dense_layers(), "b": Graph([gathered])}))
    assert "signature 'b', the CPU has no answer" in answer["reason"]


def detector(rows, is_transposed=False):
    """Four columns near 320, and eight of scores, from node 1."""
    x = floats(1, rows, 16)
    boxes, scores = dense(x, 4, seed=0, scale=20, bias=320), dense(x, 8, seed=1, scale=2)
    both = op("CONCATENATION", boxes, op("LOGISTIC", scores), axis=2)
    return Graph([op("TRANSPOSE", both, [0, 2, 1]) if is_transposed else both])


@pytest.mark.parametrize(("rows", "is_transposed"), [(100, False), (100, True), (1, False)])
def test_boxes_do_not_hide_scores(validate, rows, is_transposed):
    graph = detector(rows, is_transposed)
    validate("ok", graph, "--precision", "f16")
    answer = validate("differs", graph, fault="corrupt 1 while fused")
    (output,) = answer["outputs"]
    assert output["error"] < 0.003 < output["limit"] < output["channel_limit"]
    assert output["channel_error"] > 0.4
    assert f"of axis {1 if is_transposed else 2}" in answer["reason"]


def test_embedded_metrics_do_not_hide_scores(validate, litejet):
    model = litejet.embedded(detector(100))
    validate("ok", model)
    assert "of axis 2" in validate("differs", model, fault="corrupt 1")["reason"]


def test_one_wrong_column_of_integers(validate):
    ids = placeholder(np.zeros((32, 200), np.int32))
    offsets = np.zeros(200, np.int32)
    offsets[0] = 1
    answer = validate("differs", Graph([op("ADD", ids, offsets)]), fault="corrupt 0")
    assert answer["outputs"][0]["error"] <= answer["outputs"][0]["limit"]


@pytest.mark.parametrize("lowest", [-9, 0], ids=["all", "some"])
def test_nan_on_both_sides_is_not_agreement(validate, validator, lowest):
    graph = Graph([op("SQRT", op("ADD", floats(1, 64), np.float32(lowest)))])
    answer = validate("not checked", graph)
    assert "NaN" in answer["reason"]
    assert not answer["outputs"][0]["ok"]
    results = validator(graph)
    assert (results["status"], results["ok"]) == (SUCCESS, 0)
    assert results["cause"].startswith("not checked: ")
    validate("ok", graph, np.linspace(10, 20, 64, dtype=np.float32)[None])


def test_infinities_agree_but_prove_nothing(validate):
    graph = Graph([op("DIV", floats(4), floats(4))])
    ones = np.ones(4, np.float32)
    validate("ok", graph, ones, np.float32([0, 1, 2, 3]))
    validate("not checked", graph, ones, 0 * ones)


@pytest.mark.parametrize("bias", [-40, 40], ids=["zeros", "ones"])
def test_saturated_output_is_checked_layer_by_layer(validate, bias):
    scores = op("LOGISTIC", dense(dense_layers().outputs[0], 8, seed=9, scale=4, bias=bias))
    graph = Graph([op("QUANTIZE", scores, dtype=np.uint8, quantization=Quantization(1 / 255, 0))])
    assert validate("ok", graph)["layers_checked"] == 5
    answer = validate("differs", graph, fault="corrupt 2")
    assert answer["outputs"][0]["error"] == 0
    assert answer["first_difference"]["node"] == 2


def chaotic():
    """Each of node 0's last bits decides the output."""
    return Graph([op("SIN", op("MUL", dense(floats(8, 256), 64, seed=0), np.float32(1e6)))])


def test_loose_limit_is_tightened_layer_by_layer(validate):
    answer = validate("ok", chaotic())
    assert answer["outputs"][0]["limit"] > 0.2
    assert answer["layers_checked"] == 3


def test_layers_with_an_empty_tensor_among_them(validate):
    x = dense(placeholder(np.float32([[1e3], [-1e3]])), 1, seed=0)
    rows = op("WHERE", op("GREATER", x, np.float32(9)), dtype=np.int64)
    graph = Graph([op("GATHER_ND", x, rows)])  # noise has no such rows
    assert validate("ok", graph)["layers_checked"] == 3


@pytest.mark.long
def test_layers_that_take_several_runs(validate):
    """Each of the first ten tensors is 16 MiB."""
    x = floats(1024, 4096)
    for _ in range(10):
        x = op("NEG", x)
    scores = dense(op("MEAN", x, [0], keep_dims=True), 8, seed=0, scale=100, bias=40)
    graph = Graph([op("LOGISTIC", scores)])
    assert validate("ok", graph)["layers_checked"] == 13
    assert validate("differs", graph, fault="corrupt 11")["first_difference"]["node"] == 11


def test_own_limit_that_nothing_can_fail_is_tightened(validate, litejet):
    model = litejet.embedded(dense_layers(), "--max-error", "100")
    validate("ok", model)
    assert validate("differs", model, fault="corrupt 1")["first_difference"]["node"] == 1


def test_layer_that_is_all_rounding_is_not_checked(validate):
    """The terms of each sum cancel but for a few of their last bits."""
    rng = np.random.default_rng(0)
    half = rng.normal(size=(32, 256)).astype(np.float32)
    x = np.tile(rng.normal(size=(8, 256)).astype(np.float32), 2)
    weights = np.hstack([half, -half * np.float32(1 + 2e-6 * rng.normal(size=half.shape))])
    graph = Graph([op("FULLY_CONNECTED", placeholder(x), weights, None)])
    assert "too loose" in validate("not checked", graph, x)["reason"]


def test_signature_of_no_subgraph_is_refused(litejet):
    model = unpack(two_signatures())
    model.signatureDefs[1].subgraphIndex = 2
    litejet.assert_refuses(["validate", pack(model)], "names subgraph 2 of 2", 3, 1017)
