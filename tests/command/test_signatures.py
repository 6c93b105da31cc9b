"""`--signature`, on every verb that runs a model."""

import numpy as np
import pytest

from modelkit import Graph, op, open_model, placeholder, serialize
from tests.validation.support import FAULTY, convolutions

X = np.float32([[1, -2]])


def two_signatures():
    return serialize({"see": convolutions(3), "negate": Graph([op("NEG", placeholder(X))])})


def test_inspect_lists_them(litejet):
    first, second = litejet("inspect", two_signatures())["signatures"]
    assert (first["signature"], first["inputs"][0]["type"]) == ("see", "float32[1,8,8,3]")
    stock = open_model(two_signatures()).get_signature_list()["negate"]
    assert second == {
        "signature": "negate",
        "inputs": [{"name": stock["inputs"][0], "type": "float32[1,2]"}],
        "outputs": [{"name": stock["outputs"][0], "type": "float32[1,2]"}],
    }
    assert "signature  negate\n" in litejet.attempt("inspect", two_signatures()).stdout


def test_run(litejet):
    (got,) = litejet.outputs(two_signatures(), X, "--signature", "negate")
    np.testing.assert_array_equal(got, -X)


@pytest.mark.parametrize("verb", ["inspect", "bench", "validate"])
@pytest.mark.parametrize(("key", "ops"), [("see", 3), ("negate", 1)])
def test_only_that_one_is_planned(litejet, verb, key, ops):
    brief = ["--seconds", 0] * (verb == "bench")
    assert litejet(verb, two_signatures(), "--signature", key, *brief)["ops_taken"] == ops


def test_choose_judges_only_that_one(litejet):
    words = ["choose", two_signatures(), "--delegate-path", FAULTY, "--no-cpu", "--precision=f32"]
    assert litejet(*words, "--signature", "negate", FAULT="corrupt 2")["ok"]
    assert not litejet(*words, "--signature", "see", FAULT="corrupt 2", status=1)["ok"]


def test_embed_writes_a_model_of_that_one(litejet):
    model = litejet.embedded(two_signatures(), X, "--signature", "negate")
    assert list(open_model(model).get_signature_list()) == ["negate"]
    answer = litejet("validate", model)
    assert (answer["ok"], answer["samples"]) == (True, 1)


def test_embedded_validation_stays_with_its_signature(litejet):
    model = litejet.embedded(two_signatures(), np.ones((1, 8, 8, 3), np.float32))
    assert litejet("validate", model, "--signature", "see")["samples"] == 1
    assert litejet("validate", model, "--signature", "negate")["samples"] == 3


def test_unknown_key_is_answered_with_those_there_are(litejet):
    words = ["run", two_signatures(), "--signature", "decode"]
    litejet.assert_refuses(words, "no signature 'decode'; it has see, negate", 5, 0)
