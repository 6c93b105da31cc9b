"""Litejet inside LiteRT-LM. Each test has a process of its own, as the change is for good."""

import json
import re

import pytest

from bench.networks import decoder_path
from tests.support.data import ROOT
from tests.support.decoders import continuation, float_reference
from tests.support.litert_lm import HOST, needs_litert_lm, run_with
from tests.support.process import assert_succeeded

PROMPT = list(range(7, 470, 23))
TOKENS = 8
ENABLE = "import litejet; litejet.use_in_litert_lm()"


@needs_litert_lm
@pytest.mark.long_on_pocl
def test_engine_gives_the_tokens_of_the_float_reference(gpu, tmp_path):
    path = decoder_path("llama_tiny_int4")
    want = continuation(float_reference(path), PROMPT, TOKENS).argmax(axis=1).tolist()
    assert len(set(want)) > 1
    script = ROOT / "tests" / "install" / "litert_lm_host.py"
    child = run_with(HOST, script, path, tmp_path, TOKENS, *PROMPT, **gpu.options(log="info"))
    assert_succeeded(child)
    assert json.loads(child.stdout) == want
    assert re.search(f"running on .* through {gpu.backend} .* in f32", child.stderr)
    assert child.stderr.count("built a plan") == 2


@needs_litert_lm
def test_bad_option_is_named_at_once():
    child = run_with(HOST, "-c", ENABLE, backend="metal")
    assert "ValueError: LITEJET_OPTIONS: backend is 'metal'" in child.stderr


@pytest.mark.parametrize("source", ["", "class _ffi: _get_lib = lambda: ctypes.CDLL(None)"])
def test_version_that_hides_its_accelerator_is_refused(tmp_path, source):
    (tmp_path / "litert_lm.py").write_text(f"import ctypes\n{source}\n")
    child = run_with(tmp_path, "-c", ENABLE)
    assert "RuntimeError: this LiteRT-LM lets no other GPU accelerator in" in child.stderr
