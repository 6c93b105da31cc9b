"""Litejet through CompiledModel, whose buffers stay on the device while nothing touches them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import litejet
import numpy as np

from modelkit import Array


class OnDevice:
    def __init__(self, options: Mapping[str, str], model: Path) -> None:
        self._model = litejet.compiled_model(model, **options)
        self._inputs = self._model.create_input_buffers(0)
        self._outputs = self._model.create_output_buffers(0)
        self._feed: Sequence[Array] = ()

    def write(self, inputs: Sequence[Array]) -> None:
        if inputs is not self._feed:
            for buffer, value in zip(self._inputs, inputs, strict=True):
                buffer.write(value)
        self._feed = inputs

    def invoke(self) -> None:
        self._model.run_by_index(0, self._inputs, self._outputs)

    def read(self) -> list[Array]:
        return list(map(contents_of, self._outputs))

    def report(self) -> dict[str, Any]:
        return dict(self._model.delegate.report())


def contents_of(buffer: Any) -> Array:
    detail = buffer.get_tensor_details()
    values: Array = buffer.read(math.prod(detail["shape"]), np.dtype(detail["dtype"]))
    return values.reshape(detail["shape"])
