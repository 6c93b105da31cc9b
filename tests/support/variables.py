"""Graphs with resource variables."""

import numpy as np

from modelkit import Graph, declare
from modelkit.graph import Encoding


class Effects(list):
    """The ops of one graph that no output depends on. All ops run in the order they are made in."""

    def handle(self, name, container=""):
        node = declare(
            "VAR_HANDLE", results=[np.zeros((), np.int32)], shared_name=name, container=container
        )
        node.outputs[0].encoding = Encoding("RESOURCE")
        self.append(node)
        return node.outputs[0]

    def _handle_of(self, variable):
        return self.handle(variable) if isinstance(variable, str) else variable

    def read(self, variable, like):
        """`variable` is a name or a handle. With no axes, the result has the variable's shape."""
        [value] = declare("READ_VARIABLE", self._handle_of(variable), results=[like.value]).outputs
        value.quantization = like.quantization
        return value

    def assign(self, variable, value):
        self.append(declare("ASSIGN_VARIABLE", self._handle_of(variable), value))
        return value

    def call_once(self, initialiser):
        self.append(declare("CALL_ONCE", init_subgraph_index=initialiser))

    def initialise(self, **values):
        self.call_once(initialiser(**values))

    def graph(self, *outputs, inputs=None):
        return Graph(outputs, inputs, self)


def initialiser(**values):
    effects = Effects()
    for name, value in values.items():
        effects.assign(name, value)
    return effects.graph()
