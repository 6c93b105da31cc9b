"""Composite ops, against the CPU's run of their decompositions."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from modelkit import (
    Graph,
    composite,
    constant,
    declare,
    multi_composite,
    op,
    open_model,
    placeholder,
    run,
    serialize,
)
from modelkit.layers import attention, rms_normalize, standardize
from modelkit.weights import int4_weights, int8_weights
from modelkit.writer import pack
from tests.support.compare import assert_agrees
from tests.support.gpu import assert_whole
from tests.support.graphs import CPU_ONLY_OP, assert_runs_like_the_cpu, cpu_only
from tests.support.kinds import cases

TOKENS_AND_HEADS_SWAPPED = [0, 2, 1, 3]


def assert_one_piece(report):
    """No decomposition was counted or compiled apart from its caller."""
    assert_whole(report, op_count=1)
    assert (report["partitions"], report["plans_built"]) == (1, 1)


def assert_inlined(gpu, draw, *outputs, **options):
    graph = Graph(outputs)
    interpreter, delegate = gpu.open(graph, **options)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    assert_one_piece(delegate.report())
    assert delegate.report()["ops_taken"] == len(graph.nodes)


@cases(float32=4, mixed=1, f16=1)
def test_rms_norm(draw, check):
    x = draw.input([draw.integer(1, 2), draw.integer(1, 9), draw.pick(5, 24, 67, 640)])
    epsilon = draw.pick(1e-6, 0.1)

    def decomposition(x, gain):
        return op("MUL", rms_normalize(x, epsilon), gain)

    check(composite("odml.rms_norm", decomposition, x, draw.operand(x.shape[-1:]), epsilon=epsilon))


def scaled_rms_norm(x, gain, final_scale):
    """litert-torch applies its `final_scale` inside, and names it in no attribute."""

    def decomposition(x, gain):
        return op("MUL", gain, op("MUL", rms_normalize(x), final_scale))

    return composite("odml.rms_norm", decomposition, x, gain, epsilon=1e-6)


@cases(float32=1)
def test_rms_norm_with_a_final_scale(draw, check):
    check(scaled_rms_norm(draw.input([2, 3, 24]), draw.constant([24]), draw.values([24], (2, 3))))


def test_final_scale_is_in_the_cache_s_key(gpu, draw, tmp_path):
    x, gain = draw.input([3, 8]), draw.constant([8])
    for final_scale in (2.0, 3.0):
        graph = Graph([scaled_rms_norm(x, gain, final_scale)])
        interpreter, delegate = gpu.open(graph, serialization_dir=tmp_path, model_token="same")
        assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
        assert_whole(delegate.report(), op_count=1)


@cases(float32=1)
@pytest.mark.parametrize(
    ("axes", "attributes"),
    [
        ([3], {"sub_type": 0, "_TENSOR_V1_reduction_axes": {"TENSOR_DATA": [3]}}),
        ([2, 3], {"sub_type": 1, "_TENSOR_V1_reduction_axes": {"TENSOR_DATA": [2, 3]}}),
        # litert-torch's GroupNorm of one group, and its LayerNorm.
        ([1, 2, 3], {"channel_axis": 3, "_TENSOR_V1_reduction_axes": {"TENSOR_DATA": [3]}}),
        ([3], {"channel_axis": 1}),
    ],
)
def test_norm_is_over_the_axes_of_its_decomposition(draw, check, axes, attributes):
    def decomposition(x, gain, offset):
        return op("ADD", offset, op("MUL", gain, standardize(x, axes)))

    operands = draw.input([2, 3, 4, 6], (-1, 3)), draw.constant([6]), draw.constant([6])
    attributes = {"num_groups": 1, "epsilon": 1e-5, **attributes}
    check(composite("odml.group_norm", decomposition, *operands, **attributes))


@cases(float32=4, mixed=1, f16=1)
def test_group_norm(draw, check):
    groups, epsilon = draw.pick(1, 2, 3, 8), draw.pick(1e-5, 0.1)
    x = draw.input(draw.image_shape(3, groups * draw.pick(1, 3, 4, 8)), (-1, 3))

    def decomposition(x, gain, offset):
        grouped = op("RESHAPE", x, [x.shape[0], -1, groups, x.shape[3] // groups])
        normalized = op("RESHAPE", standardize(grouped, [1, 3], epsilon), x.shape)
        return op("ADD", op("MUL", normalized, gain), offset)

    operands = (x, draw.constant(x.shape[3:]), draw.constant(x.shape[3:]))
    attributes = {"num_groups": groups, "epsilon": epsilon, "channel_axis": 3, "sub_type": 0}
    check(composite("odml.group_norm", decomposition, *operands, **attributes))


@cases(float32=3, mixed=1, f16=1)
@pytest.mark.parametrize("masked", [False, True], ids=["unmasked", "masked"])
def test_scaled_dot_product_attention(draw, check, masked):
    """Operands are [batch, tokens, heads, depth]; several query heads may share a key head."""
    batch, key_heads, sharing = draw.integer(1, 2), draw.integer(1, 3), draw.pick(1, 1, 2)
    queries, keys, depth = draw.pick(1, 7, 33), draw.pick(5, 16, 70), draw.pick(4, 10, 32, 64)
    scale = draw.pick(depth**-0.5, 0.1)
    operands = [draw.input([batch, queries, key_heads * sharing, depth])]
    operands += [draw.input([batch, keys, key_heads, depth]) for _ in "kv"]
    if masked:
        visible = np.tri(queries, keys, dtype=bool)
        operands.append(
            draw.sampled(
                [1, 1, queries, keys], lambda s: np.where(visible, draw.values(s), -np.inf)
            )
        )

    def decomposition(query, key, value, mask=None):
        if sharing > 1:
            heads = np.arange(key_heads * sharing, dtype=np.int32) // sharing
            key, value = (op("GATHER", x, heads, axis=2) for x in (key, value))
        by_head = (op("TRANSPOSE", x, TOKENS_AND_HEADS_SWAPPED) for x in (query, key, value))
        return op("TRANSPOSE", attention(*by_head, mask, scale), TOKENS_AND_HEADS_SWAPPED)

    check(composite("odml.scaled_dot_product_attention", decomposition, *operands, scale=scale))


def causal_attention(draw):
    """Given no mask, litert-torch's is causal, and no attribute says so."""
    operands = [draw.input([1, 5, 2, 4]) for _ in "qkv"]
    mask = constant(np.where(np.tri(5), 0, -np.inf).astype(np.float32))

    def decomposition(*operands):
        by_head = (op("TRANSPOSE", x, TOKENS_AND_HEADS_SWAPPED) for x in operands)
        return op("TRANSPOSE", attention(*by_head, mask, 0.5), TOKENS_AND_HEADS_SWAPPED)

    return composite("odml.scaled_dot_product_attention", decomposition, *operands, scale=0.5)


