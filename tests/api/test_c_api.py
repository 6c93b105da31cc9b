"""Delegates from the C constructors, applied to the stock interpreter."""

import re
import sys

import pytest

from modelkit import Kernels, open_model, serialize
from tests.support.c_api import CDelegate, options_with
from tests.support.cache import tiny_graph
from tests.support.commands import after_mounting, output_of, run_command
from tests.support.compare import LIMITS
from tests.support.gpu import assert_delegated
from tests.support.graphs import assert_runs_like_the_cpu

AUTO, MAX_PRECISION, MIN_LATENCY = range(3)
ENABLE_QUANT, ENABLE_SERIALIZATION = 1, 8
LOADERS = ("libcuda.so", "libOpenCL.so", "libEGL.so")
APPLY = """
import sys
from ai_edge_litert.interpreter import Interpreter
from tests.support.c_api import CDelegate
delegate = CDelegate()
print("created")
Interpreter(sys.argv[1], experimental_delegates=[delegate])
"""


@pytest.fixture
def graph(draw):
    return tiny_graph(draw)


@pytest.fixture
def keys(gpu):
    return ";".join(f"{key}={value}" for key, value in gpu.options().items())


@pytest.fixture
def applied(gpu, draw, graph):
    """Applies a delegate, checks its results in the given precision, and returns its report."""

    def apply(delegate, precision="f32"):
        interpreter = open_model(serialize(graph), Kernels.XNNPACK, delegate)
        feeds = [draw.feed(graph) for _ in range(8)]
        assert_runs_like_the_cpu(interpreter, graph, feeds, LIMITS[precision])
        report = delegate.report()
        assert_delegated(report, graph)
        assert (report["backend"], report["precision"]) == (gpu.backend, precision)
        return report

    return apply


def test_environment_steers_the_stock_constructor(applied, keys, monkeypatch):
    monkeypatch.setenv("LITEJET_OPTIONS", keys)
    applied(CDelegate())
    applied(CDelegate(options_with(is_precision_loss_allowed=1)), "f16")
    monkeypatch.setenv("LITEJET_OPTIONS", f"{keys};precision=f16")
    applied(CDelegate(options_with()), "f16")


def test_keys_override_the_struct(applied, keys):
    options = options_with(inference_priority1=MIN_LATENCY)
    applied(CDelegate(options, keys), "f16")
    applied(CDelegate(options, f"{keys};precision=f32"))


@pytest.mark.parametrize("flag", [0, ENABLE_SERIALIZATION])
def test_strings_of_the_struct_need_the_flag(applied, keys, tmp_path, flag):
    folder = tmp_path / "cache"
    options = options_with(
        experimental_flags=ENABLE_QUANT | flag, serialization_dir=bytes(folder), model_token=b"a"
    )
    hits = [applied(CDelegate(options, keys))["cache_hits"] for _ in range(2)]
    assert hits == [0, 1 if flag else 0]
    assert folder.exists() == bool(flag)


@pytest.mark.parametrize(
    ("fields", "given", "cause"),
    [
        ({"inference_priority1": AUTO}, None, "inference_priority1 is AUTO"),
        ({"inference_priority2": MAX_PRECISION}, None, "MAX_PRECISION is given twice"),
        ({"inference_priority3": MIN_LATENCY}, None, "after an AUTO inference_priority2"),
        ({"inference_preference": 7}, None, "inference_preference is 7"),
        ({}, "speed=high", "unknown option 'speed'"),
        ({}, "allow_software=1;device=no such name", "no usable GPU"),
    ],
)
def test_applying_fails_with_the_cause(graph, fields, given, cause):
    delegate = CDelegate(options_with(**fields), given)
    with pytest.raises((RuntimeError, ValueError), match=cause):
        open_model(serialize(graph), delegate=delegate)


def test_machine_without_any_driver(graph, tmp_path):
    known = re.findall(r"=> (.*)", output_of("/sbin/ldconfig", "--print-cache"))
    covered = [path for path in known if any(name in path for name in LOADERS)]
    under = after_mounting("\n".join(f"mount --bind /dev/null '{path}'" for path in covered))
    model = tmp_path / "model.tflite"
    model.write_bytes(serialize(graph))
    child = run_command(*under, sys.executable, "-c", APPLY, model, LD_LIBRARY_PATH="")
    assert (child.returncode, child.stdout) == (1, "created\n"), child.stderr
    wanted = ("no usable GPU", *LOADERS, "Install a driver", "allow_software=1")
    assert [words for words in wanted if words not in child.stderr] == [], child.stderr
