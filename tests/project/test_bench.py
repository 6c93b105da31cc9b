import json
import os
import time
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest

from bench.accuracy import Reference
from bench.floor import workload_of
from bench.isolation import IsolatedPeer
from bench.memory import needed_bytes
from bench.models import model_files
from bench.networks import FLOAT_NETWORKS, NETWORKS, large, network_path
from bench.networks.bert import bert
from bench.networks.detector import detector
from bench.networks.layers import Layers
from bench.peers.interpreter import StockInterpreter, xnnpack
from bench.peers.on_device import OnDevice
from bench.timing import measure
from modelkit import Graph, Kernels, custom, open_model, placeholder, run, serialize
from modelkit.int8 import to_int8
from tests.hosting.isolation import isolated
from tests.support.data import long, model_path
from tests.support.graphs import small_network
from tests.support.process import assert_succeeded, run_python


@pytest.fixture
def model(draw, tmp_path):
    path = tmp_path / "small.tflite"
    path.write_bytes(serialize(small_network(draw)))
    return path


def test_command_times_and_checks_a_model(gpu, model, tmp_path):
    results = tmp_path / "results.json"
    flags = ["--backend", gpu.backend, "-oallow_software=1", "--seconds=0.05", "--json", results]
    child = run_python("-m", "bench", model, "--peer=xnnpack", *flags)
    assert_succeeded(child)
    cpu, delegated = json.loads(results.read_text())
    assert (cpu["runner"], delegated["runner"]) == ("xnnpack", f"{gpu.backend} f16")
    assert 0 < delegated["median_us"] <= delegated["p99_us"]
    assert 0 < delegated["error"] <= delegated["limit"]
    assert delegated["report"]["ops_taken"] == 2
    assert delegated["report"]["device"] in child.stdout
    assert all(part > 0 for part in delegated["floor_us"].values())


@pytest.mark.long_on_pocl
def test_command_times_and_checks_a_decoder(gpu, tmp_path):
    results = tmp_path / "results.json"
    flags = [f"-o{key}={value}" for key, value in gpu.options().items()]
    flags += ["--precision=f32", "--no-floor", "--seconds=0.01", "--json", results]
    child = run_python("-m", "bench", "llama_tiny_int4", "--peer=xnnpack", *flags)
    assert_succeeded(child)
    cpu, delegated = json.loads(results.read_text())
    assert (cpu["runner"], delegated["runner"]) == ("xnnpack", f"{gpu.backend} f32")
    assert min(delegated["prefill_us"], delegated["decode_us"], delegated["weight_rate"]) > 0
    assert 0 < delegated["error"] <= delegated["limit"]
    assert delegated["report"]["partitions"] == 2
    assert f"{delegated['decode_us']:.0f}" in child.stdout


def test_models_that_the_cpu_cannot_run_cost_no_other_rows(gpu, draw, tmp_path):
    image, warp = draw.input([1, 4, 4, 2]), draw.input([1, 4, 4, 2])
    paths = [tmp_path / f"{name}.tflite" for name in ("Unknown", "Resampler")]
    for path in paths:
        path.write_bytes(serialize(Graph(custom(path.stem, image, warp, results=[image.value]))))
    results = tmp_path / "results.json"
    flags = [f"-o{key}={value}" for key, value in gpu.options().items()]
    flags += ["--peer=none", "--no-floor", "--seconds=0.01", "--json", results]
    child = run_python("-m", "bench", *paths, *flags)
    unknown, resampler = json.loads(results.read_text())
    assert "unresolved custom op: Unknown" in unknown["failure"]
    assert resampler["agrees"]
    assert "Resampler has ops that the CPU lacks" in child.stdout
    assert child.returncode == 1


SMALL_FORMS = [
    partial(large.dense_layers, 1, size=256),
    partial(large.convolutions, 1, size=32),
    partial(large.long_attention, 1, size=32),
    partial(large.vector_layers, 1, bits=4, size=64, count=4),
]


