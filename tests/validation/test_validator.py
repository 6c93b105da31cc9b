"""tflite::acceleration::Validator, from a program that finds an installed Litejet."""

import time

import numpy as np
import pytest

from modelkit import Graph, Quantization, op, open_model, placeholder, run, serialize
from tests.support.data import MILITARY_UNIFORM, data_file, model_path
from tests.validation.stock import GPU, NNAPI, XNNPACK, settings
from tests.validation.support import FAULTY, LITERT, SUCCESS, convolutions, dense_layers


def outputs(results, kind, dtype=np.float32):
    (data,) = (value for name, value in results.items() if name.startswith(kind))
    return np.frombuffer(data, dtype)


def assert_passed(results, samples=3, kernels=1):
    assert (results["status"], results["cause"]) == (SUCCESS, "")
    assert (results["ok"], results["kernels"], results["error"]) == (1, kernels, 0)
    assert len(results["times"]) == len(results["metric/error"]) == samples
    assert min(results["prep"], *results["times"]) > 0
    assert results["prep"] + sum(results["times"]) < results["elapsed"]


def test_mobilenet_on_generated_inputs(validator):
    results = validator(model_path("mobilenet_v2_1_0_224_uint8"))
    assert_passed(results)
    assert min(results["metric/cosine"]) > 0.99
    assert results["metric/top_k"] == [1, 1, 1]
    golden, actual = (
        outputs(results, kind, np.uint8) for kind in ("golden/output", "actual/output")
    )
    assert golden.size == actual.size == 3 * 1001
    assert np.corrcoef(golden, actual)[0, 1] > 0.99


@pytest.mark.parametrize("flags", [[], ["--no-goldens"]], ids=["goldens", "no goldens"])
def test_mobilenet_made_by_embed(validator, litejet, flags):
    photos = [data_file(f"images/{name}") for name in ("chelsea_cat.png", "grace_hopper.jpg")]
    results = validator(litejet.embedded(model_path("mobilenet_v2_1_0_224_uint8"), *photos, *flags))
    assert_passed(results, samples=2)
    for kind in ("golden/output", "actual/output"):
        cat, admiral = outputs(results, kind, np.uint8).reshape(2, 1001).argmax(axis=1)
        assert 282 <= cat <= 286
        assert admiral == MILITARY_UNIFORM


@pytest.mark.parametrize("loader", ["path", "buffer", "fd"])
def test_given_input_through_each_loader(validator, loader):
    model = serialize(convolutions())
    x = np.random.default_rng(1).random((1, 8, 8, 3), np.float32)
    results = validator(bytes(13 * (loader == "fd")) + model, "gpu", x.tobytes(), loader=loader)
    assert_passed(results, samples=1)
    (want,) = run(open_model(model), [x])
    for kind in ("golden/", "actual/"):
        np.testing.assert_allclose(outputs(results, kind), want.ravel(), atol=1e-5)
    assert results["without results"] == 119
    assert abs(results["now"] / 1e6 - time.time()) < 600


@pytest.mark.parametrize(("number", "kind"), list(enumerate(["path", "buffer", "fd", "pipe"])))
def test_loader_from_a_string(validator, number, kind):
    prefix, cpu = bytes(13 * (kind == "fd")), settings({11: True})
    results = validator(prefix + serialize(convolutions()), cpu, loader=f"named {kind}")
    assert (results["type"], results["loaded"], results["ok"]) == (number, 1, 1)
    assert (results["status"], results["stage"]) == (SUCCESS, 0)
    results = validator(prefix + b"not a model", cpu, loader=f"named {kind}")
    assert (results["loaded"], results["status"], results["stage"]) == (0, 1017, 1)


@pytest.mark.parametrize("name", ["fd:3:0", "pipe:3:x:9", "buffer:8:-1"])
def test_malformed_string_gives_no_loader(validator, name):
    assert validator(name, loader="named path")["status"] == 1004


@pytest.mark.parametrize(
    ("fields", "kernels"),
    [({}, 1), ({11: True}, 0), ({0: XNNPACK, 11: True, 4: {0: 2}}, 1)],
    ids=["cpu", "cpu without default delegates", "xnnpack"],
)
def test_cpu_settings(validator, fields, kernels):
    assert_passed(validator(convolutions(), settings(fields)), kernels=kernels)