@cases(float32=1)
def test_attention_with_a_mask_of_its_own(draw, check):
    check(causal_attention(draw))


@pytest.mark.parametrize("swapped", [(0, 1), (1, 2)])
def test_inputs_out_of_their_tensors_order(gpu, draw, swapped):
    graph = Graph([causal_attention(draw)])
    model = schema.ModelT.InitFromPackedBuf(serialize(graph), 0)
    body = model.subgraphs[1]
    pair = body.inputs[list(swapped)]
    other = dict([pair, pair[::-1]])
    for owner in (body, *body.operators):
        owner.inputs = [other.get(tensor, tensor) for tensor in owner.inputs]
    interpreter, delegate = gpu.open(pack(model))
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    assert_one_piece(delegate.report())


def test_decomposition_that_is_already_delegated(gpu, draw):
    """The host offers subgraphs in their order, so the second caller finds its nodes replaced."""
    x, gain = draw.input([3, 8]), draw.constant([8])
    graph = Graph([scaled_rms_norm(x, gain, 2.0)])
    model = schema.ModelT.InitFromPackedBuf(serialize({"first": graph, "second": graph}), 0)
    model.subgraphs[2].operators[0].builtinOptions2.decompositionSubgraphIndex = 1
    interpreter, delegate = gpu.open(pack(model))
    [want] = run(open_model(serialize(graph)), [x.value])
    assert_agrees(interpreter.get_signature_runner("second")(x0=x.value)["y0"], want)
    assert_whole(delegate.report(), op_count=2)


def test_decomposition_with_an_op_for_the_cpu(gpu, draw):
    def decomposition(x, gain):
        return cpu_only(op("MUL", rms_normalize(x), gain))

    operands = draw.input([2, 3, 8]), draw.constant([8])
    graph = Graph([composite("odml.rms_norm", decomposition, *operands, epsilon=1e-6)])
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    reasons = {op["op"]: op["reason"] for op in delegate.report()["ops_declined"]}
    assert reasons["odml.rms_norm"].startswith(f"{CPU_ONLY_OP} in its decomposition")


def gated(x, gate):
    return op("MUL", x, op("LOGISTIC", gate))


