import json

import numpy as np
import pytest

from bench.accuracy import Reference
from bench.networks import NETWORKS, network_path
from modelkit import Kernels, open_model, run, serialize
from tests.support.data import long, model_path
from tests.support.graphs import small_network
from tests.support.process import assert_succeeded, run_python


def test_command_times_and_checks_a_model(gpu, draw, tmp_path):
    model, results = tmp_path / "small.tflite", tmp_path / "results.json"
    model.write_bytes(serialize(small_network(draw)))
    flags = ["--backend", gpu.backend, "-oallow_software=1", "--seconds=0.05", "--json", results]
    child = run_python("-m", "bench", model, *flags)
    assert_succeeded(child)
    cpu, delegated = json.loads(results.read_text())
    assert (cpu["runner"], delegated["runner"]) == ("xnnpack", f"{gpu.backend} f16")
    assert 0 < delegated["median_us"] <= delegated["p99_us"]
    assert 0 < delegated["error"] <= delegated["limit"]
    assert delegated["report"]["ops_taken"] == 2
    assert delegated["report"]["device"] in child.stdout


def assert_wrong_answers_fail(reference):
    stale = [reference.outputs[0]] * len(reference.outputs)
    not_numbers = [[np.full(y.shape, np.nan) for y in call] for call in reference.outputs]
    verdict = reference.check(stale, "f16")
    assert verdict.error > 2 * verdict.limit
    assert not reference.check(not_numbers, "f16").agrees


@pytest.mark.parametrize(
    "name", [name if name == "mobilenet_v2" else long(name) for name in NETWORKS]
)
def test_wrong_answers_for_a_generated_network_fail_the_check(name):
    assert_wrong_answers_fail(Reference(network_path(name, batch=1)))


def test_quantized_limit_admits_other_rounding_but_no_wrong_answer():
    model = model_path("mobilenet_v2_1_0_224_uint8")
    reference = Reference(model)
    # These kernels have no part in setting the limit.
    third = open_model(model.read_bytes(), Kernels.REFERENCE)
    assert reference.check([run(third, feed) for feed in reference.feeds], "f16").agrees
    assert_wrong_answers_fail(reference)
