import json

import numpy as np
import pytest

from bench.accuracy import Reference
from bench.networks import NETWORKS, network_path
from modelkit import serialize
from tests.support.data import long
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


@pytest.mark.parametrize(
    "name", [name if name == "mobilenet_v2" else long(name) for name in NETWORKS]
)
def test_wrong_answers_for_a_generated_network_fail_the_check(name):
    reference = Reference(network_path(name, batch=1))
    limit = reference.limit("f16")
    stale = [reference.outputs[0]] * len(reference.outputs)
    not_numbers = [[np.full_like(y, np.nan) for y in call] for call in reference.outputs]
    assert reference.error(stale) > 5 * limit
    assert not reference.error(not_numbers) <= limit