@cases(float32=2)
@pytest.mark.parametrize("dynamic", [0, 1])
def test_composite_of_any_name(gpu, draw, dynamic):
    x = draw.input(draw.shape())
    y = op("TANH", composite("gated", gated, op("NEG", x), draw.input(x.shape)))
    assert_inlined(gpu, draw, y, dynamic=dynamic)


def test_results_out_of_their_nodes_order(gpu, draw):
    def decomposition(x, unused, y):
        difference, product = op("SUB", x, y), op("MUL", x, y)
        return [product, op("LESS", x, y, dtype=bool), op("NEG", difference), difference]

    operands = [draw.input([4, 9]) for _ in range(3)]
    assert_inlined(gpu, draw, *multi_composite("example.several", decomposition, *operands))


def test_results_that_no_op_makes(gpu, draw):
    table = draw.constant([4, 9])
    operands = [draw.input([4, 9]) for _ in range(2)]
    results = multi_composite("example.passing", lambda x, y: [y, table, x], *operands)
    assert_inlined(gpu, draw, op("CONCATENATION", *results, axis=0))


def test_nested_composites(gpu, draw):
    def outer(x, gate):
        return op("SUB", composite("example.inner", gated, gate, x), x)

    assert_inlined(gpu, draw, composite("example.outer", outer, *map(draw.input, [[5, 8]] * 2)))


def test_composite_that_calls_itself_is_declined(gpu, draw):
    x = draw.input([8])
    graph = Graph([composite("outer", lambda x: composite("inner", lambda y: op("NEG", y), x), x)])
    model = schema.ModelT.InitFromPackedBuf(serialize(graph), 0)
    model.subgraphs[1].operators[0].builtinOptions2.decompositionSubgraphIndex = 1
    delegate = gpu.delegate()
    # The host itself would never finish allocating it.
    Interpreter(model_content=pack(model), experimental_delegates=[delegate])
    assert all("subgraphs nest more than" in x["reason"] for x in delegate.report()["ops_declined"])
    assert len(delegate.report()["ops_declined"]) == 2


@pytest.mark.parametrize("quantized", [int8_weights, int4_weights])
def test_weights_passed_as_an_operand(gpu, draw, quantized):
    x, weights = draw.input([3, 32]), quantized(draw.values([40, 32]), axis=0)

    def decomposition(x, parameter):
        parameter.encoding = replace(weights.encoding, data=None)
        return declare("FULLY_CONNECTED", x, parameter, None, results=[want]).outputs[0]

    want = x.value @ weights.real_value.T
    interpreter, delegate = gpu.open(Graph([composite("example.dense", decomposition, x, weights)]))
    assert_agrees(run(interpreter, [x.value])[0], want)
    assert_one_piece(delegate.report())


def test_operand_that_decides_a_shape(gpu, draw):
    x, shape = draw.input([4, 6]), placeholder(np.int32([3, 8]))
    graph = Graph([composite("example.shaped", lambda x, to: op("RESHAPE", x, to), x, shape)])
    interpreter, delegate = gpu.open(graph)
    for sizes in ([3, 8], [12, 2]):
        assert_agrees(run(interpreter, [x.value, np.int32(sizes)])[0], x.value.reshape(sizes))
    assert_whole(delegate.report(), op_count=1)


@pytest.mark.parametrize("dynamic", [0, 1])
def test_resized_composite(gpu, draw, dynamic):
    graph = Graph([composite("example.gated", gated, draw.input([2, 8]), draw.input([8]))])
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    feeds = [[draw.values([rows, 8]), draw.values([8])] for rows in (2, 5)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert_whole(delegate.report(), op_count=1)
    assert (delegate.report()["partitions"], delegate.report()["plans_built"]) == (1, 2)


@pytest.mark.parametrize("dynamic", [0, 1])
def test_inlined_decomposition_that_the_host_also_calls(gpu, draw, dynamic):
    x = draw.input([2, 3, 8])
    first = composite("example.gated", gated, x, op("NEG", x))
    graph = Graph([composite("example.gated", gated, cpu_only(first), x)])
    model = schema.ModelT.InitFromPackedBuf(serialize(graph), 0)
    model.subgraphs.pop()
    model.subgraphs[0].operators[-1].builtinOptions2.decompositionSubgraphIndex = 1
    interpreter, delegate = gpu.open(pack(model), dynamic=dynamic, max_delegated_partitions=1)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    report = delegate.report()
    assert sorted(op["op"] for op in report["ops_declined"]) == [CPU_ONLY_OP, "example.gated"]
    assert (report["partitions"], report["plans_built"]) == (2, 2)
