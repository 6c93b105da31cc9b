"""The generated GRU as cuDNN's own layer, which no translation of its loops would reach."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bench.networks.gru import FEATURES, UNITS, gru_weights
from modelkit import Array, open_model


class TorchGru:
    def __init__(self, model: bytes, device: str, dtype: Any) -> None:
        self._shape = open_model(model).get_input_details()[0]["shape"]
        *weights, self._classes = (
            torch.tensor(w, dtype=dtype, device=device) for w in gru_weights()
        )
        self._layers = torch.nn.GRU(FEATURES, UNITS, 2, bias=False, device=device, dtype=dtype)
        for parameter, value in zip(self._layers.parameters(), weights, strict=True):
            parameter.data.copy_(value)

    def blank_inputs(self) -> list[Array]:
        return [np.zeros(self._shape, np.float32)]

    def __call__(self, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        states, _ = self._layers(inputs[0].to(self._classes.dtype))
        return [(states[-1] @ self._classes.T).float().softmax(-1)]
