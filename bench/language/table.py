"""Prints the records of language models."""

from collections.abc import Sequence

from bench.table import Record

_ROW = "{:<32}{:<20}{:>9}{:>9}{:>8}{:>9}{:>6}{:>7}{:>8}{:>8}{:>7}  {}"
HEADING = "\n".join(
    _ROW.format(*line, "").rstrip()
    for line in (
        ("", "", "prefill", "token", "tokens", "weights", "% of", "dis-", "device", "start", ""),
        ("model", "runner", "us", "us", "/s", "GB/s", "card", "patch", "MB", "ms", "error"),
    )
)


def _notes(record: Record) -> list[str]:
    report = record["report"]
    notes = list(report.get("notes", ()))
    if declined := report.get("ops_declined"):
        notes.append(f"{len(declined)} ops on the CPU")
    if report.get("overflowed"):
        notes.append("fell back to f32")
    if record.get("agrees") is False:
        notes.append(f"WRONG: the limit is {record['limit']}" if "limit" in record else "unchecked")
    return notes


def row(record: Record) -> str:
    if "failure" in record:
        return f"{record['model']:<32}{record['runner']:<20}did not run: {record['failure']}"
    report, rate, bandwidth = record["report"], record.get("weight_rate"), record.get("bandwidth")
    return _ROW.format(
        record["model"],
        record["runner"],
        f"{record['prefill_us']:.0f}",
        f"{record['decode_us']:.0f}",
        f"{1e6 / record['decode_us']:.0f}",
        f"{rate / 1e9:.1f}" if rate else "-",
        f"{100 * rate / bandwidth:.0f}" if rate and bandwidth else "-",
        report.get("kernels", "-"),
        f"{report['device_bytes'] / 1e6:.1f}" if "device_bytes" in report else "-",
        f"{record['startup_ms']:.0f}",
        f"{record['error']:.0e}" if "error" in record else "-",
        "; ".join(_notes(record)),
    ).rstrip()


def summary(records: Sequence[Record]) -> str:
    timed = [record for record in records if "failure" not in record]
    lines = [f"{record['runner']:<20}on {record['report']['device']}" for record in timed]
    rates = [record["bandwidth"] for record in timed if record.get("bandwidth")]
    lines += [
        f"The card copies at {rate / 1e9:.0f} GB/s, reads and writes together." for rate in rates
    ]
    return "\n".join(["", *dict.fromkeys(lines)])
