"""A converted encoder as the PyTorch module that it came from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bench.converted.encoders import Encoder
from modelkit import Array


class TorchEncoder:
    def __init__(self, name: str, device: str, dtype: Any) -> None:
        self._encoder, self._dtype = Encoder(name).to(device, dtype), dtype

    def blank_inputs(self) -> list[Array]:
        return [np.zeros(self._encoder.input_shape, np.float32)]

    def __call__(self, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return [self._encoder(inputs[0].to(self._dtype)).float()]
