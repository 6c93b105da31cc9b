"""Composite ops, against the CPU's run of their decompositions."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from modelkit import Graph, composite, constant, op, open_model, run, serialize
from modelkit.layers import attention, rms_normalize, standardize
from modelkit.writer import pack
from tests.support.compare import assert_agrees
from tests.support.gpu import assert_whole, declined_ops
from tests.support.graphs import CPU_ONLY_OP, assert_runs_like_the_cpu, cpu_only
from tests.support.kinds import cases

TOKENS_AND_HEADS_SWAPPED = [0, 2, 1, 3]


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
def test_inputs_out_of_their_tensors_order_are_not_guessed(gpu, draw, swapped):
    graph = Graph([causal_attention(draw)])
    model = schema.ModelT.InitFromPackedBuf(serialize(graph), 0)
    body = model.subgraphs[1]
    pair = body.inputs[list(swapped)]
    other = dict([pair, pair[::-1]])
    for owner in (body, *body.operators):
        owner.inputs = [other.get(tensor, tensor) for tensor in owner.inputs]
    interpreter, delegate = gpu.open(pack(model))
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph)])
    (declined,) = delegate.report()["ops_declined"]
    assert "cannot be told from the others" in declined["reason"]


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


@cases(float32=2)
def test_unknown_composite_runs_as_its_decomposition(gpu, draw):
    def gated(x, gate):
        return op("MUL", x, op("LOGISTIC", gate))

    x = draw.input(draw.shape())
    y = op("TANH", composite("example.gated", gated, op("NEG", x), draw.input(x.shape)))
    graph = Graph([y])
    interpreter, delegate = gpu.open(graph, max_delegated_partitions=2)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    report = delegate.report()
    assert declined_ops(report) == {"example.gated"}
    assert (report["ops_taken"], report["partitions"], report["plans_built"]) == (4, 3, 3)
