"""Measures one way of running one model."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.accuracy import Reference
from bench.peers import Peer, Runner, Timed
from modelkit import Array

ROUNDS = 5


@dataclass(frozen=True)
class Timing:
    median_us: float
    p99_us: float
    cpu_us: float
    calls: int


@dataclass(frozen=True)
class Measurement(Timing):
    startup_ms: float
    error: float
    limit: float
    agrees: bool
    report: dict[str, Any]


def _round(runner: Timed, feeds: list[list[Array]], seconds: float) -> Array:
    """Elapsed and CPU seconds for each call, cycling through the feeds until time is up."""
    times: list[tuple[float, float]] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        for feed in feeds:
            runner.write(feed)
            cpu_start = time.process_time()
            start = time.perf_counter()
            runner.invoke()
            times.append((time.perf_counter() - start, time.process_time() - cpu_start))
    return np.array(times)


def time_calls(runner: Timed, feeds: list[list[Array]], seconds: float) -> Timing:
    """The median is the best round's. CPU time is the mean for a call, summed over all threads."""
    _round(runner, feeds, seconds / ROUNDS)  # lets the clocks ramp up
    rounds = [1e6 * _round(runner, feeds, seconds / ROUNDS) for _ in range(ROUNDS)]
    elapsed, cpu = np.concatenate(rounds).T
    return Timing(
        median_us=min(float(np.median(one[:, 0])) for one in rounds),
        p99_us=float(np.percentile(elapsed, 99)),
        cpu_us=float(cpu.mean()),
        calls=len(elapsed),
    )


def _outputs(runner: Runner, feeds: list[list[Array]]) -> list[list[Array]]:
    outputs = []
    for feed in feeds:
        runner.write(feed)
        runner.invoke()
        outputs.append(runner.read())
    return outputs


def measure(peer: Peer, model: Path, reference: Reference, seconds: float) -> Measurement:
    """Start-up runs from loading to the first answer. Answers are checked before and after."""
    start = time.perf_counter()
    runner = peer(model)
    outputs = _outputs(runner, reference.feeds[:1])
    startup = time.perf_counter() - start
    outputs += _outputs(runner, reference.feeds[1:])

    timing = time_calls(runner, reference.feeds, seconds)
    report = runner.report()
    verdict = reference.check(outputs, report["precision"])
    if verdict.agrees and not reference.is_stateful:
        verdict = reference.check(_outputs(runner, reference.feeds), report["precision"])
    return Measurement(
        **vars(timing),
        startup_ms=1e3 * startup,
        error=verdict.error,
        limit=verdict.limit,
        agrees=verdict.agrees,
        report=report,
    )
