"""The ways of running a model that are timed against each other."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import litejet

from modelkit import Array, Kernels, open_model


class Runner(Protocol):
    """A loaded model. Only `invoke` is timed; it returns once the outputs are in host memory."""

    def write(self, inputs: Sequence[Array]) -> None: ...
    def invoke(self) -> None: ...
    def read(self) -> list[Array]: ...
    def report(self) -> dict[str, Any]: ...


class StockInterpreter:
    def __init__(self, model: Path, kernels: Kernels, delegate: Any = None) -> None:
        self._delegate = delegate
        self._threads = len(os.sched_getaffinity(0))
        content = model.read_bytes()
        self._interpreter = open_model(content, kernels, delegate, num_threads=self._threads)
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
        return {"device": f"CPU, {self._threads} threads", "precision": "f32"}


Peer = Callable[[Path], Runner]


def xnnpack(model: Path) -> Runner:
    return StockInterpreter(model, Kernels.XNNPACK)


def litejet_with(options: Mapping[str, str]) -> Peer:
    """As in a user's program, XNNPACK takes whatever the delegate leaves."""
    return lambda model: StockInterpreter(model, Kernels.XNNPACK, litejet.load_delegate(**options))


PEERS: dict[str, Peer] = {"xnnpack": xnnpack}
