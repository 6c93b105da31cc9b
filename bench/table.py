"""Prints records. One is a model, a runner, and either a measurement's fields or a `failure`."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

Record = dict[str, Any]

_ROW = "{:<38}{:<13}{:>8}{:>8}{:>8}{:>8}{:>6}{:>7}{:>7}{:>7}{:>8}  {}"
HEADING = "\n".join(
    _ROW.format(*line, "").rstrip()
    for line in (
        ("", "", "p50", "p99", "CPU", "floor", "dis-", "device", "needed", "start", ""),
        ("model", "runner", "us", "us", "us", "us", "patch", "MB", "MB", "ms", "error"),
    )
)


def _floor(parts: dict[str, float]) -> str:
    largest = max(parts, key=parts.__getitem__)
    return f"{parts[largest]:.0f} {largest[0]}"


def row(record: Record) -> str:
    if "failure" in record:
        return f"{record['model']:<38}{record['runner']:<13}did not run: {record['failure']}"
    report = record["report"]
    notes = list(report.get("notes", ()))
    if declined := report.get("ops_declined"):
        notes.append(f"{len(declined)} ops on the CPU")
    if not record["agrees"]:
        notes.append(f"WRONG: the limit is {record['limit']:.2g}")
    if "floor_failure" in record:
        notes.append(f"no floor: {record['floor_failure']}")
    return _ROW.format(
        record["model"],
        record["runner"],
        *(f"{record[key]:.0f}" for key in ("median_us", "p99_us", "cpu_us")),
        _floor(record["floor_us"]) if "floor_us" in record else "-",
        report.get("kernels", "-"),
        f"{report['device_bytes'] / 1e6:.1f}" if "device_bytes" in report else "-",
        f"{record['needed_bytes'] / 1e6:.1f}" if "needed_bytes" in record else "-",
        f"{record['startup_ms']:.0f}",
        f"{record['error']:.0e}",
        "; ".join(notes),
    ).rstrip()


def distinct(records: Sequence[Record], key: str) -> list[str]:
    return list(dict.fromkeys(record[key] for record in records))


def summary(records: Sequence[Record]) -> str:
    """Each runner's device, and its geometric mean over the models that it answered rightly."""
    models = len(distinct(records, "model"))
    timed = [record for record in records if "failure" not in record]
    lines = [""]
    for runner in distinct(timed, "runner"):
        own = [record for record in timed if record["runner"] == runner]
        medians = [record["median_us"] for record in own if record["agrees"]]
        mean = ""
        if models > 1 and medians:
            mean = f"geometric mean {geometric_mean(medians):.0f} us"
            mean += f" over {len(medians)} of {models} models, "
        lines.append(f"{runner:<13}{mean}on {own[0]['report']['device']}")
    if any("floor_us" in record for record in records):
        lines.append("The floor is the largest of (l)aunch, (c)opy and (a)rithmetic time.")
    return "\n".join(lines)
