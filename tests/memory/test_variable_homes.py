"""Who shares a variable: signatures do, interpreters do not, and the CPU and the device never."""

import gc

import litejet
import numpy as np
import pytest

from modelkit import constant, op, open_model, placeholder, run, serialize
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_whole, declined_ops
from tests.support.graphs import CPU_ONLY_OP, cpu_only
from tests.support.variables import Effects, initialiser

SHAPE = (2, 4, 8)
ZEROS = np.zeros(SHAPE, np.float32)
VARIABLE_OPS = {"CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"}


def accumulating(start=None, step=lambda x: x, name="total"):
    effects, x = Effects(), placeholder(ZEROS)
    if start:
        effects.call_once(start)
    total = op("ADD", step(op("MUL", effects.read(name, x), 0.5)), x)
    return effects.graph(op("NEG", effects.assign(name, total)))


def setting(value=lambda x: x):
    effects, x = Effects(), placeholder(ZEROS)
    effects.assign("total", value(x))
    return effects.graph(op("NEG", x))


def compare_calls(gpu, draw, graphs, calls, **options):
    """`calls` are signatures' names, or pairs of one and a shape."""
    model = serialize(graphs)
    feeds = [(c, draw.values(SHAPE)) if c in graphs else (c[0], draw.values(c[1])) for c in calls]

    def answers(interpreter):
        return [[interpreter.get_signature_runner(name)(x0=x)["y0"]] for name, x in feeds]

    interpreter, delegate = gpu.open(model, **options)
    assert_calls_agree(answers(interpreter), answers(open_model(model)))
    return delegate.report()


@pytest.mark.parametrize("dynamic", [0, 1])
def test_signatures_share_variables_and_their_initialiser(gpu, draw, dynamic):
    start = initialiser(total=draw.constant(SHAPE))
    graphs = {
        "add": accumulating(start),
        "square": accumulating(start, lambda x: op("SQUARE", x)),
        "set": setting(),
        "clear": setting(lambda _: constant(ZEROS)),
    }
    calls = ["set", "square", "add", "set", "add", "clear", "square", ("set", (4, 4, 8)), "add"]
    assert_whole(compare_calls(gpu, draw, graphs, calls, dynamic=dynamic), op_count=20)


def test_state_outlasts_every_kernel(gpu, draw):
    """With static shapes, the host frees a signature's kernels when it is resized."""
    interpreter, delegate = gpu.open(
        serialize({"set": setting(), "add": accumulating()}), dynamic=0
    )
    runners = [interpreter.get_signature_runner(name) for name in ("set", "add")]
    x = draw.values(SHAPE)
    runners[0](x0=x)
    for number, runner in enumerate(runners):
        index = runner.get_input_details()["x0"]["index"]
        interpreter._interpreter.ResizeInputTensor(index, np.int32([1, 4, 8]), False, number)
    np.testing.assert_array_equal(runners[1](x0=ZEROS[:1])["y0"], -0.5 * x)
    assert_whole(delegate.report(), op_count=10)


def test_read_before_any_assignment_fails_that_call(gpu, draw):
    interpreter, _ = gpu.open(serialize({"add": accumulating(), "set": setting()}))
    add, x = interpreter.get_signature_runner("add"), draw.values(SHAPE)
    with pytest.raises(RuntimeError, match="'total' is read before it is assigned"):
        add(x0=x)
    interpreter.get_signature_runner("set")(x0=x)
    np.testing.assert_array_equal(add(x0=ZEROS)["y0"], -0.5 * x)


@pytest.mark.parametrize("dynamic", [0, 1])
def test_interpreters_of_one_delegate_have_their_own_state(gpu, draw, dynamic):
    model = serialize(accumulating(initialiser(total=draw.constant(SHAPE))))
    delegate, feeds = gpu.delegate(dynamic=dynamic), [[draw.values(SHAPE)] for _ in range(3)]
    reference = open_model(model)
    want = [run(reference, feed) for feed in feeds]
    held = []
    for _ in range(3):
        pair = [open_model(model, delegate=delegate) for _ in range(2)]
        got = [[run(interpreter, feed) for interpreter in pair] for feed in feeds]
        for side in zip(*got, strict=True):
            assert_calls_agree(side, want)
        assert delegate.report()["ops_declined"] == []
        del pair
        gc.collect()
        held.append(delegate.report()["device_bytes"])
    assert held == [held[0] if dynamic == 0 else 0] * 3


