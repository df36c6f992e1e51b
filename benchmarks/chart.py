"""A bar chart, as SVG, of every "times faster" result."""

import math
from html import escape

from benchmarks.results import FASTER

_WIDTH, _LABELS, _BARS, _ROW = 860, 290, 440, 20
_STYLE = """<style>
text { font: 13px system-ui, sans-serif; fill: #1f2933 } .title { font-weight: 600 }
.tick { fill: #7b8794; font-size: 11px } line { stroke: #d9dee3 }
.win { fill: #2a7f62 } .loss { fill: #c0432f }
</style>"""


def chart(sections):
    """`sections` maps a title to its results. The scale is logarithmic, and bars start at 1x."""
    sections = {
        title: ratios
        for title, results in sections.items()
        if (ratios := [result for result in results if result.unit == FASTER])
    }
    values = [1, 10, *(result.value for results in sections.values() for result in results)]
    low, high = math.log10(min(values)), math.log10(max(values))

    def place(value):
        return round(_LABELS + _BARS * (math.log10(value) - low) / (high - low), 1)

    parts, top = [], 0
    for title, results in sections.items():
        parts.append(f'<text class="title" x="12" y="{top + 26}">{escape(title)}</text>')
        top += 52
        for tick in (10**power for power in range(int(high) + 1)):
            x, bottom = place(tick), top + _ROW * len(results)
            parts.append(f'<line x1="{x}" x2="{x}" y1="{top - 4}" y2="{bottom}"/>')
            parts.append(f'<text class="tick" x="{x - 6}" y="{top - 8}">{tick:,}x</text>')
        for result in results:
            parts.append(_bar(result, top, *sorted([place(1), place(result.value)])))
            top += _ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {top + 14}">',
            _STYLE,
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _bar(result, top, left, right):
    return (
        f'<text x="{_LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(result.case)}</text>'
        f'<rect class="{"win" if result.value >= 1 else "loss"}" x="{left}" y="{top + 2}" '
        f'width="{max(right - left, 1):.1f}" height="{_ROW - 6}" rx="2"/>'
        f'<text x="{right + 6:.1f}" y="{top + 13}">'
        f"{escape(result.figure.removesuffix(f' {FASTER}'))}x</text>"
    )
