"""A Llama of the same sizes in PyTorch, with float16, torch.compile and CUDA graphs."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from bench.language.anatomy import Anatomy
from bench.language.signatures import time_decoder
from bench.networks.llama import EPSILON, ROPE_BASE, Sizes
from bench.peers.pytorch import capture
from bench.table import Record
from modelkit import Array

COPIED_BYTES = 2**30
COPIES = 10


class Llama:
    """The queries, keys and values share a matrix, as do the two halves of the gate."""

    def __init__(self, sizes: Sizes, device: str) -> None:
        def matrix(rows: int, depth: int) -> torch.Tensor:
            return torch.randn(rows, depth, device=device, dtype=torch.float16) * depth**-0.5

        width, depth = sizes.width, sizes.depth
        self._sizes = sizes
        self._words = matrix(sizes.vocabulary, width)
        self._gain = self._words.new_ones(width)
        self._rates = ROPE_BASE ** -(torch.arange(0, depth, 2, device=device) / depth)
        self._places = torch.arange(sizes.cache, device=device)
        self.layers = [
            (
                matrix((sizes.heads + 2 * sizes.key_heads) * depth, width),
                matrix(width, sizes.heads * depth),
                matrix(2 * sizes.hidden, width),
                matrix(width, sizes.hidden),
                self._words.new_zeros(1, sizes.key_heads, sizes.cache, depth),
                self._words.new_zeros(1, sizes.key_heads, sizes.cache, depth),
            )
            for _ in range(sizes.layers)
        ]

    def _norm(self, x: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(x, x.shape[-1:], self._gain, EPSILON)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        """The last token's logits, from a row of tokens and a row of their positions."""
        tokens, positions = inputs[0], inputs[1]
        sizes, count = self._sizes, len(tokens)
        angles = (positions[:, None] * self._rates).repeat(1, 2)
        cosines, sines = angles.cos().half(), angles.sin().half()
        # The heads that share a key are further rows of one query, as in the export.
        visible = (self._places <= positions[:, None]).repeat(sizes.heads // sizes.key_heads, 1)

        def rotate(x: torch.Tensor) -> torch.Tensor:
            low, high = x.chunk(2, -1)
            return x * cosines + torch.cat([-high, low], -1) * sines

        x = self._words[tokens]
        for projection, out, gate, down, keys, values in self.layers:
            heads = functional.linear(self._norm(x), projection).view(1, count, -1, sizes.depth)
            query, key, value = heads.transpose(1, 2).split(
                [sizes.heads, sizes.key_heads, sizes.key_heads], 1
            )
            keys[:, :, positions] = rotate(key)
            values[:, :, positions] = value
            grouped = rotate(query).reshape(1, sizes.key_heads, -1, sizes.depth)
            mixed = functional.scaled_dot_product_attention(grouped, keys, values, visible)
            by_token = mixed.reshape(sizes.heads, count, -1).transpose(0, 1).reshape(count, -1)
            x = x + functional.linear(by_token, out)
            opening, passed = functional.linear(self._norm(x), gate).chunk(2, -1)
            x = x + functional.linear(functional.silu(opening) * passed, down)
        return functional.linear(self._norm(x[-1:]), self._words).float()


class _Step:
    def __init__(self, model: Llama, length: int) -> None:
        self.length = length
        self._inputs = torch.arange(length, device="cuda").repeat(2, 1)
        compiled = torch.compile(model.__call__, dynamic=False, fullgraph=True)
        self._graph, self._logits = capture(lambda: compiled(self._inputs))
        self._host_logits = torch.empty_like(self._logits, device="cpu")

    def feed(self, tokens: Sequence[int], start: int) -> list[Array]:
        return [np.stack([tokens, start + np.arange(self.length)])]

    def __call__(self, feed: Sequence[Array]) -> Array:
        self._inputs.copy_(torch.from_numpy(feed[0]), non_blocking=True)
        self._graph.replay()
        logits: Array = self._host_logits.copy_(self._logits).numpy()  # waits for the graph
        return logits


class _Decoder:
    def __init__(self, sizes: Sizes) -> None:
        # The graphs hold only the addresses of the weights, so the model has to outlive them.
        self._model = Llama(sizes, "cuda")
        self.prefill, self.decode = _Step(self._model, sizes.prompt), _Step(self._model, 1)


def on_pytorch(path: Path, seconds: float) -> Record:
    start = time.perf_counter()
    torch.set_grad_enabled(False)
    device = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    record = time_decoder(_Decoder(Anatomy(path).sizes()), seconds, start)
    del record["logits"]  # its weights are its own
    return record | {"report": {"device": device}}


def bandwidth() -> Record:
    """Of the fastest of a few large copies on the card, counting bytes read and bytes written."""
    source, target = torch.ones(2, COPIED_BYTES // 4, device="cuda")
    times = []
    for _ in range(COPIES):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        target.copy_(source)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    report = {"device": torch.cuda.get_device_name()}
    return {"bandwidth": 2 * COPIED_BYTES / min(times), "report": report}
