"""Draws a chart as SVG or PDF with Matplotlib, which is imported only here."""

import io
import os
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lab.analysis.statistics.intervals import Interval
from lab.core.text import printable
from lab.reports.export.plots import Axis, Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = ["#2a62c9", "#d9730d", "#12876f", "#a349a4", "#c23b4b", "#6b7280", "#8a6d1d", "#0e8fb3"]
# One fewer than the colours, so that 56 conditions all differ. They also tell conditions apart in grey.
_MARKERS = "osD^vPX"
_DASHES = ["solid", "dotted", "dashed", "dashdot"]
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lab",  # or its ids are random
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
_WIDTH, _LETTERS_A_LINE = 6, 84


def draw(plot: Plot, labels: Sequence[str], notes: Sequence[str], kind: str) -> bytes:
    """`labels` name the conditions. The same run always gives the same bytes."""
    os.environ.pop("MPLBACKEND", None)  # a notebook sets one that this environment may lack, and none is needed
    from matplotlib import style

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        out, undated = io.BytesIO(), {"Date" if kind == "svg" else "CreationDate": None}
        figure(plot, labels, notes).savefig(out, format=kind, metadata=undated, bbox_inches="tight")
    return out.getvalue()


def figure(plot: Plot, labels: Sequence[str], notes: Sequence[str]) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.transforms import ScaledTranslation

    drawn = [series for series in plot.series if series.points]
    conditions, lines = (list(dict.fromkeys(getattr(s, key) for s in drawn)) for key in ("condition", "line"))
    made = Figure(figsize=(_WIDTH, max(3, len(plot.y.names) * (0.2 + 0.1 * len(conditions)))))
    axes, share, key = made.subplots(), 1 / len(conditions), []
    low, high = (end(point.x or 0 for series in drawn for point in series.points) for end in (min, max))
    for series in drawn:
        x, y = [point.x or 0 for point in series.points], [point.y or 0 for point in series.points]
        # Conditions stand a little apart, or their bars would hide each other.
        apart = (conditions.index(series.condition) + 0.5) * share - 0.5
        y = [at + 0.7 * apart for at in y] if plot.y.names else y
        if plot.joined:
            x = [
                at * (high / low) ** (apart / 30) if plot.x.log and low > 0 else at + (high - low) * apart / 30
                for at in x
            ]
        colour = _COLOURS[series.condition % len(_COLOURS)]
        handle: Any
        if plot.bars:
            handle = axes.barh(y, x, height=0.7 * share, color=colour)
            axes.bar_label(handle, padding=2, fontsize=7)
        else:
            dash = _DASHES[lines.index(series.line) % len(_DASHES)] if plot.joined else "none"
            marker = _MARKERS[series.condition % len(_MARKERS)]
            (handle,) = axes.plot(x, y, color=colour, marker=marker, markersize=5, linestyle=dash, linewidth=1.2)
            axes.hlines(*_bars(y, [point.xs for point in series.points]), color=colour, linewidth=1, alpha=0.6)
            axes.vlines(*_bars(x, [point.ys for point in series.points]), color=colour, linewidth=1, alpha=0.6)
        key.append((handle, _text(labels[series.condition] + f": {series.line}" * (len(lines) > 1))))
    _set_up(axes, "x", plot.x, whole=plot.bars)
    _set_up(axes, "y", plot.y)
    below: dict[str, Any] = {
        "xy": (0, 0),
        "textcoords": "offset points",
        "va": "top",
        "fontsize": 7,
        "color": "#4b5565",
    }
    under_the_axis = axes.transAxes + ScaledTranslation(0, -0.5, made.dpi_scale_trans)
    handles, names = zip(*key, strict=True)
    legend = axes.legend(
        handles,
        names,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=under_the_axis,
        frameon=False,
        fontsize=8,
    )
    axes.annotate("\n".join(map(_text, [plot.note, *notes])), xycoords=legend, xytext=(4, -2), **below)
    return made


def _bars(places: list[float], intervals: list[Interval | None]) -> tuple[list[float], list[float], list[float]]:
    """The places, the lower ends and the upper ends."""
    known = [(at, *ends) for at, ends in zip(places, intervals, strict=True) if ends]
    return [bar[0] for bar in known], [bar[1] for bar in known], [bar[2] for bar in known]


def _set_up(axes: "Axes", side: str, axis: Axis, whole: bool = False) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    drawn = getattr(axes, f"{side}axis")
    drawn.set_label_text(_text(axis.title))
    if axis.names:
        drawn.set_ticks(range(len(axis.names)), list(map(_text, axis.names)))
        axes.update({f"{side}lim": (len(axis.names) - 0.5, -0.5)})
        return
    if axis.log:
        axes.update({f"{side}scale": "log"})
        low, high = drawn.get_view_interval()
        drawn.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    elif axis.limits:
        axes.update({f"{side}lim": axis.limits})
    elif not axis.ticks:  # a scale that left out 0 would make a small difference look large
        (axes.axvline if side == "x" else axes.axhline)(0, color="#9aa3b2", linewidth=0.8, zorder=1)
        axes.update_datalim([(0, 0)], updatex=side == "x", updatey=side == "y")
        axes.autoscale_view()
    if axis.ticks:
        drawn.set_ticks(axis.ticks)
    elif whole:
        drawn.set_major_locator(MaxNLocator(integer=True))
        axes.update({f"{side}lim": (0, max(1, drawn.get_view_interval()[1]))})
    drawn.set_minor_locator(NullLocator())
    drawn.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:,.10g}".replace("-", "\N{MINUS SIGN}"))
    drawn.grid(color="#eef0f4")


def _text(given: str) -> str:
    plain = printable(given).translate(dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd"))  # XML allows neither
    return textwrap.fill(plain, _LETTERS_A_LINE, max_lines=4, break_on_hyphens=False)
