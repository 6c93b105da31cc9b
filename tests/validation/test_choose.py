"""`litejet choose`, its children and its store."""

import json
import os
import re
import signal
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import litejet as package
import numpy as np
import pytest

from modelkit import Graph, op, placeholder
from tests.support.commands import output_of
from tests.support.data import model_path
from tests.validation.support import (
    COMMAND,
    FAULTY,
    LITERT,
    convolutions,
    dense,
    dense_layers,
    options_for,
)


def outcomes(answer):
    on_gpu = (row for row in answer["candidates"] if row["backend"] != "cpu")
    return {row["precision"]: row["outcome"] for row in on_gpu}


def remembered(answer):
    return [row["remembered"] for row in answer["candidates"]]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "litejet" / "choices.jsonl"


@pytest.fixture
def choose(litejet):
    """On the first device, and the same small model each time."""
    model = litejet.file(convolutions())
    return lambda *words, **more: litejet("choose", model, "--device", "0", *words, **more)


def test_wrong_results_are_recorded_and_f32_is_chosen(litejet, device, store):
    words = ["choose", dense_layers(), "--no-cpu", "--delegate-path", FAULTY]
    answer = litejet(*words, FAULT="poison 1 in mixed f16")
    assert outcomes(answer) == {"f32": "correct", "mixed": "incorrect", "f16": "incorrect"}
    assert (answer["choice"]["backend"], answer["choice"]["precision"]) == (device.backend, "f32")
    ends = [record for record in map(json.loads, store.open()) if record.get("event") == "end"]
    assert {end["outcome"] for end in ends if " f16 " in end["label"]} == {"incorrect"}
    assert stat.S_IMODE(store.stat().st_mode) == 0o600

    keys = dict(pair.split("=") for pair in answer["choice"]["keys"].split(";"))
    assert package.load_delegate(**keys).report()["device"] == answer["choice"]["device"]
    assert not litejet(*words, "--precision", "f16", status=1)["ok"]


def test_crash_and_hang_cost_one_candidate_each(choose, tmp_path):
    log = tmp_path / "applications"
    fault = {"FAULT": "crash mixed, hang f16", "FAULT_LOG": str(log)}
    # A limit that suits the hang may not suit a cold compiler, so the sound candidates go first.
    for precision in ("f32", "mixed"):
        choose("--delegate-path", FAULTY, "--precision", precision, **fault)
    first = choose("--delegate-path", FAULTY, "--no-cpu", "--time-limit", "2", **fault)
    assert outcomes(first) == {"f32": "correct", "mixed": "crashed", "f16": "timed out"}
    assert "Aborted" in first["candidates"][1]["detail"]
    assert first["choice"]["precision"] == "f32"
    applications = log.read_text()
    assert applications.split()[:3] == ["f32", "mixed", "mixed"]

    second = choose("--delegate-path", FAULTY, "--no-cpu", "--time-limit", "2", **fault)
    assert (outcomes(second), second["choice"]) == (outcomes(first), first["choice"])
    assert log.read_text() == applications

    with_more_time = choose("--delegate-path", FAULTY, "--no-cpu")
    assert outcomes(with_more_time) == {"f32": "correct", "mixed": "crashed", "f16": "correct"}
    assert set(outcomes(choose("--delegate-path", FAULTY, "--again")).values()) == {"correct"}


def test_long_number_is_part_of_a_name_as_it_is_for_the_delegate(litejet, device):
    name = package.load_delegate(**device.options()).report()["device"]
    if not (number := re.search(r"\d{3}", name)):
        pytest.skip(f"{name} has no such number")
    answer = litejet("choose", convolutions(), "--no-cpu", "--precision=f32", "--device", number[0])
    assert answer["choice"]["device"] == name


def test_driver_that_crashes_on_loading_costs_only_its_own(litejet, device, tmp_path):
    if device.backend == "cuda":
        pytest.skip("it is CUDA's driver that is replaced")
    source = litejet.file(b"__attribute__((constructor)) void f(void) { __builtin_trap(); }")
    output_of("cc", "-shared", "-xc", source, "-o", tmp_path / "libcuda.so.1")
    words = ["choose", litejet.file(convolutions()), "--precision", "f32", "--json"]
    words += ["--store", tmp_path / "store"]
    answer = json.loads(output_of(COMMAND, *words, LD_LIBRARY_PATH=str(tmp_path)))
    found = {row["backend"]: row["outcome"] for row in answer["candidates"]}
    assert (found["cuda"], found[device.backend], found["cpu"]) == ("crashed", "correct", "correct")


def test_second_choice_comes_from_the_store(choose, litejet, store):
    first = choose("--precision", "f32")
    records = store.read_bytes()
    second = choose("--precision", "f32")
    assert (remembered(first), remembered(second)) == ([False, False], [True, True])
    assert [row | {"remembered": True} for row in first["candidates"]] == second["candidates"]
    assert store.read_bytes() == records
    fastest = min(first["candidates"], key=lambda row: row["latency_us"])
    assert first["choice"]["backend"] == fastest["backend"]

    other_model = litejet("choose", convolutions(1), "--precision", "f32")
    assert not any(remembered(other_model))


