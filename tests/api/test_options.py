"""Each option's effect, and the errors for bad ones."""

import litejet
import pytest
from ai_edge_litert import interpreter as stock

from modelkit import Graph, op, open_model, run, serialize
from tests.support.compare import LIMITS, relative_error
from tests.support.gpu import assert_delegated, declined_ops, open_reference
from tests.support.graphs import assert_runs_like_the_cpu, convolved, small_network
from tests.support.kinds import cases

AUTO, PRECISION, LATENCY, MEMORY = range(4)
ENABLE_QUANT, CL_ONLY, GL_ONLY = 1, 2, 4


def priorities(*order):
    return {f"inference_priority{place}": value for place, value in enumerate(order, start=1)}


def describe(value):
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else None


@pytest.fixture(params=["litejet", "stock"])
def load(request):
    """Either way of loading the delegate, as a function of the options."""
    if request.param == "litejet":
        return litejet.load_delegate
    return lambda **options: stock.load_delegate(litejet.library_path(), options)


@pytest.mark.parametrize(
    ("options", "precision"),
    [
        ({}, "f32"),
        (priorities(PRECISION, AUTO, AUTO), "f32"),
        (priorities(PRECISION, MEMORY, LATENCY), "f32"),
        (priorities(LATENCY, PRECISION, AUTO), "mixed"),
        (priorities(MEMORY, PRECISION, LATENCY), "mixed"),
        (priorities(MEMORY, AUTO, AUTO), "mixed"),
        (priorities(LATENCY, AUTO, AUTO), "f16"),
        (priorities(LATENCY, MEMORY, AUTO), "f16"),
        (priorities(MEMORY, LATENCY, PRECISION), "f16"),
        ({"is_precision_loss_allowed": 1}, "f16"),
        ({"is_precision_loss_allowed": True, **priorities(PRECISION)}, "f16"),
        ({"is_precision_loss_allowed": 0, **priorities(LATENCY)}, "f32"),
        ({"is_precision_loss_allowed": -1, **priorities(MEMORY)}, "mixed"),
        *(({"precision": name}, name) for name in LIMITS),
    ],
    ids=describe,
)
def test_priorities_choose_the_precision(gpu, draw, options, precision):
    graph = small_network(draw)
    feed = draw.feed(graph)
    interpreter, delegate = gpu.open(graph, **options)
    error = relative_error(run(interpreter, feed)[0], run(open_reference(graph), feed)[0])
    assert_delegated(delegate.report(), graph)
    assert delegate.report()["precision"] == precision
    assert error <= LIMITS[precision]
    assert precision == "f32" or error > LIMITS["f32"], "16 bits left no trace in the result"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (priorities(AUTO, LATENCY, AUTO), "priorit.*AUTO|AUTO.*priorit"),
        (priorities(LATENCY, AUTO, MEMORY), "priorit.*AUTO|AUTO.*priorit"),
        (priorities(LATENCY, LATENCY, AUTO), "MIN_LATENCY"),
        (priorities(MEMORY, PRECISION, MEMORY), "MIN_MEMORY_USAGE"),
        (priorities(7), "priority1"),
        ({"inference_preference": 3}, "inference_preference"),
        ({"max_delegated_partitions": "many"}, "max_delegated_partitions"),
        ({"presicion": "f16"}, "presicion.*precision"),
        ({"precision": "f8"}, "precision.*mixed"),
        ({"backend": "metal"}, "backend.*opencl"),
        ({"wait": "nap"}, "wait.*spin"),
        ({"log": "loud"}, "log.*debug"),
        ({"dynamic": "maybe"}, "dynamic"),
        ({"device": "no such device"}, "no such device"),
        ({"device": 99}, "99"),
    ],
    ids=describe,
)
def test_bad_option_is_an_error_that_names_the_cause(load, options, cause):
    with pytest.raises(ValueError, match=f"(?s){cause}"):
        load(allow_software=1, **options)


