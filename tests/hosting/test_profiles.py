"""Software devices that pass for phones, boards, cards and faulty drivers."""

import json
import random
from pathlib import Path

import litejet
import numpy as np
import pytest

from modelkit import Graph, multi, op, placeholder, run
from tests.hosting import affine, fault_layer
from tests.hosting.isolation import CARD, NATIVE, as_device
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.data import DATA, data_file, long, model_path
from tests.support.draw import Draw
from tests.support.gpu import Check, assert_delegated
from tests.support.graphs import dense
from tests.support.process import assert_succeeded, run_python

PROFILES = {
    path.stem: json.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("profiles").glob("*.json"))
}
NO_LONGS = {"CL_DEVICE_PROFILE": "EMBEDDED_PROFILE", "prelude": "#define long forbidden\n"}
# The function as its extension defines it.
ARM_DOTS = {
    "CL_DEVICE_EXTENSIONS": "cl_arm_integer_dot_product_int8",
    "prelude": """#define cl_arm_integer_dot_product_int8 1
        #define arm_dot(a, b) (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)\n""",
}
MOBILENETS = sorted(path.stem for path in DATA.glob("models/mobilenet_*.tflite"))
SMALLEST = "mobilenet_v1_0_25_224_uint8"
DEVICES = {
    **{name: ("vulkan", profile, {}) for name, profile in PROFILES.items()},
    "card": ("vulkan", CARD, {}),
    "vulkan_kernels_of_64": ("vulkan", {"kernelThreads": 64}, {}),
    "opencl_kernels_of_64": ("opencl", {"kernelThreads": 64}, {}),
    "opencl_groups_of_64": ("opencl", {}, {"POCL_MAX_WORK_GROUP_SIZE": "64"}),
    "opencl_without_longs": ("opencl", NO_LONGS, {}),
}


def judged_runs():
    """The default suite leaves out PoCL, which takes a minute over the smallest MobileNet."""
    quick = [(device, SMALLEST, "f16") for device in (*PROFILES, "card")]
    runs = [
        (device, name, precision)
        for device in DEVICES
        for name in MOBILENETS
        for precision in (["f32", "f16"] if name.endswith("f32") else ["f16"])
    ]
    return [*quick, *(long(*run) for run in runs if run not in quick)]


@pytest.mark.parametrize(("device", "name", "precision"), judged_runs())
def test_mobilenet_runs_whole_and_agrees(software, device, name, precision):
    backend, profile, environment = DEVICES[device]
    options = software(backend).options(precision=precision)
    flags = [*(f"-o{key}={value}" for key, value in options.items()), "--whole"]
    flags += ["--half"] * (precision != "f32")
    library = NATIVE / "fault_layer/litejet/liblitejet.so"
    judge = data_file("tools/judge.py"), library, model_path(name), *flags
    assert_succeeded(run_python(*judge, TEST_DEVICE_PROFILE=json.dumps(profile), **environment))


def run_layers(gpu, kind):
    """Layers that use dot products and subgroups where there are any, and fixed-point rescaling."""
    draw = Draw(random.Random(0), kind)
    x = draw.input([200, 64])
    Check(gpu, draw)(dense(draw, x, 60), log="info")


def run_orderings_and_longs(gpu):
    draw = Draw(random.Random(0))
    numbers = draw.sampled([2048], lambda size: np.arange(2048).reshape(size) * -(3**30))
    rows = draw.input([2, 2048])
    best = multi("TOPK_V2", rows, 2048, outputs=[rows.dtype, np.int32])
    Check(gpu, draw)(op("FLOOR_MOD", numbers, np.int64(7)), *best, op("SUM", rows, [1]), log="info")


@pytest.mark.parametrize("backend", ["vulkan", "opencl"])
def test_kernel_that_is_too_large_for_the_driver_is_planned_again(software, backend):
    child = as_device({"kernelThreads": 64}, run_orderings_and_longs, software(backend))
    assert "planning again for 64 threads" in child.stderr


