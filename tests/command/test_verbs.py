"""The verbs of `litejet`, and its ways of failing."""

import json
import re
import sys

import litejet as package
import numpy as np
import pytest

from modelkit import Graph, op, open_model, placeholder, run, serialize
from tests.support.commands import output_of, run_command
from tests.support.data import data_file, model_path
from tests.support.graphs import CPU_ONLY_OP, cpu_only
from tests.validation.support import COMMAND, FAULTY, convolutions

VERBS = ("devices", "run", "inspect", "bench", "validate", "choose", "embed")


@pytest.mark.parametrize("verb", VERBS)
def test_help_and_bad_flags(verb):
    assert {"--json", "--backend"} <= set(output_of(COMMAND, verb, "--help").split())
    assert run_command(COMMAND, verb, "--no-such-flag").returncode == 2


def test_every_key_of_the_delegate_is_a_flag():
    with pytest.raises(ValueError, match="valid are") as refusal:
        package.load_delegate(no_such_key=1)
    keys = str(refusal.value).split("valid are: ")[1].split(", ")
    words = output_of(COMMAND, "run", "--help").split()
    assert [key for key in keys if f"--{key.replace('_', '-')}" not in words] == []


def test_devices():
    listed = json.loads(output_of(COMMAND, "devices", "--json"))
    assert [entry for entry in listed if entry["name"]] == package.devices()
    text = output_of(sys.executable, "-m", "litejet", "devices")
    assert all(entry["reason"] in text for entry in listed)


def test_run_names_the_top_labels(litejet, device):
    words = [model_path("mobilenet_v2_1_0_224_uint8"), data_file("images/grace_hopper.jpg")]
    child = litejet.attempt("run", *words, "--labels", data_file("images/imagenet_labels_1001.txt"))
    assert re.search(r"class +score +label\n653 +[\d.]+ +military uniform\n", child.stdout)
    assert re.search(r"ops on cpu +0\n", child.stdout)
    assert ("a software device is admitted" in child.stderr) == device.software


def test_software_device_can_be_refused(litejet, device):
    if not device.software:
        pytest.skip("there is a GPU")
    litejet.assert_refuses(["run", convolutions(), "--allow-software", "0"], "no usable", 5, 1014)


def test_outputs_whose_size_the_data_decides(litejet):
    x = placeholder(np.float32([1, -1, 1, -1]))
    graph = Graph([op("WHERE", op("GREATER", x, 0.0), dtype=np.int64), x, x])
    answer = litejet("validate", graph, np.float32([1, 1, 1, -1]), np.float32([-1, -1, -1, -1]))
    assert (answer["ok"], answer["ops_taken"]) == (True, 2)
    litejet("run", graph, np.float32([1, -1, 1, 1]), "-o", litejet.folder)
    assert np.load(litejet.folder / "0.npy").tolist() == [[0], [2], [3]]


def test_inspect(litejet):
    graph = Graph([cpu_only(op("TANH", convolutions(1).outputs[0]))])
    answer = litejet("inspect", graph)
    assert (answer["ops_taken"], answer["kernels"]) == (2, 1)
    assert answer["device_bytes"] > 0
    assert answer["inputs"][0]["type"] == "float32[1,8,8,3]"
    (declined,) = answer["ops_declined"]
    text = litejet.attempt("inspect", graph).stdout
    assert re.search(f"2 +{CPU_ONLY_OP} +{re.escape(declined['reason'])}\n", text)


