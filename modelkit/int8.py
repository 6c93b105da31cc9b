"""Post-training quantization of a convolutional graph, calibrated on its example values."""

import numpy as np

from modelkit.graph import Graph, Node, Role, Tensor, constant
from modelkit.quantization import Quantization
from modelkit.weights import int8_weights

# The int8 kernels of these ops ask for one scale on all their data.
_MOVING_OPS = {"CONCATENATION", "MAX_POOL_2D", "PAD", "RESHAPE", "RESIZE_NEAREST_NEIGHBOR", "SPLIT"}
_RESCALING_OPS = {"ADD", "CONV_2D", "LOGISTIC", "MUL"}
_LOGISTIC_RANGE = Quantization(1 / 256, -128)


def _quantizations(graph: Graph) -> dict[Tensor, Quantization]:
    groups = {tensor: {tensor} for tensor in graph.tensors if tensor.role is not Role.CONSTANT}
    for node in graph.nodes:
        if node.name in _MOVING_OPS:
            data = [tensor for tensor in (*node.inputs, *node.outputs) if tensor in groups]
            merged = {member for tensor in data if tensor for member in groups[tensor]}
            groups.update(dict.fromkeys(merged, merged))

    def covering(group: set[Tensor]) -> Quantization:
        if any(tensor.producer and tensor.producer.name == "LOGISTIC" for tensor in group):
            return _LOGISTIC_RANGE
        low = min(float(tensor.value.min()) for tensor in group)
        high = max(float(tensor.value.max()) for tensor in group)
        return Quantization.covering(low, high, np.int8)

    return {tensor: covering(group) for tensor, group in groups.items()}


def _filter_and_bias(node: Node, input_range: Quantization) -> list[Tensor]:
    weights, bias = (tensor.value for tensor in node.inputs[1:] if tensor)
    products = Quantization(input_range.scales * Quantization.symmetric(weights, axis=0).scales)
    return [int8_weights(weights, axis=0), constant(products.quantize(bias, np.int32), products)]


def to_int8(graph: Graph) -> Graph:
    """The same graph on int8 throughout, inputs and outputs too, with per-channel filters."""
    if unknown := {node.name for node in graph.nodes} - _MOVING_OPS - _RESCALING_OPS:
        raise ValueError(f"cannot quantize {', '.join(sorted(unknown))}")
    ranges = _quantizations(graph)
    twins = {
        tensor: Tensor(covered.quantize(tensor.value, np.int8), tensor.role, covered)
        for tensor, covered in ranges.items()
    }
    for node in graph.nodes:
        inputs = [tensor and twins.get(tensor, tensor) for tensor in node.inputs]
        if node.name == "CONV_2D" and (x := node.inputs[0]):
            inputs[1:] = _filter_and_bias(node, ranges[x])
        Node(node.name, inputs, [twins[tensor] for tensor in node.outputs], node.options)
    return Graph([twins[tensor] for tensor in graph.outputs])
