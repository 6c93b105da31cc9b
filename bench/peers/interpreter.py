"""The stock interpreter, with XNNPACK or with Litejet."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import litejet

from bench.accuracy import CORES
from bench.peers import Peer, Runner
from modelkit import Array, Kernels, open_model


class StockInterpreter:
    def __init__(self, model: Path, kernels: Kernels, delegate: Any = None) -> None:
        self._delegate = delegate
        content = model.read_bytes()
        self._interpreter = open_model(content, kernels, delegate, num_threads=CORES)
        self._inputs = [detail["index"] for detail in self._interpreter.get_input_details()]
        self._outputs = [detail["index"] for detail in self._interpreter.get_output_details()]

    def write(self, inputs: Sequence[Array]) -> None:
        for index, value in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, value)

    def invoke(self) -> None:
        self._interpreter.invoke()

    def read(self) -> list[Array]:
        return [self._interpreter.get_tensor(index) for index in self._outputs]

    def report(self) -> dict[str, Any]:
        if self._delegate:
            return dict(self._delegate.report())
        return {"device": f"CPU, {CORES} threads", "precision": "f32"}


def xnnpack(model: Path) -> Runner:
    return StockInterpreter(model, Kernels.XNNPACK)


def litejet_with(options: Mapping[str, str]) -> Peer:
    """As in a user's program, XNNPACK takes whatever the delegate leaves."""
    return lambda model: StockInterpreter(model, Kernels.XNNPACK, litejet.load_delegate(**options))