@pytest.mark.long_on_pocl
@pytest.mark.parametrize("network", SMALL_FORMS)
def test_large_work_is_timed_with_no_transfer(gpu, network, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(serialize(network()))
    result = measure(partial(OnDevice, gpu.options()), path, Reference(path, calls=1), 0.02)
    assert result.agrees
    assert result.report["partitions"] == 1
    assert result.report["bytes_to_device"] <= 1024  # the bias
    assert result.report["bytes_to_host"] == 0


def compare_compiled(path):
    import torch

    from bench.peers.pytorch import compiled, in_torch

    reference = Reference(path)
    feeds = [list(map(torch.from_numpy, feed)) for feed in reference.feeds]
    model = compiled(in_torch(path, "cpu", torch.float32), feeds[0])
    assert reference.check([[y.numpy() for y in model(feed)] for feed in feeds], "f32").agrees


@pytest.mark.long
@pytest.mark.parametrize("network", [*SMALL_FORMS, partial(bert, 1, 16, 99, 64, 2)])
def test_compiled_pytorch_computes_the_same_network(network, tmp_path):
    pytest.importorskip("torch")
    path = tmp_path / "model.tflite"
    path.write_bytes(serialize(network()))
    isolated(compare_compiled, path, seconds=600)  # Triton's LLVM crashes beside Mesa's


def test_needed_memory_is_the_weights_and_the_largest_live_set(model):
    weights, pixels = 16 * 9 * 8 + 16 + 8 * 9 * 16 + 8, 8 * 8
    assert needed_bytes(model, "f32") == 4 * (weights + pixels * (8 + 16))
    assert needed_bytes(model, "f16") == 2 * weights + pixels * (4 * 8 + 2 * 16)


def test_saved_results_give_means_and_a_chart_of_the_right_answers(tmp_path):
    def record(model, median, agrees=True):
        times = dict.fromkeys(("median_us", "p99_us", "cpu_us", "startup_ms"), median)
        verdict = {"error": 0.5, "limit": 1 if agrees else 0.1, "agrees": agrees}
        report = {"backend": "cuda", "device": "A & B"}
        return {"model": model, "runner": "cuda f16", "report": report, **times, **verdict}

    records = [record("a", 100), record("b", 400), record("c", 1, agrees=False)]
    records.append({"model": "a", "runner": "pytorch", "failure": "no such module"})
    results, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    results.write_text(json.dumps(records))
    child = run_python("-m", "bench", "--from-json", results, "--chart", chart)
    assert child.returncode == 1
    for text in ("geometric mean 200 us over 2 of 3 models", "WRONG", "no such module"):
        assert text in child.stdout
    labels = {element.text for element in ElementTree.parse(chart).iter()}
    assert labels >= {"a", "100", "b", "400"}
    assert "c" not in labels


def test_absent_public_models_are_skipped_by_name(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("bench.models.PUBLIC_MODELS", tmp_path)
    monkeypatch.setattr("bench.models.network_path", lambda name, batch: tmp_path / name)
    (tmp_path / "deeplabv3_257_f32.tflite").touch()
    names = [name for name, _ in model_files(["nine"], batch=1)]
    assert names == ["mobilenet_v1", "mobilenet_v2", "resnet50", "deeplabv3_257_f32"]
    assert "palm_detection_lite_f16 is skipped" in capsys.readouterr().err


def crashing_peer(model):
    os.write(2, b"ERROR: no adapter\n")
    os._exit(3)


def hanging_peer(model):
    time.sleep(60)


@pytest.mark.parametrize(
    ("peer", "patience", "reason"),
    [
        ("tests.project.test_bench:crashing_peer", 60, "status 3; no adapter"),
        ("tests.project.test_bench:hanging_peer", 0.2, "no answer in 0.2 s"),
        ("an_absent_package:Peer", 60, "No module named 'an_absent_package'"),
    ],
)
def test_peer_that_does_not_run_gives_its_reason(model, peer, patience, reason):
    with pytest.raises(RuntimeError, match=reason):
        IsolatedPeer(peer, patience)(model, Reference(model), 0.01)


def picky_peer(model):
    return hanging_peer(model) if model.stem == "hangs" else xnnpack(model)


def test_peer_that_hangs_on_one_model_runs_the_next(model):
    peer = IsolatedPeer("tests.project.test_bench:picky_peer", patience=0.2)
    with pytest.raises(RuntimeError, match="no answer"):
        peer(model.with_stem("hangs"), Reference(model), 0.01)
    peer.patience = 60
    assert peer(model, Reference(model), 0.01).agrees


def test_runner_that_goes_stale_while_it_is_timed_is_wrong(model):
    reference = Reference(model)

    class GoesStale(StockInterpreter):
        calls = 0

        def invoke(self):
            self.calls += 1
            if self.calls <= len(reference.feeds):
                super().invoke()

    result = measure(lambda path: GoesStale(path, Kernels.BUILTIN), model, reference, 0.01)
    assert not result.agrees


def test_workload_of_mobilenet_v2_is_the_published_300_million_multiply_adds():
    path = network_path("mobilenet_v2", batch=1)
    workload = workload_of(path, Reference(path))
    assert workload.multiply_adds == pytest.approx(300e6, rel=0.01)
    assert (workload.input_bytes, workload.output_bytes) == (224 * 224 * 3 * 4, 1000 * 4)


def test_int8_detector_follows_its_float_form():
    image = np.random.default_rng(0).random((1, 64, 64, 3), np.float32)
    exact = detector(Layers(), placeholder(image))
    graph = to_int8(Graph([exact]))
    (stored,) = run(open_model(serialize(graph)), [graph.inputs[0].value])
    error = graph.outputs[0].quantization.dequantize(stored) - exact.value
    assert np.linalg.norm(error) < 0.3 * np.linalg.norm(exact.value)


@pytest.mark.parametrize("name", [long(name) for name in FLOAT_NETWORKS])
def test_pytorch_translation_computes_the_same_network(name):
    torch = pytest.importorskip("torch")
    from bench.peers.pytorch import in_torch

    path = network_path(name, batch=1)
    reference = Reference(path)
    translated = in_torch(path, "cpu", torch.float32)
    calls = [translated([torch.from_numpy(x) for x in feed]) for feed in reference.feeds]
    assert reference.check([[y.numpy() for y in call] for call in calls], "f32").agrees


def assert_wrong_answers_fail(reference):
    stale = [reference.outputs[0]] * len(reference.outputs)
    not_numbers = [[np.full(y.shape, np.nan) for y in call] for call in reference.outputs]
    verdict = reference.check(stale, "f16")
    assert verdict.error > 2 * verdict.limit
    assert not reference.check(not_numbers, "f16").agrees


@pytest.mark.parametrize(
    "name", [name if name == "mobilenet_v2" else long(name) for name in NETWORKS]
)
def test_wrong_answers_for_a_generated_network_fail_the_check(name):
    assert_wrong_answers_fail(Reference(network_path(name, batch=1)))


def test_quantized_limit_admits_other_rounding_but_no_wrong_answer():
    model = model_path("mobilenet_v2_1_0_224_uint8")
    reference = Reference(model)
    # These kernels have no part in setting the limit.
    third = open_model(model.read_bytes(), Kernels.REFERENCE)
    assert reference.check([run(third, feed) for feed in reference.feeds], "f16").agrees
    assert_wrong_answers_fail(reference)
