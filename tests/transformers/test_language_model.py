"""SmolLM2-135M-Instruct with its real weights, against a float reference of the same weights."""

import functools
import json
from pathlib import Path

import litejet
import numpy as np
import pytest

from bench.converted.converter import converted
from bench.language.decoder import Decoder
from bench.networks import decoder_path
from tests.support.decoders import continuation, float_reference, ops_with_shapes
from tests.support.litert_lm import HOST, needs_litert_lm, run_with
from tests.support.process import assert_succeeded

TOKENS = 32
MOST_DIVERGENCE = 0.01

pytestmark = pytest.mark.long
each_export = pytest.mark.parametrize("export", ["plain", "composites"])


def exported(export):
    return converted(Path(__file__).with_name("export_decoder.py"), f"smollm2_{export}")


@functools.cache
def references(export):
    """Each prompt, with the logits of its greedy continuation."""
    path = exported(export)
    reference, prompts = float_reference(path), json.loads(path.with_suffix(".json").read_text())
    assert len(prompts) == 3
    return [(prompt, continuation(reference, prompt, TOKENS)) for prompt in prompts]


def assert_ran_whole(model, precision):
    report = model.delegate.report()
    assert (report["ops_declined"], report["partitions"]) == ([], 2)
    assert report["precision"] == precision


def log_shares(logits):
    return logits - np.logaddexp.reduce(np.float64(logits), axis=1, keepdims=True)


@each_export
def test_f32_decodes_the_same_tokens(gpu, export):
    model = litejet.compiled_model(exported(export), **gpu.options(precision="f32"))
    for prompt, want in references(export):
        got = continuation(Decoder(model, bank_count=1), prompt, TOKENS)
        assert got.argmax(axis=1).tolist() == want.argmax(axis=1).tolist()
    assert_ran_whole(model, "f32")


@each_export
def test_f16_diverges_little_at_every_token(gpu, export):
    model = litejet.compiled_model(exported(export), **gpu.options(precision="f16"))
    for prompt, logits in references(export):
        forced = continuation(Decoder(model, bank_count=1), prompt, TOKENS, logits.argmax(axis=1))
        got, want = log_shares(forced), log_shares(logits)
        divergence = (np.exp(want) * (want - got)).sum(axis=1).max()
        print(f"the largest KL divergence is {divergence:.2g}")
        assert divergence < MOST_DIVERGENCE
    assert_ran_whole(model, "f16")


@each_export
@needs_litert_lm
def test_example_chats(gpu, export):
    arguments = ["examples/chat.py", exported(export).with_suffix(".litertlm"), "--tokens=12"]
    question = "What is the capital of France?\n"
    child = run_with(HOST, *arguments, typed=question, **gpu.options(log="info"))
    assert_succeeded(child)
    assert "Paris" in child.stdout
    assert child.stderr.count("built a plan") == 2


def test_generated_decoder_has_the_ops_of_the_export():
    assert ops_with_shapes(decoder_path("llama_135m_int8")) == ops_with_shapes(exported("plain"))