def test_variable_goes_from_partition_to_partition(gpu, draw):
    start = initialiser(total=draw.constant(SHAPE))
    effects, x = Effects(), placeholder(ZEROS)
    effects.call_once(start)
    handle = effects.handle("total")
    effects.assign(handle, op("ADD", cpu_only(effects.read(handle, x)), x))
    graphs = {"main": effects.graph(effects.read(handle, x))}
    report = compare_calls(gpu, draw, graphs, ["main"] * 3, max_delegated_partitions=2)
    assert (declined_ops(report), report["partitions"]) == ({CPU_ONLY_OP}, 2)


@pytest.mark.parametrize("dynamic", [0, 1])
def test_variable_stays_with_the_cpu_that_any_signature_leaves_there(gpu, draw, dynamic):
    start = initialiser(total=draw.constant(SHAPE), other=draw.constant(SHAPE))
    graphs = {"whole": accumulating(start), "split": accumulating(start, cpu_only)}
    calls = ["whole", "split", "split", "whole"]
    report = compare_calls(gpu, draw, graphs, calls, dynamic=dynamic)
    assert declined_ops(report) >= VARIABLE_OPS | {CPU_ONLY_OP}
    assert any("the CPU keeps variable 'total'" in op["reason"] for op in report["ops_declined"])
    assert report["ops_taken"] > 0


def test_initialiser_with_an_op_for_the_cpu_fills_the_device(gpu, draw):
    start = initialiser(total=cpu_only(draw.constant(SHAPE)))
    report = compare_calls(gpu, draw, {"add": accumulating(start)}, ["add"] * 3)
    assert declined_ops(report) == {"CALL_ONCE", CPU_ONLY_OP}
    assert report["bytes_to_device"] == ZEROS.nbytes


def test_initialiser_after_a_use_keeps_its_place(gpu, draw):
    effects, x = Effects(), placeholder(ZEROS)
    effects.assign("total", x)
    effects.initialise(total=draw.constant(SHAPE))
    graphs = {"main": effects.graph(effects.read("total", x))}
    report = compare_calls(gpu, draw, graphs, ["main"] * 2, max_delegated_partitions=2)
    assert declined_ops(report) == {"CALL_ONCE"}


def test_returned_handle_keeps_its_variable_with_the_cpu(gpu, draw):
    effects, x = Effects(), placeholder(ZEROS)
    effects.assign(handle := effects.handle("total"), op("NEG", x))
    _, delegate = gpu.open(effects.graph(handle))
    assert declined_ops(delegate.report()) == {"VAR_HANDLE", "ASSIGN_VARIABLE"}


def test_state_from_before_the_delegate_is_kept(gpu, draw):
    model = serialize(accumulating(initialiser(total=draw.constant(SHAPE))))
    interpreter, reference, delegate = open_model(model), open_model(model), gpu.delegate()
    feed = [draw.values(SHAPE)]
    run(interpreter, feed), run(reference, feed)
    interpreter._interpreter.ModifyGraphWithDelegate(delegate._get_native_delegate_pointer())
    assert_calls_agree([run(interpreter, feed)], [run(reference, feed)])
    assert delegate.report()["ops_taken"] > 0


def test_compiled_model(gpu, draw):
    model = serialize({"main": accumulating(initialiser(total=draw.constant(SHAPE)))})
    compiled, reference = litejet.compiled_model(model, **gpu.options()), open_model(model)
    [x], [y] = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
    for value in (draw.values(SHAPE) for _ in range(3)):
        x.write(value)
        compiled.run_by_index(0, [x], [y])
        got = np.reshape(y.read(value.size, np.float32), SHAPE)
        assert_calls_agree([[got]], [run(reference, [value])])
    assert_whole(compiled.delegate.report(), op_count=8)


def test_cached_plans_carry_state(gpu, draw, tmp_path):
    graphs = {"add": accumulating(initialiser(total=op("TANH", draw.constant(SHAPE))))}
    options = {"serialization_dir": str(tmp_path), "model_token": "state"}
    compare_calls(gpu, draw, graphs, ["add"] * 2, **options)
    assert compare_calls(gpu, draw, graphs, ["add"] * 2, **options)["plans_built"] == 0
