"""Runs the command and the C++ consumer, and builds the models that they are given."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import ai_edge_litert
import litejet
import numpy as np

from modelkit import Graph, op, placeholder, serialize
from modelkit.layers import conv
from tests.support.commands import run_command
from tests.support.data import BUILD
from tests.support.gpu import Gpu
from tests.support.process import assert_succeeded

COMMAND = Path(litejet.library_path()).with_name("bin") / "litejet"
FAULTY = BUILD / "tests" / "validation" / "libfaulty_delegate.so"
LITERT = Path(ai_edge_litert.__file__).with_name("libLiteRt.so")
SUCCESS = 120
# The stock interpreter has no kernels for their custom ops.
NOT_STOCK = {"selfie_segmentation_f16", "hair_segmentation_f32", "face_landmark_attention_f16"}


def options_for(device, **options):
    return ";".join(f"{key}={value}" for key, value in device.options(**options).items())


@dataclass
class Program:
    device: Gpu
    folder: Path

    def file(self, content):
        """A new file for a graph, an array or bytes. Anything else is a word already."""
        path = self.folder / f"file{len(os.listdir(self.folder))}"
        if isinstance(content, np.ndarray):
            with path.open("wb") as stream:
                np.save(stream, content)
        elif isinstance(content, Graph | bytes):
            path.write_bytes(serialize(content) if isinstance(content, Graph) else content)
        else:
            return content
        return path


class Command(Program):
    def attempt(self, verb, *words, **environment):
        words = [verb, *map(self.file, words), "--backend", self.device.backend]
        defaults = {"XDG_CACHE_HOME": str(self.folder), "LITEJET_RUNTIME": str(LITERT)}
        return run_command(COMMAND, *words, **self.shader_cache() | defaults | environment)

    def __call__(self, verb, *words, status=0, **environment):
        child = self.attempt(verb, *words, "--json", **environment)
        assert child.returncode == status, child.stdout + child.stderr
        return json.loads(child.stdout)

    @staticmethod
    def shader_cache():
        """Mesa's cache stays where it was, though the store moves."""
        default = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        return {"MESA_SHADER_CACHE_DIR": os.environ.get("MESA_SHADER_CACHE_DIR", default)}

    def outputs(self, model, *words):
        """What `run` computes, all of it on the delegate."""
        answer = self("run", model, *words, "-o", self.folder / "outputs")
        assert (answer["ops_on_cpu"], answer["delegated_kernels"]) == (0, 1)
        return [np.load(self.folder / f"outputs/{i}.npy") for i in range(len(answer["outputs"]))]

    def embedded(self, model, *words):
        self("embed", model, *words, "-o", self.folder / "embedded.tflite")
        return (self.folder / "embedded.tflite").read_bytes()

    def assert_refuses(self, words, cause, exit_status=4, status=1015):
        child = self.attempt(*words, "--json")
        assert child.returncode == exit_status, child.stdout + child.stderr
        (line,) = child.stderr.splitlines()
        assert cause in line
        assert json.loads(child.stdout) == {"error": line[len("litejet: ") :], "status": status}


class Consumer(Program):
    def __init__(self, program, device, folder):
        super().__init__(device, folder)
        self.program = program

    def __call__(self, model, settings="gpu", *rest, loader="path", **environment):
        """The printed fields, with numbers and bytes parsed. The runtime is found with no help."""
        words = [loader, *map(self.file, (model, settings, *rest))]
        environment = {"LITEJET_OPTIONS": options_for(self.device)} | environment
        child = run_command(self.program, *words, **environment)
        assert_succeeded(child)
        fields = dict(line.split("\t") for line in child.stdout.splitlines())
        return {name: _parse(name, text) for name, text in fields.items()}


def _parse(name, text):
    if name.startswith(("golden/", "actual/")):
        return bytes.fromhex(text)
    if name.startswith("metric/") or name == "times":
        return [float(word) for word in text.split()]
    return text if name in ("cause", "keys") else int(text)


def convolutions(count=2):
    """Nodes 0 to count - 1 are CONV_2D, on a small picture."""
    rng = np.random.default_rng(0)
    x = placeholder(np.zeros((1, 8, 8, 3), np.float32))
    for _ in range(count):
        x = conv(x, *(rng.normal(0, 0.2, size).astype(np.float32) for size in ((3, 3, 3, 3), 3)))
    return Graph([x])


def dense(x, units, seed, scale=1.0, bias=0.0):
    weights = np.random.default_rng(seed).normal(0, scale, (units, x.shape[-1]))
    constants = np.float32(weights / np.sqrt(x.shape[-1])), np.full(units, bias, np.float32)
    return op("FULLY_CONNECTED", x, *constants, keep_num_dims=True)


def dense_layers(count=2):
    """Nodes 0 to count - 1 are FULLY_CONNECTED."""
    x = placeholder(np.zeros((1, 16), np.float32))
    for seed in range(count):
        x = dense(x, 16, seed)
    return Graph([x])


def copying(shape, dtype=np.float32, quantization=None):
    """Returns its input, flattened."""
    return Graph([op("RESHAPE", placeholder(np.zeros(shape, dtype), quantization), [1, -1])])
