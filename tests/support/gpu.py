"""A back end under test, and the comparison of a graph on it with the stock CPU kernels."""

import functools
import math
from dataclasses import dataclass

import litejet

from modelkit import Graph, Kernels, open_model, run, serialize
from tests.support.compare import LIMITS, assert_calls_agree

NO_REFERENCE_KERNEL = {
    "CEIL",
    "ELU",
    "ROUND",
    "SEGMENT_SUM",
    "STABLEHLO_AND",
    "STABLEHLO_CASE",
    "STABLEHLO_SHIFT_LEFT",
}
FEWEST_VALUES_COMPARED = 32


@dataclass(frozen=True)
class Gpu:
    backend: str
    software: bool

    def options(self, **options):
        return {"backend": self.backend, "allow_software": 1, **options}

    def delegate(self, **options):
        return litejet.load_delegate(**self.options(**options))

    def open(self, model, kernels=Kernels.BUILTIN, **options):
        """An interpreter for a graph or a serialized model, and its delegate."""
        delegate = self.delegate(**options)
        content = model if isinstance(model, bytes) else serialize(model)
        return open_model(content, kernels, delegate), delegate


def has_sound_reference_kernel(node):
    if node.name == "LOCAL_RESPONSE_NORMALIZATION":  # its window ends one channel early
        return False
    if (
        node.name == "SUM" and node.inputs[0].quantization
    ):  # it returns values unrelated to the sums
        return False
    return node.name not in NO_REFERENCE_KERNEL


def open_reference(graph):
    """The reference kernels, or the ordinary built-in ones where those cannot serve."""
    sound = all(map(has_sound_reference_kernel, graph.nodes))
    return open_model(serialize(graph), Kernels.REFERENCE if sound else Kernels.BUILTIN)


def declined_ops(report):
    return {declined["op"] for declined in report["ops_declined"]}


def assert_whole(report, op_count):
    assert report["ops_declined"] == []
    assert report["ops_taken"] >= op_count


def assert_delegated(report, graph, on_cpu=()):
    """Every op but those named in `on_cpu` ran on the delegate; in one piece, if that is all."""
    assert declined_ops(report) == set(on_cpu), report["ops_declined"]
    taken = sum(node.name not in on_cpu for node in graph.nodes)
    if any(isinstance(value, Graph) for node in graph.nodes for value in node.options.values()):
        assert report["ops_taken"] >= taken
    else:
        assert report["ops_taken"] == taken
        assert on_cpu or report["partitions"] == 1


class Check:
    """Runs a graph on several inputs in a row, on the delegate and on the reference kernels."""

    def __init__(self, gpu, draw):
        self.gpu = gpu
        self.draw = draw

    def __call__(
        self, *outputs, limit=None, reference=None, feeds=None, on_cpu=(), effects=(), **options
    ):
        """Takes the graph's outputs; `options` go to `Gpu.open`.

        `reference` stands in for the CPU's run of the same graph: another graph on the same
        inputs, or a function from the list of inputs to the list of outputs.
        """
        graph = Graph(outputs, effects=effects)
        print(graph)
        if feeds is None:
            smallest = min(output.value.size for output in outputs)
            calls = max(2, math.ceil(FEWEST_VALUES_COMPARED / smallest))
            feeds = [self.draw.feed(graph) for _ in range(calls)]
        options = {"precision": self.draw.kind.precision, **options}
        limit = LIMITS[options["precision"]] if limit is None else limit
        self.judge(graph, feeds, reference or graph, limit, on_cpu, options)

    def judge(self, graph, feeds, reference, limit, on_cpu, options):
        if isinstance(reference, Graph):
            reference = functools.partial(run, open_reference(reference))
        want = [reference(feed) for feed in feeds]
        got = self.run_delegated(graph, feeds, on_cpu, options)
        quantized = [position for position, y in enumerate(graph.outputs) if y.quantization]
        assert_calls_agree(got, want, limit, quantized)

    def run_delegated(self, graph, feeds, on_cpu, options):
        interpreter, delegate = self.gpu.open(graph, **options)
        results = [run(interpreter, feed) for feed in feeds]
        report = delegate.report()
        assert report["backend"] == self.gpu.backend
        assert_delegated(report, graph, on_cpu)
        return results


class CompileCheck(Check):
    """Builds the graph, for a driver that runs nothing and leaves nonsense in every output."""

    def judge(self, graph, feeds, reference, limit, on_cpu, options):
        interpreter, delegate = self.gpu.open(graph, **options)
        # A plan whose shapes depend on data waits for a call, in which the CPU must have no part.
        if not (delegate.report()["plans_built"] or on_cpu):
            run(interpreter, feeds[0])
        assert delegate.report()["backend"] == self.gpu.backend
        assert delegate.report()["plans_built"] or on_cpu
        assert_delegated(delegate.report(), graph, on_cpu)
