"""Well-known architectures with seeded weights, generated on first use."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from bench.converted.converter import converted
from bench.inputs import random_input
from bench.networks.bert import bert_base
from bench.networks.classifiers import mobilenet_v1, mobilenet_v2, resnet50
from bench.networks.detector import detector
from bench.networks.gru import gru
from bench.networks.large import convolutions, dense_layers, long_attention, vector_layers
from bench.networks.layers import Layers
from bench.networks.llama import Sizes, llama
from modelkit import Graph, Tensor, placeholder, serialize
from modelkit.int8 import to_int8
from modelkit.writer import save

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "build" / "bench"

Network = Callable[[int], Graph]


def _on_images(body: Callable[[Layers, Tensor], Tensor], size: int, batch: int) -> Graph:
    image = random_input((1, size, size, 3), np.dtype(np.float32), seed=0)
    return Graph([body(Layers(), placeholder(image.repeat(batch, axis=0)))])


CLASSIFIERS: dict[str, Network] = {
    body.__name__: partial(_on_images, body, 224) for body in (mobilenet_v1, mobilenet_v2, resnet50)
}
FLOAT_NETWORKS: dict[str, Network] = {
    **CLASSIFIERS,
    "bert_base": bert_base,
    "gru": gru,
    "detector": partial(_on_images, detector, 640),
}
NETWORKS: dict[str, Network] = {
    **FLOAT_NETWORKS,
    "detector_int8": lambda batch: to_int8(FLOAT_NETWORKS["detector"](batch)),
}
LARGE_NETWORKS: dict[str, Network] = {
    "dense_4096": dense_layers,
    "convolutions_256": convolutions,
    **{f"attention_{size}": partial(long_attention, size=size) for size in (1500, 4096)},
    **{f"vectors_int{bits}": partial(vector_layers, bits=bits) for bits in (8, 4)},
}
ENCODERS = ("whisper_small", "vit_b16")
GENERATED = (*NETWORKS, *LARGE_NETWORKS, *ENCODERS)

_LLAMAS = {
    "llama_tiny": Sizes(2, 128, 256, 4, 2, 32, vocabulary=512, cache=64, prompt=16),
    "llama_135m": Sizes(30, 576, 1536, 9, 3, 64, vocabulary=49152),  # SmolLM2's
    "llama_1b": Sizes(16, 2048, 8192, 32, 8, 64, vocabulary=128256),  # Llama 3.2's
}
DECODERS = {
    f"{name}_int{bits}": partial(llama, sizes, bits)
    for name, sizes in _LLAMAS.items()
    for bits in (8, 4)
}


def _generated(name: str, write: Callable[[Path], object]) -> Path:
    """Writes the model once for each version of the code that builds it."""
    sources = sorted([*ROOT.glob("bench/networks/*.py"), *ROOT.glob("modelkit/*.py")])
    version = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
    path = CACHE / f"{name}_{version}.tflite"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a model under the final name.
        unfinished = path.with_suffix(f".{os.getpid()}.part")
        write(unfinished)
        unfinished.replace(path)
    return path


def network_path(name: str, batch: int) -> Path:
    sized = f"{name}_batch{batch}"
    if name in ENCODERS:
        return converted(ROOT / "bench" / "converted" / "encoders.py", sized)
    network = (NETWORKS | LARGE_NETWORKS)[name]
    return _generated(sized, lambda path: path.write_bytes(serialize(network(batch))))


def decoder_path(name: str) -> Path:
    return _generated(name, lambda path: save(DECODERS[name](), path))