def test_bench_with_a_profile(litejet, tmp_path):
    first, second = convolutions().nodes
    graph = Graph([op("TANH", second.outputs[0]), first.outputs[0]])  # so they are not chained
    answer = litejet("bench", graph, "--seconds", "0.05", "--trace", tmp_path / "trace.json")
    gpu, cpu = answer["times"]
    for times in (gpu, cpu):
        assert 0 < times["p10_us"] <= times["median_us"] <= times["p90_us"]
        assert times["startup_us"] > 0
    assert answer["speedup"] == pytest.approx(cpu["median_us"] / gpu["median_us"])
    profile = answer["profile"]
    assert [(row["nodes"], row["ops"]) for row in profile] == [
        ([0], ["CONV_2D"]),
        ([1, 2], ["CONV_2D", "TANH"]),
    ]
    first, second = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (second["name"], second["ph"], second["ts"]) == ("CONV_2D, TANH", "X", first["dur"])
    assert second["dur"] == profile[1]["time_us"] > 0


@pytest.mark.parametrize("node", [0, 2, 4])
def test_validate_names_the_corrupted_op(litejet, node):
    words = ["validate", convolutions(5), "--delegate-path", FAULTY]
    answer = litejet(*words, FAULT=f"corrupt {node}", status=1)
    assert (answer["first_difference"]["node"], answer["first_difference"]["op"]) == (
        node,
        "CONV_2D",
    )
    assert litejet(*words)["ok"]


def test_validate_bisects_for_a_fault_that_needs_fusion(litejet):
    words = ["validate", convolutions(5), "--delegate-path", FAULTY]
    answer = litejet(*words, FAULT="corrupt 2 while fused", status=1)
    assert answer["first_difference"]["node"] == 2


def test_metrics_are_what_their_names_say(litejet):
    flat = op("RESHAPE", convolutions().outputs[0], [1, -1])
    graph = Graph([op("SOFTMAX", flat, beta=1.0)])
    x = np.random.default_rng(2).normal(size=(1, 8, 8, 3)).astype(np.float32)
    words = [graph, x, "--delegate-path", FAULTY]
    metrics = litejet("validate", *words, FAULT="corrupt 0", status=1)["metrics"]
    litejet("run", *words, "-o", litejet.folder, FAULT="corrupt 0")
    p, q = np.load(litejet.folder / "0.npy")[0], run(open_model(serialize(graph)), [x])[0][0]
    norm = np.linalg.norm
    assert metrics["error"] == pytest.approx([norm(p - q) / norm(q)], rel=1e-3)
    assert metrics["cosine"] == pytest.approx([p @ q / norm(p) / norm(q)], rel=1e-3)
    assert metrics["kl_divergence"] == pytest.approx([(p - q) @ np.log(p / q)], rel=1e-3)
    shared = np.intersect1d(np.argsort(p)[-5:], np.argsort(q)[-5:]).size
    assert shared / 5 <= metrics["top_k"][0] < 1


@pytest.mark.parametrize("verb", VERBS[1:])
def test_bad_model_or_input(litejet, verb):
    model = serialize(convolutions())
    rest = ["-o", litejet.folder / "unwritten"] * (verb == "embed")
    for bad, cause in [
        ("/no/such.tflite", "cannot read /no/such.tflite: No such file"),
        (litejet.folder, "Is a directory"),
        (b"", "the model is empty"),
        (model[: len(model) // 2], "cut short"),
        (b"a text file of some length", "not a TensorFlow Lite model"),
    ]:
        litejet.assert_refuses([verb, bad, *rest], cause, 3, 1017)
    cause = "it is float32[1,8,9,3], but the input 't0' is float32[1,8,8,3]"
    litejet.assert_refuses([verb, model, np.zeros((1, 8, 9, 3), np.float32), *rest], cause)
    assert not (litejet.folder / "unwritten").exists()


def test_installed_command_finds_its_child_and_a_runtime(prefix, litejet):
    words = ["choose", litejet.file(convolutions()), "--backend", litejet.device.backend, "--json"]
    words += ["--store", litejet.folder / "store", "--precision", "f32"]
    answer = json.loads(output_of(prefix / "bin" / "litejet", *words))
    found = {row["backend"]: row["outcome"] for row in answer["candidates"]}
    assert found == {"cpu": "correct", litejet.device.backend: "correct"}
