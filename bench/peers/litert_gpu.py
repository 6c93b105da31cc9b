"""LiteRT's own GPU accelerator, which on Linux is WebGPU on Vulkan."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ai_edge_litert.compiled_model import CompiledModel, HardwareAccelerator

from bench.peers.on_device import contents_of
from modelkit import Array


def compile_for_gpu(model: Path) -> tuple[Any, list[str]]:
    """The compiled model, and a note if it needs the CPU too."""
    # Were the CPU allowed from the start, a missing GPU would go unnoticed.
    try:
        return CompiledModel.from_file(str(model), HardwareAccelerator.GPU), []
    except RuntimeError as error:
        if "Some ops are not accelerated" not in str(error):
            raise
    both = HardwareAccelerator.GPU | HardwareAccelerator.CPU
    return CompiledModel.from_file(str(model), both), ["some or all ops on the CPU"]


class LitertGpu:
    def __init__(self, model: Path) -> None:
        self._model, self._notes = compile_for_gpu(model)
        self._inputs = self._model.create_input_buffers(0)
        self._outputs = self._model.create_output_buffers(0)
        self._feed: list[Array] = []
        self._results: list[Array] = []

    def write(self, inputs: Sequence[Array]) -> None:
        self._feed = [value.copy() for value in inputs]

    def invoke(self) -> None:
        """The buffers are on the device, so writing and reading them are part of the call."""
        for buffer, value in zip(self._inputs, self._feed, strict=True):
            buffer.write(value)
        self._model.run_by_index(0, self._inputs, self._outputs)
        self._results = list(map(contents_of, self._outputs))

    def read(self) -> list[Array]:
        return self._results

    def report(self) -> dict[str, Any]:
        return {"device": "WebGPU", "precision": "f16", "notes": self._notes}