@pytest.mark.parametrize(
    ("gpu_settings", "ok"), [({}, 1), ({0: True}, 0), ({0: True, 3: 1}, 1), ({3: 2, 4: 1}, 0)]
)
def test_fault_in_16_bits_fails_the_settings_that_allow_them(validator, gpu_settings, ok):
    faulty = settings({0: GPU, 2: gpu_settings, 12: {0: str(FAULTY)}})
    results = validator(dense_layers(), faulty, FAULT="poison 1 in mixed f16")
    assert (results["status"], results["kernels"], results["ok"]) == (SUCCESS, 1, ok)
    assert np.isfinite(outputs(results, "golden/")).all()
    assert np.isfinite(outputs(results, "actual/")).all() == ok


def test_quantized_inference_can_be_left_to_the_cpu(validator):
    x = placeholder(np.zeros((1, 8), np.int8), Quantization(0.1, 0))
    for allowed in (True, False):
        results = validator(Graph([op("ADD", x, x)]), settings({0: GPU, 2: {1: allowed}}))
        assert_passed(results, kernels=int(allowed))


def test_caching_settings_win_over_the_gpu_s_own(validator, tmp_path):
    loses, wins = tmp_path / "loses", tmp_path / "wins"
    fields = {0: GPU, 2: {7: str(loses), 8: "token"}, 14: {0: str(wins), 1: "token"}}
    assert_passed(validator(convolutions(), settings(fields)))
    assert list(wins.iterdir())
    assert not loses.exists()


def test_cache_s_folder_and_token_may_come_from_different_settings(validator, tmp_path):
    fields = {0: GPU, 2: {8: "token"}, 14: {0: str(tmp_path / "cache")}}
    assert_passed(validator(convolutions(), settings(fields)))
    assert list((tmp_path / "cache").iterdir())


def test_corrupted_op_fails(validator):
    results = validator(convolutions(), settings({0: GPU, 12: {0: str(FAULTY)}}), FAULT="corrupt 1")
    assert (results["status"], results["ok"], results["kernels"]) == (SUCCESS, 0, 1)
    assert results["error"] == 42
    assert min(results["metric/error"]) > 0.5
    assert "has an error of" in results["cause"]


@pytest.mark.parametrize(
    ("fields", "environment", "status", "cause"),
    [
        ({0: NNAPI}, {}, 1000, "delegate 1 is not supported"),
        ({0: GPU, 12: {0: "/no/such.so"}}, {}, 515, "/no/such.so"),
        ({0: GPU, 12: {0: str(LITERT)}}, {}, 1001, "lacks TfLiteGpuDelegatePluginCApi"),
        ({0: GPU, 2: {3: 2, 4: 2}}, {}, 1005, "MIN_LATENCY"),
        ({0: GPU}, {"LITEJET_OPTIONS": "device=none such"}, 1005, "no usable GPU"),
        ({}, {"LITEJET_RUNTIME": "/no/such.so"}, 511, "ai-edge-litert"),
        ({}, {"LITEJET_RUNTIME": "libm.so.6"}, 511, "neither kind of runtime"),
    ],
)
def test_status_of_bad_settings(validator, fields, environment, status, cause):
    results = validator(convolutions(), settings(fields), **environment)
    assert (results["status"], results["ok"], results["prep"]) == (status, 0, -1)
    assert cause in results["cause"]


def test_status_of_bad_models_and_inputs(validator):
    model = serialize(convolutions())
    for bad, init in (("/no/such", 1004), (b"", 1010), (model[:-99], 1010), (b"text" * 9, 1010)):
        results = validator(bad)
        assert (results["init"], results["status"]) == (init, 1017)
    assert validator(b"short", loader="fd")["init"] == 1003
    assert validator(model, loader="null")["status"] == 1004
    results = validator(model, "gpu", bytes(12))
    assert results["status"] == 1015
    assert "takes 768 bytes, and a sample has 12" in results["cause"]


def test_status_of_a_model_that_cannot_run(validator):
    cpu = settings({11: True})
    x = placeholder(np.zeros(4, np.float32))
    reshaped = op("RESHAPE", x, [2, 2])
    reshaped.producer.inputs[1].value[:] = 3
    assert validator(Graph([reshaped]), cpu)["status"] == 1008

    gathered = op("GATHER", np.float32([1, 2]), placeholder(np.int32([0])), axis=0)
    results = validator(Graph([gathered]), cpu, np.int32([7]).tobytes())
    assert (results["status"], results["stage"]) == (1009, 2)
    assert "GATHER" in results["cause"]


def test_choose_from_cpp(validator, device, tmp_path):
    results = validator(convolutions(), "choose", tmp_path / "store")
    assert results["status"] == SUCCESS
    keys = dict(pair.split("=") for pair in results["keys"].split(";"))
    assert keys["backend"] == device.backend
    assert keys["precision"] in ("f32", "mixed", "f16")
