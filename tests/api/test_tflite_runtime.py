"""The same library in tflite-runtime 2.14, which scripts/setup installs beside the build."""

import json
import os
import sys
from pathlib import Path

import litejet
import numpy as np
import pytest

from modelkit import Graph, run, serialize
from tests.support.compare import assert_calls_agree
from tests.support.data import ROOT
from tests.support.gpu import assert_delegated, open_reference
from tests.support.graphs import CPU_ONLY_OP, convolved, cpu_only
from tests.support.kinds import cases
from tests.support.process import assert_succeeded, run_python

HOST = ROOT / "build" / "hosts" / "tflite-runtime"
SHAPES = ([1, 6, 6, 4], [2, 3, 5, 4], [1, 6, 6, 4])

pytestmark = pytest.mark.skipif(
    not HOST.exists() or sys.version_info >= (3, 12),
    reason="tflite-runtime 2.14 is not installed; it has no wheel after Python 3.11",
)


def assert_agrees_in_tflite_runtime(graph, draw, folder, options, on_cpu=()):
    """Through Litejet's loader and the stock one, before and after a resize."""
    feeds = [draw.feed(graph, [shape]) for shape in SHAPES]
    (folder / "model.tflite").write_bytes(serialize(graph))
    for number, (value,) in enumerate(feeds):
        np.save(folder / f"input{number}.npy", value)
    path = os.pathsep.join(map(str, (HOST, Path(litejet.__file__).parents[1])))
    script = ROOT / "tests" / "install" / "tflite_runtime_host.py"
    child = run_python(script, folder, json.dumps(options), PYTHONPATH=path)
    assert_succeeded(child)
    report = json.loads(child.stdout)
    assert_delegated(report, graph, on_cpu)
    assert report["plans_built"] >= 2
    want = [run(open_reference(graph), feed) for feed in feeds]
    for loader in ("own", "stock"):
        got = [[np.load(path)] for path in sorted(folder.glob(f"{loader}_input*.npy"))]
        assert_calls_agree(got, want, quantized=[0] if draw.kind.quantized else [])


@cases(float32=1, int8=1, uint8=1)
@pytest.mark.parametrize("dynamic", [0, 1])
def test_whole_graph(gpu, draw, tmp_path, dynamic):
    graph = Graph([convolved(draw, draw.input(SHAPES[0]), 5, activation="RELU")])
    assert_agrees_in_tflite_runtime(graph, draw, tmp_path, gpu.options(dynamic=dynamic))


@pytest.mark.parametrize("dynamic", [0, 1])
def test_partly_delegated_graph(gpu, draw, tmp_path, dynamic):
    hidden = cpu_only(convolved(draw, draw.input(SHAPES[0]), 4, size=1))
    graph = Graph([convolved(draw, hidden, 4, size=1)])
    options = gpu.options(dynamic=dynamic, max_delegated_partitions=2)
    assert_agrees_in_tflite_runtime(graph, draw, tmp_path, options, [CPU_ONLY_OP])
