"""Litejet inside LiteRT-LM. Each test has a process of its own, as the change is for good."""

import json
import re

import numpy as np
import pytest

from tests.support.compare import LIMITS, assert_agrees
from tests.support.data import ROOT, data_file
from tests.support.decoders import dequantized
from tests.support.litert_lm import HOST, needs_litert_lm, run_with
from tests.support.process import assert_succeeded

SCRIPT = ROOT / "tests" / "install" / "litert_lm_host.py"
PROMPT = list(range(7, 470, 23))
TOKENS = 8
ENABLE = "import litejet; litejet.use_in_litert_lm()"


@needs_litert_lm
@pytest.mark.long_on_pocl
@pytest.mark.parametrize(
    ("name", "bits"), [("decoder_llama_plain", 32), ("decoder_llama_composites", 16)]
)
def test_engine_agrees_with_its_cpu_path(gpu, tmp_path, name, bits):
    """With composites it binds caches only as outputs, and in 16 bits it takes logits as halves."""
    path, floats = data_file(f"cases/{name}.tflite"), tmp_path / "floats.tflite"
    floats.write_bytes(dequantized(path))

    def outcome(*arguments):
        child = run_with(HOST, SCRIPT, *arguments, TOKENS, *PROMPT, **gpu.options(log="info"))
        assert_succeeded(child)
        return json.loads(child.stdout), child.stderr

    want, _ = outcome(floats, tmp_path, "CPU", "FLOAT32")
    got, log = outcome(path, tmp_path, "GPU", f"FLOAT{bits}")
    assert re.search(f"running on .* through {gpu.backend} .* in f{bits}", log)
    assert log.count("built a plan") == 2
    assert got["tokens"] == want["tokens"]
    # A tiny model repeats one token, but its scores depend on all of the cache.
    assert len(got["scores"]) == len(got["tokens"]) == TOKENS
    assert_agrees(np.float32(got["scores"]), np.float32(want["scores"]), LIMITS[f"f{bits}"])


@needs_litert_lm
def test_bad_option_is_named_at_once():
    child = run_with(HOST, "-c", ENABLE, backend="metal")
    assert "ValueError: LITEJET_OPTIONS: backend is 'metal'" in child.stderr


@pytest.mark.parametrize("source", ["", "class _ffi: _get_lib = lambda: ctypes.CDLL(None)"])
def test_version_that_hides_its_accelerator_is_refused(tmp_path, source):
    (tmp_path / "litert_lm.py").write_text(f"import ctypes\n{source}\n")
    child = run_with(tmp_path, "-c", ENABLE)
    assert "RuntimeError: this LiteRT-LM lets no other GPU accelerator in" in child.stderr
