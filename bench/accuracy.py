"""Checks outputs against the stock CPU kernels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.inputs import random_input
from modelkit import Array, open_model, run

CALLS = 4
# Relative L2 error over a whole model.
FLOAT_LIMITS = {"f32": 1e-4, "mixed": 2e-2, "f16": 2e-2}
QUANTIZED_LIMIT = 5e-2


class Reference:
    """A few inputs for a model, and the built-in kernels' outputs for them."""

    def __init__(self, model: Path) -> None:
        interpreter = open_model(model.read_bytes())
        inputs = interpreter.get_input_details()
        self.feeds = [
            [
                random_input(detail["shape"], np.dtype(detail["dtype"]), seed=call + CALLS * place)
                for place, detail in enumerate(inputs)
            ]
            for call in range(CALLS)
        ]
        self.outputs = [run(interpreter, feed) for feed in self.feeds]
        # A model with state can be checked only on its first calls.
        repeated = run(interpreter, self.feeds[0])
        self.is_stateful = not all(map(np.array_equal, repeated, self.outputs[0]))
        self._zero_points = [d["quantization"][1] for d in interpreter.get_output_details()]
        self._is_quantized = any(
            detail["quantization_parameters"]["scales"].size
            for detail in interpreter.get_tensor_details()
        )

    def limit(self, precision: str) -> float:
        return QUANTIZED_LIMIT if self._is_quantized else FLOAT_LIMITS[precision]

    def error(self, outputs: Sequence[Sequence[Array]]) -> float:
        """The worst output's relative L2 error, over one call for each feed. NaN stays NaN."""
        errors = []
        for place, zero_point in enumerate(self._zero_points):
            got, want = (
                np.array([call[place] for call in calls], np.float64) - zero_point
                for calls in (outputs, self.outputs)
            )
            errors.append(np.linalg.norm(got - want) / (np.linalg.norm(want) or 1.0))
        return float(np.max(errors))
