"""Measures a peer in a process of its own, so that its crash or hang costs only its own row."""

import multiprocessing
import os
import pkgutil
import re
import tempfile
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from bench.accuracy import Reference
from bench.timing import Measurement, measure

# LiteRT tells only its log why it failed, and which adapter it took.
_LOGGED_ERROR = re.compile(
    r"^(?:ERROR:|Warning:|[EF]\d{4} .*?\]) *(?:\[.*?\])? *(\S.*)", re.MULTILINE
)
_LOGGED_ADAPTER = re.compile(r"Selected adapter: *(.*)")
_LONGEST_REASON = 600


def _serve(peer: str, connection: Connection, log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    while True:
        job = connection.recv()
        try:
            connection.send(measure(pkgutil.resolve_name(peer), *job))
        except Exception as error:
            connection.send(f"{type(error).__name__}: {error}")


class IsolatedPeer:
    """`peer` is "module:class". One process serves every model, as imports can be slow."""

    def __init__(self, peer: str, patience: float) -> None:
        self._peer, self.patience = peer, patience
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self._process: multiprocessing.context.SpawnProcess | None = None

    def __call__(self, model: Path, reference: Reference, seconds: float) -> Measurement:
        """Raises RuntimeError with the reason where the peer gives no measurement."""
        self._log.write_text("")
        answer = self._ask(model, reference, seconds)
        log = self._log.read_text(errors="replace")
        if isinstance(answer, str):
            reason = "; ".join([answer, *dict.fromkeys(_LOGGED_ERROR.findall(log))])
            raise RuntimeError(" ".join(reason.split())[:_LONGEST_REASON])
        device = ", ".join([answer.report["device"], *_LOGGED_ADAPTER.findall(log)[:1]])
        return replace(answer, report=answer.report | {"device": device})

    def _ask(self, model: Path, reference: Reference, seconds: float) -> Measurement | str:
        if not (self._process and self._process.is_alive()):
            self._connection, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(self._peer, theirs, self._log), daemon=True
            )
            self._process.start()
            theirs.close()
        try:
            self._connection.send((model, reference, seconds))
            if self._connection.poll(self.patience + seconds):
                answer: Measurement | str = self._connection.recv()
                return answer
        except (EOFError, ConnectionError):
            self._process.join()
            return f"its process ended with status {self._process.exitcode}"
        self._process.kill()
        self._process = None  # not waited for: it may be stuck inside a driver
        return f"no answer in {self.patience:g} s"
