"""Runs each fuzz target for ten minutes, from valid inputs. `scripts/sanitize` builds them."""

import re

import pytest
from PIL import Image

from modelkit import Graph, op, serialize
from tests.support.cache import HEADER_BYTES, quickest, tiny_graph
from tests.support.caching_model import caching_graph
from tests.support.commands import output_of, run_command
from tests.support.data import ROOT
from tests.support.graphs import convolved
from tests.validation.support import COMMAND

SECONDS = 600


def options(_gpu, _draw, _folder):
    yield b"backend=opencl;device=0;precision=mixed;allow_software=1;dynamic=0;wait=block;log=debug"
    yield b"inference_priority1=2;inference_priority2=3;inference_priority3=1;experimental_flags=11"
    yield b"serialization_dir=a;model_token=b;max_delegated_partitions=4;inference_preference=2"
    yield b"is_precision_loss_allowed=True"


def cache_entry(gpu, draw, folder):
    for graph in (tiny_graph(draw), caching_graph()):
        gpu.open(graph, serialization_dir=folder, model_token="seed")
    return [entry.read_bytes()[HEADER_BYTES:] for entry in folder.glob("*.litejet")]


def result_store(gpu, draw, folder):
    model, store = folder / "model.tflite", folder / "store"
    model.write_bytes(serialize(tiny_graph(draw)))
    output_of(COMMAND, "choose", model, "--backend", gpu.backend, "--store", store)
    yield store.read_bytes()


def compatibility_rules(_gpu, _draw, _folder):
    page = (ROOT / "docs/compatibility.md").read_bytes()
    yield from re.findall(rb"```json\n(.*?)```", page, re.DOTALL)
    rule = (
        b'{"when": {"sdk": {"at_least": "9.1"}, "model": "P*"}, "recommended": true, "reason": "a"}'
    )
    yield b'{"version": 1, "rules": [%b]}' % rule


def embedded_validation(_gpu, draw, folder):
    model, photo, embedded = (folder / name for name in ("model.tflite", "a.jpg", "out.tflite"))
    y = op("MEAN", convolved(draw, draw.input([1, 8, 8, 3]), 2, size=1), [1, 2])
    model.write_bytes(serialize(Graph([y])))
    Image.radial_gradient("L").resize((8, 8)).convert("RGB").save(photo)
    for inputs in ([photo, photo], []):
        output_of(COMMAND, "embed", model, *inputs, "-o", embedded)
        yield embedded.read_bytes()
        embedded.unlink()


def sparse_weights(_gpu, _draw, _folder):
    """A 2 by 4 matrix in compressed rows, and then in blocks of 1 by 2."""
    dense, values = [0, 2, 0, 0], list(range(32))
    yield bytes([0, 2, 2, 4, 2, 0, 1, 0, 2, *dense, 1, 0, 3, 0, 1, 3, 3, 0, 1, 3, *values])
    rows = [1, 0, 3, 0, 1, 2, 2, 0, 1]
    yield bytes([1, 2, 2, 4, 3, 0, 1, 2, 1, 1, 3, *dense, *rows, *dense, *values])


TARGETS = [
    options,
    cache_entry,
    result_store,
    compatibility_rules,
    embedded_validation,
    sparse_weights,
]


@pytest.mark.long
@pytest.mark.parametrize("seeds", TARGETS)
def test_fuzzing_finds_nothing(seeds, gpus, draw, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds(quickest(gpus), draw, tmp_path)):
        (corpus / str(number)).write_bytes(seed)
    assert any(corpus.iterdir())
    limits = [f"-max_total_time={SECONDS}", "-timeout=20", f"-artifact_prefix={tmp_path}/"]
    fuzzer = ROOT / f"build/address/tests/fuzz/fuzz_{seeds.__name__}"
    child = run_command(fuzzer, corpus, *limits)
    assert child.returncode == 0, child.stderr[-6000:]
    print(*re.findall(r"#\d+\sDONE.*|Done .*", child.stderr), sep="\n")
