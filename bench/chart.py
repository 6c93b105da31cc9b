"""Draws median latencies as an SVG bar chart."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle

from bench.table import Record, distinct

WIDTH, MARGIN = 820, 12
NAMES_END, BARS_START, LONGEST_BAR = 340, 348, 400
LINE, BAR, GAP = 17, 12, 12
# Mid-tones, which show on white and on black alike.
INK, PEER_COLOUR = "#768390", "#98a1ab"
LITEJET_COLOURS = ("#2f81f7", "#2da44e", "#d4761a", "#a371f7", "#db61a2", "#1b9aaa")


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def _is_litejet(record: Record) -> bool:
    return "backend" in record["report"]


def _bars(records: Sequence[Record], top: int, colours: dict[str, str]) -> Iterator[str]:
    """One model's, scaled to its slowest runner."""
    slowest = max(record["median_us"] for record in records)
    yield _text(MARGIN, top + BAR - 2, records[0]["model"], 'font-weight="bold"')
    for place, record in enumerate(sorted(records, key=lambda record: record["median_us"])):
        y = top + place * LINE
        length = max(LONGEST_BAR * record["median_us"] / slowest, 1)
        name = "Litejet " * _is_litejet(record) + record["runner"]
        colour = colours.get(record["runner"], PEER_COLOUR)
        yield _text(NAMES_END, y + BAR - 2, name, 'text-anchor="end"')
        size = f'width="{length:.1f}" height="{BAR}"'
        yield f'<rect x="{BARS_START}" y="{y}" {size} fill="{colour}"/>'
        yield _text(BARS_START + length + 6, y + BAR - 2, f"{record['median_us']:,.0f}")


def chart(records: Sequence[Record]) -> str:
    """A runner that failed or gave a wrong answer gets no bar."""
    shown = [record for record in records if record.get("agrees")]
    litejet = [record for record in shown if _is_litejet(record)]
    colours = dict(zip(distinct(litejet, "runner"), cycle(LITEJET_COLOURS)))
    device = "".join(f" on {record['report']['device']}" for record in litejet[:1])
    title = f"Median latency in microseconds{device}"
    parts = [
        f"<title>{escape(title)}</title>",
        _text(MARGIN, 22, title, 'font-size="14" font-weight="bold"'),
        _text(MARGIN, 40, "Host memory to host memory. Each model has its own scale."),
    ]
    top = 60
    for model in distinct(shown, "model"):
        own = [record for record in shown if record["model"] == model]
        parts += _bars(own, top, colours)
        top += len(own) * LINE + GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
        f'viewBox="0 0 {WIDTH} {top}" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
