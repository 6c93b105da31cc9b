"""The ways of running a model that are timed against each other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from modelkit import Array


class Timed(Protocol):
    """Only `invoke` is timed: from pageable host memory to pageable host memory."""

    def write(self, inputs: Sequence[Array]) -> None: ...
    def invoke(self) -> None: ...


class Runner(Timed, Protocol):
    """A loaded model."""

    def read(self) -> list[Array]: ...
    def report(self) -> dict[str, Any]: ...


Peer = Callable[[Path], Runner]
