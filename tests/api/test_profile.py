from modelkit import Graph, op
from tests.support.graphs import convolved
from tests.support.kinds import cases


@cases(float32=1)
def test_profile_names_the_ops_of_each_dispatch(gpu, draw, monkeypatch):
    monkeypatch.setenv("LITEJET_DEBUG", "profile")
    y = op("TANH", convolved(draw, draw.input([1, 8, 8, 4]), 4))
    _interpreter, delegate = gpu.open(Graph([y]))
    (kernel,) = delegate.report()["profile"]
    assert (kernel["ops"], kernel["nodes"]) == (["CONV_2D", "TANH"], [0, 1])
    assert kernel["microseconds"] > 0