def check_oversized_scores(gpu, beta, are_output):
    feed = list(np.random.default_rng(0).standard_normal((3, 1, 1, 6000, 8), np.float32))
    query, key, value = map(placeholder, feed)
    weights = op("SOFTMAX", op("BATCH_MATMUL", query, key, adj_y=True), beta=beta)
    graph = Graph([op("NEG", op("BATCH_MATMUL", weights, value)), *[weights] * are_output])
    interpreter, delegate = gpu.open(graph, precision="f32")
    want = [output.value for output in graph.outputs]
    assert_calls_agree([run(interpreter, feed)], [want], LIMITS["f32"], [])
    assert_delegated(delegate.report(), graph, on_cpu=["BATCH_MATMUL", "SOFTMAX"])


@pytest.mark.parametrize(("beta", "are_output"), [(0.5, True), (0.0, False)])
def test_oversized_scores_that_must_be_stored_stay_on_the_cpu(software, beta, are_output):
    as_device(PROFILES["adreno_640"], check_oversized_scores, software("vulkan"), beta, are_output)


def test_work_groups_of_64(software):
    as_device({}, run_layers, software("opencl"), "int8", POCL_MAX_WORK_GROUP_SIZE=64)


def test_opencl_without_64_bit_integers(software):
    as_device(NO_LONGS, run_layers, software("opencl"), "int8")


@pytest.mark.parametrize("kind", ["int8", "uint8"])
def test_arm_s_dot_products(software, kind):
    child = as_device(ARM_DOTS, run_layers, software("opencl"), kind)
    assert "switched off" not in child.stderr


def test_opencl_extension_that_does_not_compile_is_switched_off(software):
    claimed = {"CL_DEVICE_EXTENSIONS": ARM_DOTS["CL_DEVICE_EXTENSIONS"]}
    child = as_device(claimed, run_layers, software("opencl"), "int8")
    assert "dot_products is switched off: OpenCL rejected" in child.stderr


SIGNED_DOT, UNSIGNED_DOT, SHUFFLE, SHUFFLE_XOR = 4450, 4451, 345, 346


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"mistakes": [SIGNED_DOT, UNSIGNED_DOT]}, "dot_products is switched off: its test"),
        ({"mistakes": [SHUFFLE_XOR, SHUFFLE]}, "subgroups is switched off: its test"),
        ({"refuses": SIGNED_DOT}, "dot_products is switched off: Vulkan could not compile"),
    ],
    ids=["dots", "shuffles", "refusal"],
)
def test_capability_that_fails_its_test_is_switched_off(software, fault, message):
    child = as_device({"deviceType": 1, **fault}, run_layers, software("vulkan"), "int8")
    assert message in child.stderr
    assert child.stderr.count("switched off") == 1


def list_reason():
    print(*(device["reason"] for device in litejet.devices() if device["backend"] == "vulkan"))


def test_vulkan_1_0_is_refused(software):
    software("vulkan")
    child = as_device({"apiVersion": 1 << 22, "deviceType": 1}, list_reason)
    assert "it offers Vulkan 1.0.0, and 1.1 is needed" in child.stdout


def count_calls(gpu, *names):
    affine.opened(gpu)
    print(*(fault_layer.calls()[name] for name in names))


def test_unified_memory_is_used_in_place_and_a_card_s_is_not(software):
    def copies(profile):
        return int(as_device(profile, count_calls, software("vulkan"), "vkCmdCopyBuffer").stdout)

    assert copies(PROFILES["mali_g720"]) == 0 < copies(CARD)


def test_adreno_s_opengl_is_flushed_after_each_barrier(software):
    def counts(profile):
        child = as_device(profile, count_calls, software("opengl"), "glFlush", "glMemoryBarrier")
        return [int(count) for count in child.stdout.split()]

    flushes, barriers = counts({"name": "Adreno (TM) 540"})
    assert counts({})[0] == 0 < barriers == flushes


def print_half_arithmetic():
    print(*(device["float16"] for device in litejet.devices() if device["backend"] == "opengl"))


@pytest.mark.parametrize(("sdk", "has_halves"), [(30, False), (31, True)])
def test_adreno_660_computes_no_halves_on_android_11(software, android, sdk, has_halves):
    software("opengl")
    profile = {"name": "Adreno (TM) 660", "mediumFloatBits": 10}
    phone = {**android, "ro.build.version.sdk": sdk, "LITEJET_OPTIONS": "allow_software=1"}
    assert f"{has_halves}\n" in as_device(profile, print_half_arithmetic, **phone).stdout
