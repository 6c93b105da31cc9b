"""Compares each element with every answer that counts as right."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from modelkit import Graph, Kernels, open_model, run, serialize
from tests.support.gpu import assert_delegated, has_sound_reference_kernel


@dataclass(frozen=True)
class Tolerance:
    """For floats. A result below the least normal float may always be zero, as with XNNPACK."""

    relative: float = 0
    absolute: float = 0
    # Whether an infinity stays one or becomes NaN depends on the method.
    mixes_infinities: bool = False


EXACT = Tolerance()
ROUNDED = Tolerance(1e-5)
# Terms of about 1 may cancel.
SUMMED = Tolerance(1e-5, 1e-5)
MIXED = replace(SUMMED, mixes_infinities=True)


def is_near(got, want, tolerance, is_quantized):
    if got.dtype.kind not in "fc":
        return abs(got.astype(np.int64) - want) <= 1 if is_quantized else got == want
    limits = np.finfo(got.dtype)
    relative = max(tolerance.relative, 2 * limits.eps) if tolerance.relative else 0
    absolute = max(tolerance.absolute * relative / (tolerance.relative or 1), limits.tiny)
    is_close = np.isclose(got.astype(np.result_type(got, float)), want, relative, absolute, True)
    return is_close | (~np.isfinite(got) & ~np.isfinite(want) & tolerance.mixes_infinities)


def is_coarse(tensor):
    return tensor.quantization or tensor.dtype == np.float16


def in_real_numbers(graph):
    """A function that runs one op of quantized values or halves in float32, and then rounds."""
    (node,) = graph.nodes
    twins = {
        x: replace(x, value=np.float32(x.real_value), quantization=None, producer=None)
        for x in filter(is_coarse, graph.tensors)
    }
    outputs = [twins.get(y) or replace(y) for y in node.outputs]
    name = "CAST" if node.name == "QUANTIZE" else node.name
    replace(node, name=name, inputs=[twins.get(x, x) for x in node.inputs], outputs=outputs)
    interpreter = open_model(serialize(Graph(outputs, [twins.get(x, x) for x in graph.inputs])))

    def answer(feed):
        given = [replace(x, value=value) for x, value in zip(graph.inputs, feed, strict=True)]
        reals = run(
            interpreter, [np.float32(x.real_value) if is_coarse(x) else x.value for x in given]
        )
        return [
            y.quantization.quantize(real, y.dtype) if y.quantization else real.astype(y.dtype)
            for y, real in zip(graph.outputs, reals, strict=True)
        ]

    return answer


def right_answers(graph):
    """By name: each set of stock kernels that takes the graph, and real arithmetic."""
    answers = {}
    for kernels in Kernels:
        if kernels is Kernels.REFERENCE and not all(map(has_sound_reference_kernel, graph.nodes)):
            continue
        with contextlib.suppress(RuntimeError):
            interpreter = open_model(serialize(graph), kernels)
            answers[kernels.name] = lambda feed, interpreter=interpreter: run(interpreter, feed)
    is_one_op = len(graph.nodes) == 1 and graph.nodes[0].name != "STABLEHLO_COMPOSITE"
    if is_one_op and any(map(is_coarse, graph.tensors)):
        with contextlib.suppress(RuntimeError):
            answers["real"] = in_real_numbers(graph)
    return answers


def is_unclamped(got, wanted):
    """The reference kernels clamp an infinity. XNNPACK keeps it, unless it flushes or loses it."""
    if got.dtype != np.float32 or not {"REFERENCE", "XNNPACK"} <= set(wanted):
        return np.full(got.shape, False)
    clamped = np.sign(got) * np.finfo(np.float32).max
    return np.isinf(got) & (wanted["REFERENCE"] == clamped) & (wanted["XNNPACK"] != clamped)


def has_wrapped(got, real):
    """Some CPU kernels overflow where others saturate. That is no answer to agree with."""
    limits = np.iinfo(got.dtype)
    return abs(got.astype(np.int64) - real) > (limits.max - limits.min) * 0.75


def describe(wrong, feed, got, wanted):
    lines = [f"{wrong.sum()} of {wrong.size} elements are wrong"]
    for at in map(tuple, np.argwhere(wrong)[:4]):
        operands = [x[at].tolist() for x in feed if x.shape[: got.ndim] == got.shape]
        others = {name: want[at].item() for name, want in wanted.items()}
        lines.append(f"at {list(map(int, at))}, on {operands}: got {got[at].item()}, not {others}")
    return "\n".join(lines)


def assert_right(gpu, graph, feeds, tolerance, answers):
    print(graph, [x.quantization for x in graph.tensors if x.quantization])
    interpreter, delegate = gpu.open(graph)
    for feed in feeds:
        results = run(interpreter, feed)
        with np.errstate(all="ignore"):
            everyone = {name: answer([x.copy() for x in feed]) for name, answer in answers.items()}
        for position, (y, got) in enumerate(zip(graph.outputs, results, strict=True)):
            wanted = {name: outputs[position] for name, outputs in everyone.items()}
            assert {(want.shape, want.dtype) for want in wanted.values()} == {
                (got.shape, got.dtype)
            }
            near = [is_near(got, want, tolerance, y.quantization) for want in wanted.values()]
            near.append(is_unclamped(got, wanted))
            if y.quantization and "real" in wanted:
                near = [one & ~has_wrapped(got, wanted["real"]) for one in near]
            wrong = np.asarray(~np.logical_or.reduce(near))
            assert not wrong.any(), describe(wrong, feed, got, wanted)
    assert_delegated(delegate.report(), graph)
