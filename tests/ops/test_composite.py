"""Composite ops, against the CPU's run of their decompositions."""

import numpy as np
import pytest

from modelkit import Graph, composite, op
from modelkit.layers import attention, rms_normalize, standardize
from tests.support.gpu import declined_ops
from tests.support.graphs import assert_runs_like_the_cpu
from tests.support.kinds import cases

TOKENS_AND_HEADS_SWAPPED = [0, 2, 1, 3]


@cases(float32=4, mixed=1, f16=1)
def test_rms_norm(draw, check):
    x = draw.input([draw.integer(1, 2), draw.integer(1, 9), draw.pick(5, 24, 67, 640)])
    epsilon = draw.pick(1e-6, 0.1)

    def decomposition(x, gain):
        return op("MUL", rms_normalize(x, epsilon), gain)

    check(composite("odml.rms_norm", decomposition, x, draw.operand(x.shape[-1:]), epsilon=epsilon))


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
