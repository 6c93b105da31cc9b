"""docs/ops.md accounts for every builtin op. A native test keeps it equal to the tables."""

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator

from modelkit import Graph, declare, op, open_model, serialize
from tests.support.data import ROOT

NOT_OPS = {"CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}
TAKEN, LEFT = (ROOT / "docs" / "ops.md").read_text().split("## Left to the CPU")
ROWS = [line.strip("| ").split(" | ") for line in LEFT.splitlines() if line.startswith("| ")][1:]
REASONS = {name: reason for names, reason in ROWS for name in names.split(", ")}


def test_every_builtin_is_in_one_list():
    builtins = set(filter(str.isupper, vars(BuiltinOperator))) - NOT_OPS
    taken = {name for name in builtins if f"\n| {name} |" in TAKEN}
    assert builtins - taken == set(REASONS)


def test_ops_said_to_have_no_stock_kernel_have_none():
    names = [name for name, reason in REASONS.items() if "has no kernel" in reason]
    assert names
    for name in names:
        graph = Graph(declare(name, results=[np.float32(0)]).outputs)
        with pytest.raises(ValueError, match="Didn't find op for builtin opcode"):
            open_model(serialize(graph))


def test_report_gives_the_listed_reason(gpu, draw):
    noise = op("RANDOM_UNIFORM", [4], dtype=np.float32)
    _, delegate = gpu.open(Graph([op("ADD", noise, draw.input([4]))]))
    [declined] = delegate.report()["ops_declined"]
    assert declined["reason"] == REASONS["RANDOM_UNIFORM"]
