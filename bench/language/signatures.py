"""Times a decoder's two signatures, from writing the inputs to reading the logits."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import litejet
import numpy as np
from ai_edge_litert.compiled_model import CompiledModel, CpuOptions, HardwareAccelerator, Options

from bench.language.decoder import DECODE, Decoder
from bench.peers.litert_gpu import compile_for_gpu
from bench.table import Record
from bench.timing import time_calls
from modelkit import Array

TOKENS_TIMED = 16
TOKENS_CHECKED = 3
LEAST_VOCABULARY = 256


class _Call:
    """Writing and reading are inside the call that is timed."""

    def __init__(self, step: Callable[[Sequence[Array]], object]) -> None:
        self._step = step

    def write(self, inputs: Sequence[Array]) -> None:
        self._feed = inputs

    def invoke(self) -> None:
        self._step(self._feed)


def time_decoder(decoder: Any, seconds: float, start: float) -> Record:
    """A prompt fills the prefill signature, and the tokens follow it. Loading began at `start`."""
    length = decoder.prefill.length
    tokens = np.random.default_rng(0).integers(LEAST_VOCABULARY, size=length + TOKENS_TIMED)
    prompt = decoder.prefill.feed(tokens[:length], 0)
    steps = [decoder.decode.feed([tokens[at]], at) for at in range(length, len(tokens))]
    decoder.prefill(prompt)
    logits = [decoder.decode(steps[0])]
    startup = time.perf_counter() - start
    logits += map(decoder.decode, steps[1:TOKENS_CHECKED])
    return {
        "startup_ms": 1e3 * startup,
        "prompt_tokens": length,
        "prefill_us": time_calls(_Call(decoder.prefill), [prompt], seconds / 2).median_us,
        "decode_us": time_calls(_Call(decoder.decode), steps, seconds / 2).median_us,
        "logits": np.stack(logits, dtype=np.float32),
    }


def on_litejet(path: Path, seconds: float, options: dict[str, str], banks: int) -> Record:
    start = time.perf_counter()
    model = litejet.compiled_model(path, **options)
    return time_decoder(Decoder(model, banks), seconds, start) | {"report": model.delegate.report()}


def on_xnnpack(path: Path, seconds: float, threads: int) -> Record:
    start = time.perf_counter()
    options = Options(HardwareAccelerator.CPU, cpu_options=CpuOptions(num_threads=threads))
    model = CompiledModel.from_file(str(path), options=options)
    report = {"device": f"{threads} threads"}
    return time_decoder(Decoder(model, 2), seconds, start) | {"report": report}


def on_litert_gpu(path: Path, seconds: float) -> Record:
    start = time.perf_counter()
    model, notes = compile_for_gpu(path)
    # It updates the caches of an export with composites in place, and those of no other.
    banks = 1 if "param_tensor" in model.get_input_tensor_details(DECODE) else 2
    report = {"device": "WebGPU", "notes": notes}
    return time_decoder(Decoder(model, banks), seconds, start) | {"report": report}
