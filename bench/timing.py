"""Measures one way of running one model."""

import itertools
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.accuracy import Reference
from bench.peers import Peer, Runner
from modelkit import Array

ROUNDS = 5


@dataclass(frozen=True)
class Measurement:
    startup_ms: float
    median_us: float
    p99_us: float
    calls: int
    error: float
    limit: float
    report: dict[str, Any]

    @property
    def agrees(self) -> bool:
        return self.error <= self.limit


def _round(runner: Runner, feeds: list[list[Array]], seconds: float) -> list[float]:
    """Microseconds for each call, going through all the feeds until the time is up."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        for feed in feeds:
            runner.write(feed)
            start = time.perf_counter()
            runner.invoke()
            times.append(1e6 * (time.perf_counter() - start))
    return times


def _outputs(runner: Runner, feeds: list[list[Array]]) -> list[list[Array]]:
    outputs = []
    for feed in feeds:
        runner.write(feed)
        runner.invoke()
        outputs.append(runner.read())
    return outputs


def measure(peer: Peer, model: Path, reference: Reference, seconds: float) -> Measurement:
    """Start-up runs from loading to the first answer; the median is the best round's."""
    start = time.perf_counter()
    runner = peer(model)
    outputs = _outputs(runner, reference.feeds[:1])
    startup = time.perf_counter() - start
    outputs += _outputs(runner, reference.feeds[1:])

    _round(runner, reference.feeds, seconds / ROUNDS)  # lets the clocks ramp up
    rounds = [_round(runner, reference.feeds, seconds / ROUNDS) for _ in range(ROUNDS)]
    times = list(itertools.chain(*rounds))
    report = runner.report()
    verdict = reference.check(outputs, report["precision"])
    if verdict.agrees and not reference.is_stateful:
        verdict = reference.check(_outputs(runner, reference.feeds), report["precision"])
    return Measurement(
        startup_ms=1e3 * startup,
        median_us=min(float(np.median(one)) for one in rounds),
        p99_us=float(np.percentile(times, 99)),
        calls=len(times),
        error=verdict.error,
        limit=verdict.limit,
        report=report,
    )
