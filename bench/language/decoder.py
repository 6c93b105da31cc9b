"""Drives an exported decoder through a CompiledModel, whose buffers hold the caches."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelkit import Array

DECODE = "decode"
HIDING = -0.7  # times the largest float: what LiteRT-LM puts in a mask


def prefill_signature(names: Sequence[str]) -> str:
    """That for the prompt nearest to 128 tokens."""
    lengths = {name: name.removeprefix("prefill_") for name in names}
    found = [name for name, length in lengths.items() if length.isdigit()]
    if not found:
        raise ValueError(f"none of the signatures is prefill_N: {', '.join(names)}")
    return min(found, key=lambda name: abs(int(lengths[name]) - 128))


def _input_value(name: str, detail: dict[str, Any], tokens: Array, positions: Array) -> Array:
    shape, dtype = detail["shape"], np.dtype(detail["dtype"])
    if name == "tokens":
        value = tokens
    elif name == "input_pos":
        value = positions
    elif "mask" in name:
        visible = np.arange(shape[-1]) <= positions[:, None]
        value = visible if dtype.kind == "b" else np.where(visible, 0, HIDING * np.finfo(dtype).max)
    elif name == "param_tensor":
        value = np.zeros(shape[-1])
        value[:3] = positions[0], positions[-1] + 1, positions[-1] + 1
    elif "embeddings" in name:  # these come from a second model
        value = np.random.default_rng(tokens).standard_normal(shape)
    else:
        raise ValueError(f"the decoder has an input that is not known: {name}")
    return np.broadcast_to(value, shape).astype(dtype)


class Step:
    """One signature. A tensor with the same name among its inputs and outputs is a cache."""

    def __init__(self, model: Any, key: str, banks: list[dict[str, Any]]) -> None:
        self._model, self._banks = model, banks
        self._index = model.get_signature_index(key)
        names = model.get_signature_by_index(self._index)
        details = model.get_input_tensor_details(key)
        self._details = {name: details[name] for name in names["inputs"] if name not in banks[0]}
        self.length: int = details["input_pos"]["shape"][0]
        inputs = {name: model.create_input_buffer_by_name(key, name) for name in self._details}
        outputs = {
            name: model.create_output_buffer_by_name(key, name)
            for name in names["outputs"]
            if name not in banks[0]
        }
        self._written = list(inputs.values())
        self._logits = outputs.get("logits")
        if self._logits:
            detail = self._logits.get_tensor_details()
            self._reading = math.prod(detail["shape"]), np.dtype(detail["dtype"])
        # The buffers of a call, by the bank that it reads.
        self._calls = {
            id(read): (
                [(inputs | read)[name] for name in names["inputs"]],
                [(outputs | written)[name] for name in names["outputs"]],
            )
            for read, written in zip(banks, banks[::-1], strict=True)
        }

    def feed(self, tokens: Sequence[int], start: int) -> list[Array]:
        """The inputs for tokens from position `start` on."""
        positions = start + np.arange(self.length)
        return [
            _input_value(name, detail, np.array(tokens), positions)
            for name, detail in self._details.items()
        ]

    def __call__(self, feed: Sequence[Array]) -> Array:
        """The logits, which are empty if the signature has none."""
        for buffer, value in zip(self._written, feed, strict=True):
            buffer.write(value)
        self._model.run_by_index(self._index, *self._calls[id(self._banks[0])])
        self._banks.reverse()
        if not self._logits:
            return np.empty(0, np.float32)
        logits: Array = self._logits.read(*self._reading)
        return logits


class Decoder:
    """With one bank, each cache's buffer is both an input and an output. Two take turns."""

    def __init__(self, model: Any, bank_count: int) -> None:
        signatures = model.get_signature_list()
        names = signatures[DECODE]
        caches = [name for name in names["inputs"] if name in names["outputs"]]
        banks = [
            {name: self._empty_cache(model, name) for name in caches} for _ in range(bank_count)
        ]
        self.prefill = Step(model, prefill_signature(list(signatures)), banks)
        self.decode = Step(model, DECODE, banks)

    @staticmethod
    def _empty_cache(model: Any, name: str) -> Any:
        buffer = model.create_output_buffer_by_name(DECODE, name)
        detail = buffer.get_tensor_details()
        buffer.write(np.zeros(detail["shape"], detail["dtype"]))
        return buffer

    def read_prompt(self, prompt: Sequence[int]) -> Array:
        """The logits that follow it. Padding is overwritten before any mask shows it."""
        *head, last = prompt
        length = self.prefill.length
        for start in range(0, len(head), length):
            self.prefill(self.prefill.feed([*head[start:], *[0] * length][:length], start))
        return self.read_token(last, len(head))

    def read_token(self, token: int, position: int) -> Array:
        return self.decode(self.decode.feed([token], position))
