"""A MobileNetV2 that overflows 16 bits."""

from bench.networks import NETWORKS

GAIN = 24_000


def overflowing_mobilenet():
    """The last bottleneck is scaled up and the next layer down. No constant gives it away."""
    graph = NETWORKS["mobilenet_v2"](1)
    *_, bottleneck, head = (node for node in graph.nodes if node.name == "CONV_2D")
    bottleneck.inputs[1].value = bottleneck.inputs[1].value * GAIN
    head.inputs[1].value = head.inputs[1].value / GAIN
    return graph