@pytest.mark.parametrize(
    ("lines", "extra", "kept"),
    [(0, 9, [False, False]), (3, 20, [True, False]), (4, 30, [True, False]), (5, -1, [True, True])],
    ids=["in the header", "in a start", "in an end", "before the last newline"],
)
def test_store_cut_off_in_mid_write(choose, store, lines, extra, kept):
    choose("--precision", "f32")
    whole = store.read_bytes()
    torn = whole[: sum(map(len, whole.splitlines(keepends=True)[:lines])) + extra]
    store.write_bytes(torn)
    assert remembered(choose("--precision", "f32")) == kept
    assert store.read_bytes().startswith(torn)
    assert remembered(choose("--precision", "f32")) == [True, True]


def test_two_tries_that_took_the_parent_down_are_the_last(choose, store):
    choose("--precision", "f32")
    *earlier, start, _ = store.read_text().splitlines(keepends=True)
    store.write_text("".join([*earlier, start, start]))
    answer = choose("--precision", "f32")
    assert (outcomes(answer), remembered(answer)) == ({"f32": "crashed"}, [True, True])


@pytest.mark.parametrize(
    ("stop", "is_for_the_child"),
    [(signal.SIGTERM, False), (signal.SIGHUP, False), (signal.SIGTERM, True)],
    ids=["SIGTERM", "SIGHUP", "SIGTERM for the child"],
)
def test_being_stopped_is_no_crash(litejet, device, store, stop, is_for_the_child):
    log = litejet.folder / "applications"
    words = [litejet.file(dense_layers()), "--no-cpu", "--precision=f32", "--delegate-path", FAULTY]
    words += ["--store", store]
    hanging = {"FAULT": "hang f32", "FAULT_LOG": str(log), "LITEJET_RUNTIME": str(LITERT)}
    for _ in range(2):
        log.write_text("")
        command = [COMMAND, "choose", *words, "--backend", device.backend]
        with subprocess.Popen(command, env=os.environ | hanging) as parent:
            while not log.read_text():
                assert parent.poll() is None
                time.sleep(0.01)
            child = int(Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text())
            os.kill(child if is_for_the_child else parent.pid, stop)
        assert parent.returncode == (5 if is_for_the_child else -stop)
    answer = litejet("choose", *words)
    assert (outcomes(answer), remembered(answer)) == ({"f32": "correct"}, [False])


def test_program_keeps_its_own_handler(consumers, litejet, device, store):
    command = [consumers / "validate", "path", litejet.file(dense_layers()), "choose", store]
    options = {"LITEJET_OPTIONS": options_for(device, precision="f32")}
    with subprocess.Popen(command, env=os.environ | options, stdout=subprocess.PIPE) as program:
        while not (store.exists() and '"start"' in store.read_text()):
            assert program.poll() is None
            time.sleep(0.001)
        program.terminate()
        printed = program.stdout.read()
    assert b"stops\t2\n" in printed  # it raises the second itself, afterwards
    assert b"precision=f32" in printed


def test_store_of_the_first_release_is_kept_whole(choose, store):
    ended = '"outcome":"correct","detail":"","startup_us":9.0,"latency_us":1.0,"time_limit_s":60.0'
    choose("--precision", "f32")
    cpu = json.loads(store.read_text().splitlines()[1])["id"]
    released = '{"litejet_choices":1}\n'
    for key in (cpu, "5c0f"):
        released += f'{{"id":"{key}","event":"start","label":""}}\n'
        released += f'{{"id":"{key}","event":"end","label":"",{ended}}}\n'
    store.write_text(released)
    answer = choose("--precision", "f32")
    assert (remembered(answer), answer["candidates"][0]["latency_us"]) == ([True, False], 1)
    assert store.read_text().startswith(released)


def test_concurrent_choices_try_each_candidate_once(choose):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: choose("--precision", "f32"), range(2)))
    assert sorted(map(remembered, answers)) == [[False, False], [True, True]]


@pytest.mark.parametrize("content", [b'{"litejet_choices":2}\n', b"my notes"])
def test_another_file_is_not_used_as_a_store(litejet, content):
    path = litejet.file(content)
    litejet.assert_refuses(["choose", convolutions(), "--store", path], "another kind", 5, 21)
    assert path.read_bytes() == content


def test_given_inputs_decide(litejet):
    graph = Graph([op("SQRT", dense(placeholder(np.zeros((1, 1), np.float32)), 4, seed=0, bias=9))])
    words = ["--no-cpu", "--precision", "f32"]
    assert outcomes(litejet("choose", graph, *words)) == {"f32": "correct"}
    answer = litejet("choose", graph, np.float32([[1e3]]), *words, status=1)
    assert outcomes(answer) == {"f32": "not checked"}


def test_cpu_wins_over_a_software_device(litejet, device):
    if not device.software:
        pytest.skip("there is a GPU")
    answer = litejet("choose", model_path("resnet8_cifar10_int8"))
    assert outcomes(answer) == {"f32": "correct"}
    assert (answer["choice"]["backend"], answer["choice"]["keys"]) == ("cpu", None)


def test_cuda_wins_for_mobilenet_on_hopper(store):
    if not any("H100" in d["name"] or "H200" in d["name"] for d in package.devices()):
        pytest.skip("there is no H100 or H200")
    model = model_path("mobilenet_v2_1_0_224_uint8")
    answer = json.loads(output_of(COMMAND, "choose", model, "--store", store, "--json"))
    print(answer)
    assert {row["outcome"] for row in answer["candidates"]} == {"correct"}
    assert answer["choice"]["backend"] == "cuda"
