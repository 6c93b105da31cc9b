"""The least time that a model could take: the largest of its launch, copy and arithmetic times.

Each is measured through Litejet on the same device, so it bounds what better fusion and schedules
could gain, and is not the hardware's peak. Quantized models are held to the float rate.
"""

import math
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.accuracy import Reference
from bench.peers import Peer
from bench.timing import time_calls
from modelkit import Graph, Tensor, declare, op, placeholder, serialize
from modelkit.cutting import Layer, layers_of

PROBE_SECONDS = 0.06
SMALL_MATRIX, LARGE_MATRIX = 256, 4096
# A device that needs longer than this for the small product would need minutes for the large one.
SLOW_PRODUCT_US = 2000


@dataclass(frozen=True)
class Workload:
    input_bytes: int
    output_bytes: int
    multiply_adds: int


def _multiply_adds(layer: Layer) -> int:
    def size(tensor: int) -> int:
        return math.prod(layer.shape(tensor))

    match layer.name:
        case "CONV_2D" | "FULLY_CONNECTED":
            return size(layer.outputs[0]) * math.prod(layer.shape(layer.operands[1])[1:])
        case "DEPTHWISE_CONV_2D":
            return size(layer.outputs[0]) * math.prod(layer.shape(layer.operands[1])[1:3])
        case "TRANSPOSE_CONV":
            return size(layer.operands[2]) * math.prod(layer.shape(layer.operands[1])[:3])
        case "BATCH_MATMUL":
            depth_axis = -2 if layer.options and layer.options.adjX else -1
            return size(layer.outputs[0]) * layer.shape(layer.operands[0])[depth_axis]
    return 0


def workload_of(model: Path, reference: Reference) -> Workload:
    return Workload(
        input_bytes=sum(value.nbytes for value in reference.feeds[0]),
        output_bytes=sum(value.nbytes for value in reference.outputs[0]),
        multiply_adds=sum(map(_multiply_adds, layers_of(model.read_bytes()))),
    )


def _moving(input_bytes: int, output_bytes: int) -> Tensor:
    taken, given = (math.ceil(size / 4) for size in (input_bytes, output_bytes))
    x = placeholder(np.ones(taken, np.float32))
    if given == taken:
        return op("NEG", x)
    return op("SLICE", x, [0], [given]) if given < taken else op("PAD", x, [[0, given - taken]])


def _through_a_matrix(size: int, multiplied: bool) -> Tensor:
    """Spreads a vector to a matrix and reduces it again, so that next to nothing is copied."""
    rng = np.random.default_rng(0)
    row = placeholder(rng.standard_normal((1, size), np.float32))
    x = op("MUL", row, rng.standard_normal((size, 1), np.float32))
    if multiplied:
        weights = rng.standard_normal((size, size), np.float32) / size
        # Only declared, which spares the CPU the product.
        x = declare("FULLY_CONNECTED", x, weights, None, results=[x.value]).outputs[0]
    return op("REDUCE_MAX", x, [1])


class Floor:
    """For one back end and precision."""

    def __init__(self, litejet: Peer) -> None:
        self._litejet = litejet
        self._moving_us: dict[tuple[int, int], float] = {}

    def parts_us(self, workload: Workload) -> dict[str, float]:
        return {
            "launch": self._time_to_move(4, 4),
            "copy": self._time_to_move(workload.input_bytes, workload.output_bytes),
            "arithmetic": workload.multiply_adds / self._multiply_adds_per_us,
        }

    def _time_to_move(self, input_bytes: int, output_bytes: int) -> float:
        key = (input_bytes, output_bytes)
        if key not in self._moving_us:
            self._moving_us[key] = self._median_us(_moving(*key))
        return self._moving_us[key]

    @cached_property
    def _multiply_adds_per_us(self) -> float:
        for size in (SMALL_MATRIX, LARGE_MATRIX):
            with_product = self._median_us(_through_a_matrix(size, multiplied=True))
            if with_product > SLOW_PRODUCT_US:
                break
        without = self._median_us(_through_a_matrix(size, multiplied=False))
        if with_product <= without:
            raise RuntimeError("the time of a matrix product is lost in the noise")
        return size**3 / (with_product - without)

    def _median_us(self, output: Tensor) -> float:
        graph = Graph([output])
        with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
            Path(file.name).write_bytes(serialize(graph))
            runner = self._litejet(Path(file.name))
        if declined := runner.report()["ops_declined"]:
            raise RuntimeError(f"part of a probe stays on the CPU: {declined}")
        feed = [tensor.value for tensor in graph.inputs]
        return time_calls(runner, [feed], PROBE_SECONDS).median_us
