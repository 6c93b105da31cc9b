"""Starts graphs on a cache folder, and compares every result with the CPU's."""

import pickle
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from modelkit import Graph, op, run, serialize
from tests.support import cached_start
from tests.support.commands import run_command
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.draw import Draw
from tests.support.gpu import Gpu, open_reference
from tests.support.graphs import dense
from tests.support.process import assert_succeeded

HEADER_BYTES = 56


def tiny_graph(draw):
    return Graph([op("TANH", dense(draw, draw.input([1, 8]), 4))])


def quickest(gpus):
    """The store is the same for every back end, and a software OpenCL device compiles slowly."""
    return min(gpus, key=lambda gpu: gpu == Gpu("opencl", software=True))


@dataclass
class Start:
    outputs: list
    report: dict
    log: str = ""

    @property
    def hits_and_misses(self):
        return self.report["cache_hits"], self.report["plans_built"]

    @property
    def is_hit(self):
        return self.hits_and_misses == (1, 0)

    @property
    def is_miss(self):
        return self.hits_and_misses == (0, 1)

    @property
    def warnings(self):
        return [line for line in self.log.splitlines() if line.startswith("litejet warning")]


@dataclass
class Cache:
    gpu: Gpu
    draw: Draw
    scratch: Path

    def __post_init__(self):
        self.folder = self.scratch / "parent" / "cache"

    def options(self, **options):
        own = {"serialization_dir": self.folder, "model_token": "token", "precision": "f32"}
        return self.gpu.options(**own | options)

    def start(self, graph, feeds=None, **options):
        """With a new delegate in this process."""
        job = self._job(graph, feeds, options)
        return self._checked(graph, job, Start(*cached_start.start(**job)))

    def start_process(
        self, graph, feeds=None, *, under=(), environment=None, setup=None, **options
    ):
        """`under` is a command's prefix, and `setup` has more arguments of `cached_start.start`."""
        job = self._job(graph, feeds, options) | (setup or {})
        child, result = self._spawn(job, under, environment)
        assert_succeeded(child)
        return self._checked(graph, job, Start(*pickle.loads(result.read_bytes()), child.stderr))

    def status_of_process(self, graph, environment, setup):
        return self._spawn(self._job(graph, None, {}) | setup, (), environment)[0].returncode

    def add_entry(self, graph):
        """The file that a cold start of `graph` writes, apart from that of the device's probe."""
        self.gpu.delegate(**self.options())
        before = set(self.folder.iterdir())
        assert self.start(graph).is_miss
        (entry,) = set(self.folder.iterdir()) - before
        return entry

    def versions(self):
        """Changes whenever a file is added, removed, replaced or written."""
        found = {path.name: path.lstat() for path in self.folder.iterdir()}
        return {name: (s.st_ino, s.st_size, s.st_mtime_ns) for name, s in found.items()}

    def _job(self, graph, feeds, options):
        feeds = feeds or [self.draw.feed(graph) for _ in range(4)]
        return {"model": serialize(graph), "feeds": feeds, "options": self.options(**options)}

    def _spawn(self, job, under, environment):
        path = self.scratch / f"{uuid.uuid4()}.job"
        path.write_bytes(pickle.dumps(job))
        command = [*under, sys.executable, "-m", cached_start.__name__, path]
        return run_command(*command, **environment or {}), path.with_suffix(".result")

    def _checked(self, graph, job, start):
        reference = open_reference(graph)
        want = [run(reference, feed) for feed in job["feeds"]]
        quantized = [position for position, y in enumerate(graph.outputs) if y.quantization]
        assert_calls_agree(start.outputs, want, LIMITS[job["options"]["precision"]], quantized)
        assert start.report["ops_taken"] > 0
        return start


@pytest.fixture(name="cache")
def cache_fixture(gpus, draw, tmp_path):
    return Cache(quickest(gpus), draw, tmp_path)
