"""Hugging Face's encoders, with seeded weights. As a script: NAME_batchN FILE converts one."""

import sys
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder


def _whisper_small() -> tuple[Any, tuple[int, ...]]:
    sizes = {"d_model": 768, "encoder_ffn_dim": 3072, "encoder_attention_heads": 12}
    return WhisperEncoder(transformers.WhisperConfig(encoder_layers=12, **sizes)), (80, 3000)


def _vit_b16() -> tuple[Any, tuple[int, ...]]:
    config = transformers.ViTConfig(num_labels=1000)
    return transformers.ViTForImageClassification(config), (3, 224, 224)


class Encoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        kind, batch = name.split("_batch")
        self.model, shape = {"whisper_small": _whisper_small, "vit_b16": _vit_b16}[kind]()
        self.input_shape = (int(batch), *shape)
        # PyTorch's own generator differs from version to version.
        rng = np.random.default_rng(0)
        for parameter in self.parameters():
            if parameter.ndim > 1:
                values = rng.standard_normal(parameter.shape, np.float32)
                parameter.data = torch.from_numpy(0.7 * values / values[0].size ** 0.5)
        self.eval()

    def forward(self, x: Any) -> Any:
        return self.model(x)[0]


if __name__ == "__main__":
    import litert_torch

    encoder = Encoder(sys.argv[1])
    litert_torch.convert(encoder, (torch.zeros(encoder.input_shape),)).export(sys.argv[2])
