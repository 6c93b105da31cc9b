"""Converts a public transformer with litert-torch. Runs in the converter's venv.

Beside OUTPUT.tflite it writes OUTPUT.npz: inputs for two calls, and PyTorch's answers to them.
"""

import argparse
from pathlib import Path

import litert_torch
import numpy as np
import torch
import transformers

SENTENCES = (
    "A delegate runs part of a model on another processor.",
    "The cat slept on the warm windowsill all afternoon, and nobody dared to move her.",
)


class HiddenStates(torch.nn.Module):
    def __init__(self, repository):
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(repository)

    def forward(self, *inputs):
        return self.model(*inputs).last_hidden_state


def sentences(repository):
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    for sentence in SENTENCES:
        tokens = tokenizer(sentence, padding="max_length", max_length=64, return_tensors="pt")
        yield tokens["input_ids"], tokens["attention_mask"]


def pictures(_repository):
    """Smooth random colour fields, nearer to a normalized photo than white noise is."""
    for seed in range(2):
        coarse = torch.randn(1, 3, 12, 12, generator=torch.Generator().manual_seed(seed))
        yield (torch.nn.functional.interpolate(coarse, size=224, mode="bicubic"),)


MODELS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", sentences),
    "dinov2": ("facebook/dinov2-small", pictures),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    repository, make_inputs = MODELS[arguments.model]
    module = HiddenStates(repository).eval()
    calls = list(make_inputs(repository))
    with torch.no_grad():
        answers = np.stack([module(*inputs).numpy() for inputs in calls])
    inputs = [
        np.stack([tensor.numpy() for tensor in column]) for column in zip(*calls, strict=True)
    ]
    np.savez(arguments.output.with_suffix(".npz"), *inputs, answers=answers)
    litert_torch.convert(module, calls[0]).export(str(arguments.output))


if __name__ == "__main__":
    main()
