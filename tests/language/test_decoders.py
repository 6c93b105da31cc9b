"""Language models, as litert-torch exports them and as the benchmark generates them."""

import litejet
import pytest

from bench.language.anatomy import Anatomy
from bench.language.decoder import Decoder
from bench.networks import decoder_path
from bench.networks.llama import Sizes, llama
from modelkit import open_model, run
from modelkit.writer import save
from tests.support.compare import assert_agrees, assert_calls_agree
from tests.support.data import data_file, model_feed
from tests.support.decoders import continuation, float_reference, ops_with_shapes

EXPORTS = ("decoder_llama_plain", "decoder_llama_composites")
EXPORTED_SIZES = Sizes(2, 128, 256, 4, 2, 32, vocabulary=512, cache=128, prompt=16)
PROMPT = list(range(7, 470, 23))  # one prefill, and part of another
LIMIT = 1e-4


def case_path(name):
    return data_file(f"cases/{name}.tflite")


def assert_one_piece_each(report, signatures):
    assert report["ops_declined"] == []
    assert (report["partitions"], report["plans_built"]) == (signatures, signatures)


@pytest.mark.long_on_pocl
@pytest.mark.parametrize("name", [*EXPORTS, "llama_tiny_int4"])
def test_decoder_runs_whole_and_like_the_cpu(gpu, name):
    path = case_path(name) if name in EXPORTS else decoder_path(name)
    want = continuation(float_reference(path), PROMPT, 4)
    model = litejet.compiled_model(path, **gpu.options())
    for bank_count in (1, 2):
        got = continuation(Decoder(model, bank_count), PROMPT, 4, forced=want.argmax(axis=1))
        assert_agrees(got, want, LIMIT)
    assert_one_piece_each(model.delegate.report(), signatures=2)
    assert model.is_fully_accelerated()  # LiteRT-LM asks for this


def test_softmax_composite_in_each_layer(gpu):
    content = case_path("softmax_composite_in_each_layer").read_bytes()
    (interpreter, delegate), reference = gpu.open(content), open_model(content)
    feeds = [model_feed(reference, number) for number in range(2)]
    assert_calls_agree(*([run(side, feed) for feed in feeds] for side in (interpreter, reference)))
    assert_one_piece_each(delegate.report(), signatures=1)


def test_generated_decoder_has_the_products_and_caches_of_an_export(tmp_path):
    exported, generated = case_path(EXPORTS[0]), tmp_path / "generated.tflite"
    save(llama(EXPORTED_SIZES, bits=8), generated)
    names = ("FULLY_CONNECTED", "BATCH_MATMUL", "SOFTMAX", "DYNAMIC_UPDATE_SLICE")
    got, want = (
        {op: count for op, count in ops_with_shapes(path).items() if op[0] in names}
        for path in (generated, exported)
    )
    assert got == want
    assert {op[0] for op in got} == set(names)
    assert Anatomy(generated).sizes() == Anatomy(exported).sizes() == EXPORTED_SIZES


@pytest.mark.parametrize(("bits", "bytes_for_each"), [(8, 1), (4, 1 / 2 + 2 / 32)])
def test_weights_read_for_a_token(bits, bytes_for_each):
    count = 2 * 128 * (128 + 64 + 64 + 128 + 3 * 256) + 512 * 128
    assert Anatomy(decoder_path(f"llama_tiny_int{bits}")).weight_bytes() == count * bytes_for_each
