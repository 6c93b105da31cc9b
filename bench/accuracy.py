"""Checks outputs against the stock CPU kernels."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench.inputs import random_input, typical_input
from modelkit import Array, Kernels, open_model, run

CALLS = 4
CORES = len(os.sched_getaffinity(0))
# Relative L2 error over a whole model.
FLOAT_LIMITS = {"f32": 1e-4, "mixed": 2e-2, "f16": 2e-2}
# A deep quantized network amplifies one rounding step, each by a factor of its own. So its limit
# is a multiple of the distance between the runtime's two sets of kernels on the same inputs.
SPREADS_ALLOWED = 3
LOWEST_QUANTIZED_LIMIT = 5e-2

Calls = Sequence[Sequence[Array]]


class Verdict(NamedTuple):
    error: float
    limit: float

    @property
    def agrees(self) -> bool:
        return self.error <= self.limit


class Reference:
    """A few inputs for a model, and their outputs on the built-in kernels or a delegate."""

    def __init__(
        self, model: Path, is_trained: bool = False, delegate: Any = None, calls: int = CALLS
    ) -> None:
        make_input = typical_input if is_trained else random_input
        content = model.read_bytes()
        interpreter = open_model(content, delegate=delegate, num_threads=CORES)
        inputs = interpreter.get_input_details()
        self.feeds = [
            [
                make_input(detail["shape"], np.dtype(detail["dtype"]), seed=call + CALLS * place)
                for place, detail in enumerate(inputs)
            ]
            for call in range(calls)
        ]
        self.outputs = [run(interpreter, feed) for feed in self.feeds]
        # A model with state can be checked only on its first calls.
        repeated = run(interpreter, self.feeds[0])
        self.is_stateful = not all(map(np.array_equal, repeated, self.outputs[0]))
        self._zero_points = [d["quantization"][1] for d in interpreter.get_output_details()]
        self._quantized_limits = None
        if any(
            detail["quantization_parameters"]["scales"].size
            for detail in interpreter.get_tensor_details()
        ):
            xnnpack = open_model(content, Kernels.XNNPACK, num_threads=CORES)
            spreads = self._errors([run(xnnpack, feed) for feed in self.feeds])
            self._quantized_limits = np.fmax(SPREADS_ALLOWED * spreads, LOWEST_QUANTIZED_LIMIT)

    def check(self, calls: Calls, precision: str) -> Verdict:
        """The output that fares worst against its limit, over one call for each feed."""
        errors = self._errors(calls)
        limits = self._quantized_limits
        if limits is None:
            limits = np.full_like(errors, FLOAT_LIMITS[precision])
        worst = np.argmax(errors / limits)  # NaN counts as the largest
        return Verdict(float(errors[worst]), float(limits[worst]))

    def _errors(self, calls: Calls) -> Array:
        errors = []
        for place, zero_point in enumerate(self._zero_points):
            got, want = (
                np.array([call[place] for call in side], np.float64) - zero_point
                for side in (calls, self.outputs)
            )
            errors.append(np.linalg.norm(got - want) / (np.linalg.norm(want) or 1.0))
        return np.array(errors)
