"""The tests of the ops again: under checkers, under the debug flags, and for other devices."""

import json
import re
import sys

import pytest

from tests.hosting.isolation import CARD, NATIVE
from tests.support.commands import output_of, run_command
from tests.support.data import long
from tests.support.gpu import Gpu
from tests.support.process import assert_succeeded, run_python

PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
OPS = "tests/ops"
CHAINS = "tests/planning/test_chains.py"
LARGE_WORK = "tests/planning/test_large_work.py"
DECODING = "tests/language/test_decoding_kernels.py"
COOPERATIVE_OPS = [
    CHAINS,
    *(f"{OPS}/test_{name}.py" for name in ("matmul", "convolution", "normalization")),
]
# Litejet loads the OpenCL loader by name, so it finds Oclgrind as a driver and not as a preload.
ON_OCLGRIND = {"OCL_ICD_VENDORS": "liboclgrind-rt-icd.so", "LITEJET_OPTIONS": "device=Oclgrind"}
# Khronos's layer also passes every kernel through spirv-val.
UNDER_VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
DEBUG_FLAGS = ("minimum_limits;poison", "any_schedule")


def assert_ops_pass(backend, count, path=OPS, under=(), leave_out="", flags=(), **environment):
    """Runs `count` evenly spaced tests of `path`, or all of them if that is None."""
    options = ["--backend", backend, "--all-cases", *flags]
    selection = ["-k", f"not ({leave_out})"] if leave_out else []
    listing = output_of(*PYTEST, *options, *selection, "--collect-only", path)
    tests = [line for line in listing.splitlines() if "::" in line]
    if count:
        tests = [tests[(2 * i + 1) * len(tests) // (2 * count)] for i in range(count)]
    child = run_command(*under, *PYTEST, *options, *tests, **environment)
    assert_succeeded(child)
    assert re.search(r"\d+ passed", child.stdout), child.stdout
    return child.stdout


def with_library(variant):
    """pytest's arguments for testing one of the libraries of tests/native."""
    return ["-o", f"pythonpath=. {NATIVE / variant}"]


def require(backend, gpus):
    if backend not in (gpu.backend for gpu in gpus):
        pytest.skip(f"{backend} is not under test")


def oclgrind(log):
    checks = ["--data-races", "--check-api", "--max-errors", 10, "--log", log]
    # Its optimizer makes intrinsics, such as llvm.usub.sat, that its simulator cannot run.
    return ["oclgrind", "--build-options", "-cl-opt-disable", *checks]


@pytest.mark.parametrize(("path", "count"), [(OPS, 40), long(OPS, 600), long(CHAINS, 8)])
def test_oclgrind_reports_nothing(gpus, tmp_path, path, count):
    require("opencl", gpus)
    log = tmp_path / "log"
    environment = {**ON_OCLGRIND, "LITEJET_DEBUG": "isolate_buffers"}
    # The simulator takes minutes over a layer of a real network.
    slow = "network_sizes or not_simulated"
    # On Ubuntu, the preloaded copy of Oclgrind breaks the one that is the driver.
    under = [*oclgrind(log), "env", "-u", "LD_PRELOAD"]
    assert_ops_pass("opencl", count, path, under, slow, **environment)
    assert log.read_text() == ""


@pytest.mark.parametrize(
    ("index", "report"), [("i + 1", "Invalid write"), ("0", "data race")], ids=["overrun", "race"]
)
def test_oclgrind_reports_a_faulty_kernel(tmp_path, index, report):
    log = tmp_path / "log"
    source = f"kernel void k(global int* y) {{ int i = get_global_id(0); y[{index}] = i; }}"
    output_of(*oclgrind(log), sys.executable, "-m", "tests.support.faulty_kernel", source)
    assert report in log.read_text()


@pytest.mark.parametrize(
    ("tool", "path", "count"),
    [
        ("memcheck", OPS, 100),
        ("memcheck", CHAINS, None),
        *(("racecheck", path, 25) for path in COOPERATIVE_OPS),
        *(
            (tool, path, 25)
            for tool in ("memcheck", "racecheck")
            for path in (LARGE_WORK, DECODING)
        ),
        long("memcheck", OPS, None),
        *(long("racecheck", path, None) for path in COOPERATIVE_OPS),
    ],
)
def test_compute_sanitizer_reports_nothing(gpus, tool, path, count):
    require("cuda", gpus)
    under = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 1]
    output = assert_ops_pass(
        "cuda", count, path, under, "in_proportion or billion", LITEJET_DEBUG="isolate_buffers"
    )
    assert re.search(r"SUMMARY: 0 (errors|hazards)", output), output


@pytest.mark.parametrize(
    ("path", "count", "profile"),
    [
        (OPS, 30, {}),
        (f"{OPS}/test_loops.py", 6, CARD),
        ("tests/hosting/test_updates_in_place.py", 4, {}),
        long(OPS, None, {}),
        long(OPS, 300, CARD),
        long(CHAINS, None, CARD),
    ],
)
def test_vulkan_validation_reports_nothing(gpus, path, count, profile):
    require("vulkan", gpus)
    environment, flags = dict(UNDER_VALIDATION), ["-s"]
    if profile and Gpu("vulkan", software=True) in gpus:
        environment["TEST_DEVICE_PROFILE"] = json.dumps(profile)
        flags += with_library("fault_layer")
    output = assert_ops_pass("vulkan", count, path, flags=flags, **environment)
    # Newer layers warn of how they were switched on, and of the loader's own calls.
    reports = re.findall("Validation (?!.*(?:VALIDATION-SETTINGS|vkGetDeviceProcAddr)).*", output)
    assert reports == []


def test_vulkan_validation_reports_a_faulty_kernel(gpus):
    require("vulkan", gpus)
    multiply_floats, multiply_integers = 133, 132
    profile = {"mistakes": [multiply_floats, multiply_integers]}
    child = run_python(
        "-c",
        f"import sys; sys.path.insert(0, '{NATIVE / 'fault_layer'}'); import litejet; "
        "litejet.load_delegate(backend='vulkan', allow_software=1)",
        TEST_DEVICE_PROFILE=json.dumps(profile),
        PYTHONUNBUFFERED="1",
        **UNDER_VALIDATION,
    )
    assert re.search(r"Validation Error.*\n?.*(SPIR-V|spirv-val)", child.stdout), child.stdout


@pytest.mark.parametrize(
    ("path", "count", "debug"),
    [
        *((path, 80, "poison") for path in COOPERATIVE_OPS[1:]),
        *((path, 40, "any_schedule") for path in COOPERATIVE_OPS[1:]),
        (CHAINS, 20, "poison"),
        (f"{OPS}/test_lstm.py", 10, "poison"),
        (f"{OPS}/test_orderings.py", 20, "poison"),
        (DECODING, 30, "poison"),
        (LARGE_WORK, 36, "poison"),
        *(
            long(path, None, "poison")
            for path in (OPS, CHAINS, LARGE_WORK, "tests/edges", "tests/language")
        ),
        long(OPS, None, "any_schedule"),
    ],
)
def test_schedules_of_a_hopper_agree_in_the_interpreter(path, count, debug):
    """No software device has matrix units, asynchronous copies or clusters."""
    environment = {"LITEJET_OPTIONS": "device=Interpreter", "LITEJET_DEBUG": debug}
    slow = "in_proportion or billion" + " or more_" * bool(count)
    assert_ops_pass("cuda", count, path, (), slow, with_library("interpreted"), **environment)


@pytest.mark.parametrize(
    ("path", "count"),
    [(OPS, 40), (DECODING, 6), *(long(path, None) for path in (OPS, CHAINS, DECODING, LARGE_WORK))],
)
@pytest.mark.parametrize("architecture", [75, 80, 87, 120])
def test_nvrtc_compiles_for_other_cards(architecture, path, count):
    """scripts/test compiles every kernel for sm_90."""
    stub = {
        "LD_LIBRARY_PATH": str(NATIVE / "stub_cuda"),
        "STUB_CUDA_ARCHITECTURE": f"{architecture}",
    }
    assert_ops_pass("cuda", count, path, flags=["--compile-only"], **stub)


@pytest.mark.parametrize("flags", DEBUG_FLAGS)
def test_some_ops_under_debug_flags(gpus, flags):
    require("opengl", gpus)
    assert_ops_pass("opengl", 70, LITEJET_DEBUG=flags)


@pytest.mark.long
@pytest.mark.parametrize("flags", DEBUG_FLAGS)
def test_all_ops_under_debug_flags(gpu, flags):
    assert_ops_pass(gpu.backend, None, LITEJET_DEBUG=flags)
