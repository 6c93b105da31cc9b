"""Each way in, on the oldest and the newest ai-edge-litert, and on releases that are unknown."""

import json
import os
import sys

import pytest

from tests.support.commands import output_of
from tests.support.data import ROOT, data_file, model_path
from tests.support.litert_lm import HOST, needs_litert_lm
from tests.support.process import assert_succeeded, run_python
from tests.validation.stock import XNNPACK, settings
from tests.validation.support import FAULTY, LITERT, SUCCESS, convolutions

NEWEST = ROOT / "build" / "hosts" / "ai-edge-litert" / "ai_edge_litert" / LITERT.name

PYTHON_ENTRY_POINTS = """
import json, sys
import ai_edge_litert, litejet, numpy as np
from modelkit import open_model, run

model, options = open(sys.argv[1], "rb").read(), json.loads(sys.argv[2])
x = np.random.default_rng(0).random((1, 8, 8, 3), np.float32)
(want,) = run(open_model(model), [x])
delegate = litejet.load_delegate(**options)
np.testing.assert_allclose(run(open_model(model, delegate=delegate), [x])[0], want, atol=1e-5)

compiled = litejet.compiled_model(model, **options)
inputs, outputs = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
inputs[0].write(x)
compiled.run_by_index(0, inputs, outputs)
np.testing.assert_allclose(outputs[0].read(want.size, np.float32), want.ravel(), atol=1e-5)
assert delegate.report()["ops_taken"] == compiled.delegate.report()["ops_taken"] == 2
print(ai_edge_litert.__path__[0], end="")
"""

THREAD_COUNTER = """
int pthread_create(void* thread, void* attributes, void* body, void* argument) {
  Dl_info owner;
  if (dladdr(body, &owner) && strstr(owner.dli_fname, "libLiteRt.so")) fputs("thread\\n", stderr);
  return REAL(pthread_create)(thread, attributes, body, argument);
}
"""
# The option that names the GPU's accelerator is lost, as it is in a LiteRT that refuses its ABI.
OTHER_ABI = """
int LiteRtCreateEnvironment(int count, void* options, void* environment) {
  struct { long tag, type, value; } no_accelerators[] = {{24, 2, 0}, {25, 2, 4}};
  return REAL(LiteRtCreateEnvironment)(2, no_accelerators, environment);
}
"""
OTHER_OPTION_NAMES = """
int LiteRtCreateOpaqueOptions(const char* name, void* data, void* destroy, void* options) {
  return REAL(LiteRtCreateOpaqueOptions)(name + 1, data, destroy, options);
}
"""


@pytest.fixture(params=[LITERT, NEWEST], ids=["oldest", "newest"])
def runtime(request):
    assert request.param.exists(), "scripts/setup installs it"
    return request.param


def interposer(litejet, functions, *libraries):
    """A library of C `functions`, in which REAL names the one that each stands in front of."""
    head = "".join(f"#include <{name}.h>\n" for name in ("dlfcn", "stdio", "string"))
    head += "#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, #name))\n"
    source, library = litejet.file((head + functions).encode()), litejet.folder / "interposer.so"
    linked = [f"-Wl,--no-as-needed,{path},-rpath,{path.parent}" for path in libraries]
    flags = ["-shared", "-fPIC", "-w", "-std=gnu11", "-D_GNU_SOURCE"]
    output_of("cc", *flags, "-xc", source, "-o", library, *linked)
    return str(library)


def test_run_names_the_cat(litejet, runtime):
    words = [model_path("mobilenet_v2_1_0_224_uint8"), data_file("images/chelsea_cat.png")]
    words += ["--labels", data_file("images/imagenet_labels_1001.txt")]
    answer = litejet("run", *words, LITEJET_RUNTIME=str(runtime))
    assert answer["top"][0]["label"] in ("tabby", "tiger cat", "Egyptian cat")
    assert (answer["ops_on_cpu"], answer["delegated_kernels"]) == (0, 1)


def test_other_verbs(litejet, runtime):
    model, embedded = litejet.file(convolutions()), litejet.folder / "embedded"
    on_it = {"LITEJET_RUNTIME": str(runtime)}
    assert litejet("inspect", model, **on_it)["ops_taken"] == 2
    assert litejet("bench", model, "--seconds", "0", **on_it)["speedup"] > 0
    litejet("embed", model, "-o", embedded, **on_it)
    for checked in (model, embedded):
        assert litejet("validate", checked, **on_it)["ok"]
    words = ["validate", model, "--delegate-path", FAULTY]
    assert litejet(*words, FAULT="corrupt 1", status=1, **on_it)["first_difference"]["node"] == 1
    candidates = litejet("choose", model, "--precision", "f32", **on_it)["candidates"]
    assert {row["outcome"] for row in candidates} == {"correct"}


@needs_litert_lm
def test_classic_api_tells_amplified_rounding_from_a_fault(litejet):
    classic = {"LITEJET_RUNTIME": str(HOST / "litert_lm" / "liblitert-lm.so")}
    model = model_path("resnet8_cifar10_int8")
    answer = litejet("validate", model, **classic)
    assert answer["ok"]
    assert answer["outputs"][0]["error"] > answer["outputs"][0]["limit"]
    words = ["validate", model, "--delegate-path", FAULTY]
    assert not litejet(*words, FAULT="corrupt 14", status=1, **classic)["ok"]


def test_validator_and_choose(validator, runtime, device, tmp_path):
    on_it = {"LITEJET_RUNTIME": str(runtime)}
    for given, kernels in (("gpu", 1), (settings({0: XNNPACK}), 1), (settings({11: True}), 0)):
        results = validator(convolutions(), given, **on_it)
        assert (results["status"], results["ok"], results["kernels"]) == (SUCCESS, 1, kernels)
    results = validator(convolutions(), "choose", tmp_path / "store", **on_it)
    assert f"backend={device.backend}" in results["keys"]


def test_python(litejet, runtime, device):
    words = ["-c", PYTHON_ENTRY_POINTS, litejet.file(convolutions()), json.dumps(device.options())]
    child = run_python(*words, PYTHONPATH=os.pathsep.join([str(runtime.parents[1]), *sys.path]))
    assert_succeeded(child)
    assert child.stdout == str(runtime.parent)


def test_threads_are_started(litejet, runtime):
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {interposer(litejet, THREAD_COUNTER)}"
    on_it = {"LITEJET_RUNTIME": str(runtime), "LD_PRELOAD": preloaded}
    for threads in (1, 5):
        child = litejet.attempt("run", convolutions(), "--threads", threads, **on_it)
        assert_succeeded(child)
        assert child.stderr.splitlines().count("thread") == threads - 1
        assert "warning" not in child.stderr


def test_threads_are_not_dropped_in_silence(litejet):
    future = interposer(litejet, OTHER_OPTION_NAMES, LITERT)
    child = litejet.attempt("run", convolutions(), "--threads", 3, LITEJET_RUNTIME=future)
    assert_succeeded(child)
    assert "does not use 3 threads" in child.stderr


@pytest.mark.parametrize(
    ("libraries", "cause"),
    [([LITERT], "has another accelerator ABI"), ([], "does not know: it lacks LiteRtDestroy")],
)
def test_unknown_release_is_not_called_old(litejet, libraries, cause):
    unknown = interposer(litejet, OTHER_ABI, *libraries)
    answer = litejet("run", convolutions(), LITEJET_RUNTIME=unknown, status=5)
    assert answer["status"] == 511
    assert cause in answer["error"]
    assert "too old" not in answer["error"]
