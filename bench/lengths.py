"""Runs BERT at many lengths, in f16 by default: the plans built, and times beside exact ones."""

import argparse
import sys
import time
from typing import Any

import litejet
import numpy as np

from bench.networks.bert import bert
from bench.options import add_delegate_options
from modelkit import Array, Kernels, open_model, run, serialize

VOCABULARY = 30522
MOST_PLANS = 10
MOST_TIME = 1.25
ERROR_LIMITS = {"f32": 1e-4, "mixed": 2e-2, "f16": 5e-2}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.lengths", description=__doc__)
    add = parser.add_argument
    add("--lengths", type=int, default=200, help="how many")
    add("--longest", type=int, default=512)
    add("--exact", type=int, default=16, help="how many of them also get an exact plan, for timing")
    add("--calls", type=int, default=50, help="timed at each of those")
    add("--width", type=int, default=768)
    add("--depth", type=int, default=12)
    add_delegate_options(parser)
    return parser.parse_args()


def sentence(length: int) -> list[Array]:
    ids = np.random.default_rng(length).integers(VOCABULARY, size=(1, length), dtype=np.int32)
    return [ids, np.ones((1, length), bool)]


def seconds_for(action: Any) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main() -> int:
    arguments = parse_arguments()
    options = {"precision": "f16", **dict(arguments.options)}
    sizes = VOCABULARY, arguments.width, arguments.depth, arguments.longest
    model = serialize(bert(1, min(128, arguments.longest), *sizes))
    lengths = np.random.default_rng(0).integers(1, arguments.longest + 1, arguments.lengths)

    delegate = litejet.load_delegate(**options)
    padded = open_model(model, delegate=delegate)
    weights = delegate.report()["weight_bytes"]
    firsts = [seconds_for(lambda n=n: run(padded, sentence(n))) for n in lengths]
    report = delegate.report()
    plans = report["plans_built"] + report["cache_hits"]
    print(f"{report['device']}, {report['backend']}, {report['precision']}")
    print(f"{len(lengths)} lengths: {plans} plans, {sum(firsts):.1f} s in all")
    print(f"Resizing and one call, median: {1e6 * np.median(firsts):.0f} us")
    print(f"Weights: {weights >> 20} MiB for one plan, {report['weight_bytes'] >> 20} MiB for all")
    print(f"All device memory: {report['device_bytes'] >> 20} MiB\n")

    print("| Length | Padded, us | Exact, us | Error |\n|---|---|---|---|")
    cpu = open_model(model, Kernels.XNNPACK)
    totals, worst = np.zeros(2), 0.0
    for part in np.array_split(np.sort(lengths), arguments.exact):
        feed = sentence(part[len(part) // 2])
        # The first resize of an interpreter always gets an exact plan.
        exact = open_model(model, delegate=litejet.load_delegate(**options))
        (got,), _, (want,) = (run(one, feed) for one in (padded, exact, cpu))
        error = float(np.linalg.norm(got - want) / np.linalg.norm(want))
        calls = [[seconds_for(x.invoke) for x in (padded, exact)] for _ in range(arguments.calls)]
        medians = 1e6 * np.median(calls, axis=0)
        totals, worst = totals + medians, float(np.maximum(worst, error))
        print(f"| {got.shape[1]} | {medians[0]:.0f} | {medians[1]:.0f} | {error:.1e} |", flush=True)
    ratio = totals[0] / totals[1]
    print(f"\nPadded plans take {ratio:.2f} times as long")
    is_met = plans <= MOST_PLANS and ratio <= MOST_TIME and report["weight_bytes"] <= 1.02 * weights
    return int(not (is_met and worst <= ERROR_LIMITS[report["precision"]]))


if __name__ == "__main__":
    sys.exit(main())
