"""PyTorch with cuDNN, float16, channels-last images and a CUDA graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bench.networks import ENCODERS
from bench.peers.torch_gru import TorchGru
from bench.peers.torch_ops import Value
from bench.peers.torch_translation import TorchModel
from modelkit import Array

WARM_UP_CALLS = 3

Model = Callable[[list[Value]], list[Value]]


def capture(call: Callable[[], Any]) -> tuple[torch.cuda.CUDAGraph, Any]:
    """A graph of the call, and the result that each replay overwrites."""
    # Searching and compiling cannot be captured. Capture needs a warm-up off the default stream.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_CALLS):
            call()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        result = call()
    return graph, result


def in_torch(model: Path, device: str, dtype: Any) -> Any:
    if model.stem.startswith(ENCODERS):
        from bench.peers.torch_encoder import TorchEncoder  # only this needs transformers

        return TorchEncoder(model.stem, device, dtype)
    translation = TorchGru if model.name.startswith("gru_") else TorchModel
    return translation(model.read_bytes(), device, dtype)


def compiled(model: Model, examples: list[Value]) -> Model:
    """Tracing first leaves the compiler only PyTorch's calls, and none of the translation."""
    traced = make_fx(lambda x: model(x))(examples) if isinstance(model, TorchModel) else model
    function: Model = torch.compile(traced, dynamic=False)
    return function


class CudaGraph:
    precision = "f16"

    def __init__(self, model: Path) -> None:
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = False
        torch.set_grad_enabled(False)
        self._device = torch.cuda.get_device_name()
        dtype = torch.float16 if self.precision == "f16" else torch.float32
        translated = in_torch(model, "cuda", dtype)
        self._host_inputs = [torch.from_numpy(zeros) for zeros in translated.blank_inputs()]
        self._inputs = [tensor.cuda() for tensor in self._host_inputs]
        # The graph holds only the addresses of the weights, so the model has to outlive it.
        self._model = self._prepared(translated)
        self._graph, self._outputs = capture(lambda: self._model(self._inputs))
        self._host_outputs = [torch.empty_like(output, device="cpu") for output in self._outputs]

    def _prepared(self, model: Model) -> Model:
        return model

    def write(self, inputs: Sequence[Array]) -> None:
        for host, value in zip(self._host_inputs, inputs, strict=True):
            np.copyto(host.numpy(), value)

    def invoke(self) -> None:
        self._upload()
        self._graph.replay()
        self._download()

    def _upload(self) -> None:
        for device, host in zip(self._inputs, self._host_inputs, strict=True):
            device.copy_(host, non_blocking=True)

    def _download(self) -> None:
        for host, device in zip(self._host_outputs, self._outputs, strict=True):
            host.copy_(device)  # waits for the graph

    def read(self) -> list[Array]:
        return [host.numpy().copy() for host in self._host_outputs]

    def report(self) -> dict[str, Any]:
        device = f"{self._device}, PyTorch {torch.__version__}"
        return {"device": device, "precision": self.precision}


class CompiledGraph(CudaGraph):
    def _prepared(self, model: Model) -> Model:
        return compiled(model, self._inputs)


class GraphOnDevice(CudaGraph):
    _feed: Sequence[Array] = ()

    def write(self, inputs: Sequence[Array]) -> None:
        if inputs is not self._feed:
            super().write(inputs)
            self._upload()
        self._feed = inputs

    def invoke(self) -> None:
        self._graph.replay()
        torch.cuda.synchronize()

    def read(self) -> list[Array]:
        self._download()
        return super().read()


class Float32GraphOnDevice(GraphOnDevice):
    precision = "f32"