@pytest.mark.parametrize(
    "options",
    [
        *({"wait": wait} for wait in ("auto", "spin", "block")),
        *({"dynamic": dynamic} for dynamic in (0, 1)),
        *({"inference_preference": preference} for preference in range(3)),
        {"max_delegated_partitions": 0},
    ],
    ids=describe,
)
def test_option_keeps_the_answer(load, gpu, draw, options):
    graph = small_network(draw)
    interpreter = open_model(serialize(graph), delegate=load(**gpu.options(**options)))
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    [node] = [node for node in interpreter._get_ops_details() if node["op_name"] == "DELEGATE"]
    assert list(node["outputs"]) == [interpreter.get_output_details()[0]["index"]]


@cases(int8=1, uint8=1)
def test_quantized_ops_stay_on_the_cpu_without_enable_quant(gpu, draw):
    quantized = convolved(draw, draw.input([1, 6, 6, 4]), 8)
    graph = Graph([quantized, op("TANH", draw.input([64], dtype="float32"))])
    for flags, on_cpu in ((0, {"CONV_2D"}), (ENABLE_QUANT, set())):
        interpreter, delegate = gpu.open(graph, experimental_flags=flags)
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
        assert declined_ops(delegate.report()) == on_cpu
        assert delegate.report()["ops_taken"] == 2 - len(on_cpu)


@pytest.mark.parametrize(
    ("flags", "backend"), [(CL_ONLY, "opencl"), (GL_ONLY, "opengl"), (CL_ONLY | GL_ONLY, "opencl")]
)
def test_flag_forces_the_back_end(gpus, flags, backend):
    if backend not in (gpu.backend for gpu in gpus):
        pytest.skip(f"{backend} is not under test")
    delegate = litejet.load_delegate(experimental_flags=ENABLE_QUANT | flags, allow_software=1)
    assert delegate.report()["backend"] == backend


def test_log_levels(gpu, draw, capfd):
    graph = small_network(draw)

    def logged(**options):
        capfd.readouterr()
        run(gpu.open(graph, **options)[0], draw.feed(graph))
        return capfd.readouterr().err

    logged()  # the host and the driver may greet once
    assert logged(log="error") == logged() == ""
    assert "mixed" in logged(log="info", precision="mixed")
    assert len(logged(log="debug")) > len(logged(log="info"))


def test_environment_gives_defaults_that_options_override(gpu, monkeypatch):
    defaults = f"backend={gpu.backend};allow_software=1;precision=mixed"
    monkeypatch.setenv("LITEJET_OPTIONS", defaults)
    report = litejet.load_delegate().report()
    assert (report["backend"], report["precision"]) == (gpu.backend, "mixed")
    assert litejet.load_delegate(precision="f32").report()["precision"] == "f32"


def test_bad_option_in_the_environment_is_an_error(load, monkeypatch):
    monkeypatch.setenv("LITEJET_OPTIONS", "allow_software=1;bakend=opencl")
    with pytest.raises(ValueError, match="bakend"):
        load()


def test_software_devices_are_admitted_only_on_request(load, gpu):
    if gpu.software:
        with pytest.raises(ValueError, match="allow_software"):
            load(backend=gpu.backend)
    else:
        assert load(backend=gpu.backend)


def test_memory_above_latency_makes_a_smaller_plan(gpu, draw):
    x = draw.input([1, 32, 32, 8])
    for _ in range(7):  # three kernels at least, however they are chained
        x = convolved(draw, x, 8)
    graph = Graph([x])

    def device_bytes(*order):
        interpreter, delegate = gpu.open(graph, **priorities(PRECISION, *order))
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
        return delegate.report()["device_bytes"]

    smaller = device_bytes(MEMORY, LATENCY)
    assert smaller // x.value.nbytes == 2  # a layer's input and output, and a few weights
    apart = 2 if gpu.backend == "opengl" else 1  # the output, and under OpenGL the input
    assert device_bytes(LATENCY, MEMORY) == smaller + apart * x.value.nbytes
