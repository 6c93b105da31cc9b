"""Measures a peer in a process of its own, so that its crash or hang costs only its own row."""

import multiprocessing
import os
import pkgutil
import re
import tempfile
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from bench.accuracy import Reference
from bench.timing import Measurement, measure

# LiteRT tells only its log why it failed, and which adapter it took.
_LOGGED_ERROR = re.compile(
    r"^(?:ERROR:|Warning:|[EF]\d{4} .*?\]) *(?:\[.*?\])? *(\S.*)", re.MULTILINE
)
_LOGGED_ADAPTER = re.compile(r"Selected adapter: *(.*)")
_LONGEST_REASON = 600


def logged() -> str:
    """In an isolated process, all that it has printed."""
    return Path("/proc/self/fd/2").read_text(errors="replace")


def _serve(function: str, connection: Connection, log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    while True:
        arguments = connection.recv()
        try:
            connection.send(pkgutil.resolve_name(function)(*arguments))
        except Exception as error:
            connection.send(RuntimeError(f"{type(error).__name__}: {error}"))


class Isolated:
    """Calls "module:function" in one process, which is replaced if it fails."""

    def __init__(self, function: str, patience: float) -> None:
        self._function, self.patience = function, patience
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self._process: multiprocessing.context.SpawnProcess | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process:
            self._process.kill()
        self._process = None  # not waited for: it may be stuck inside a driver

    def ask(self, *arguments: Any, seconds: float = 0) -> Any:
        """Raises RuntimeError with the reason where there is no answer."""
        self._log.write_text("")
        answer = self._answer(arguments, seconds)
        if isinstance(answer, RuntimeError):
            errors = _LOGGED_ERROR.findall(self._log.read_text(errors="replace"))
            reason = "; ".join([str(answer), *dict.fromkeys(errors)])
            raise RuntimeError(" ".join(reason.split())[:_LONGEST_REASON])
        return answer

    def with_adapter(self, report: dict[str, Any]) -> dict[str, Any]:
        adapters = _LOGGED_ADAPTER.findall(self._log.read_text(errors="replace"))
        return report | {"device": ", ".join([report["device"], *adapters[:1]])}

    def _answer(self, arguments: tuple[Any, ...], seconds: float) -> Any:
        if not (self._process and self._process.is_alive()):
            self._connection, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(self._function, theirs, self._log), daemon=True
            )
            self._process.start()
            theirs.close()
        try:
            self._connection.send(arguments)
            if self._connection.poll(self.patience + seconds):
                return self._connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return RuntimeError(f"its process ended with status {self._process.exitcode}")
        self.__exit__()
        return RuntimeError(f"no answer in {self.patience:g} s")


def _measure_named(peer: str, model: Path, reference: Reference, seconds: float) -> Measurement:
    return measure(pkgutil.resolve_name(peer), model, reference, seconds)


class IsolatedPeer(Isolated):
    """`peer` is "module:class". One process serves every model, as imports can be slow."""

    def __init__(self, peer: str, patience: float) -> None:
        super().__init__(f"{__name__}:_measure_named", patience)
        self._peer = peer

    def __call__(self, model: Path, reference: Reference, seconds: float) -> Measurement:
        answer: Measurement = self.ask(self._peer, model, reference, seconds, seconds=seconds)
        return replace(answer, report=self.with_adapter(answer.report))
