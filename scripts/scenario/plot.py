# SPDX-License-Identifier: GPL-2.0
"""Draws a column for each run, and a row for each quantity over time."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .results import Result, Series
from .tables import growth

Array = NDArray[np.float64]

# Okabe and Ito's palette, which colour-blind readers can tell apart
FLOW_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#8c7a00", "k"]
PORT_COLOURS = ["#332288", "#aa4499", "#44aa99", "#999933"]

# A message counts when all of it has arrived, so a steady point needs many messages.
MESSAGES_PER_POINT = 16
POINTS = 100

STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "axes.axisbelow": True,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "text.parse_math": False,
}


def averaging_window(result: Result) -> float:
    """The seconds that a point of a rate is averaged over."""
    seconds = result.times[-1]
    size = max(flow.flow.settings["size"].number for flow in result.flows)
    mbps = float(np.mean([np.mean(flow.rates) for flow in result.flows]))
    steady = MESSAGES_PER_POINT * size * 8e-6 / mbps if mbps else 0
    return min(max(steady, seconds / POINTS), seconds / 25)


def slope(result: Result, totals: Series | Array) -> Array:
    """How fast a running total grows around each sample."""
    times, half = np.array(result.times), averaging_window(result) / 2
    early, late = np.maximum(times - half, times[0]), np.minimum(times + half, times[-1])
    change = np.interp(late, times, totals) - np.interp(early, times, totals)
    return np.asarray(change / (late - early), dtype=np.float64)


def add_legend(row: list[Axes]) -> None:
    lines = {str(line.get_label()): line for axes in row for line in axes.get_lines()}
    named = {name: line for name, line in lines.items() if not name.startswith("_")}
    if named:
        labels = [name.replace(">", " → ") for name in named]
        row[-1].legend(named.values(), labels, loc="upper left", bbox_to_anchor=(1.01, 1.04))


def fit_height(row: list[Axes], floor: float) -> None:
    """Flows start at line rate. Cut that spike off, if it would flatten all that follows."""
    curves = [[np.asarray(line.get_ydata()) for line in axes.get_lines()] for axes in row]
    peaks = [max((curve.max() for curve in column), default=0) for column in curves]
    later = max(curve[len(curve) // 10 :].max() for column in curves for curve in column)
    top = 1.35 * max(later if 0 < later < max(peaks) / 3 else max(peaks), floor)
    row[0].set_ylim(top=top)
    for axes, peak in zip(row, peaks, strict=True):
        if peak > top:
            axes.text(0.05, 0.97, f"↑ {peak:,.0f}", transform=axes.transAxes, va="top", color="0.3")


def draw_flows(row: list[Axes], results: list[Result]) -> None:
    names = list(dict.fromkeys(flow.name for result in results for flow in result.flows))
    for axes, result in zip(row, results, strict=True):
        intervals = np.diff(result.times, prepend=0)
        rates = [slope(result, np.cumsum(intervals * flow.rates)) for flow in result.flows]
        for flow, rate in zip(result.flows, rates, strict=True):
            colour = FLOW_COLOURS[names.index(flow.name) % len(FLOW_COLOURS)]
            label = flow.name if len(names) <= len(FLOW_COLOURS) else None
            axes.plot(result.times, rate, color=colour, label=label)
        # A sum means something only where the flows meet.
        if len(rates) > 1 and len({flow.flow.sink for flow in result.flows}) == 1:
            axes.plot(result.times, np.sum(rates, axis=0), color="0.6", label="total", zorder=1.5)
    row[0].set_ylabel("goodput, Mb/s")


def draw_queues(row: list[Axes], results: list[Result]) -> None:
    """Draws the longest switch queues. A host's own queue is not part of the network."""
    weight: dict[str, float] = {}
    for result in results:
        for port in result.net.ports.values():
            if port.node in result.net.switches:
                mean = float(np.mean(result.ports[port.name]["queue"]))
                weight[port.name] = max(weight.get(port.name, 0), mean)
    ranked = sorted(weight, key=weight.__getitem__, reverse=True)[: len(PORT_COLOURS)]
    shown = [name for name in ranked if weight[name] >= weight[ranked[0]] / 10]
    for axes, result in zip(row, results, strict=True):
        for name, colour in zip(shown, PORT_COLOURS, strict=False):
            if name in result.ports:
                queue = np.array(result.ports[name]["queue"]) / 1000
                axes.plot(result.times, queue, color=colour, label=name, linewidth=0.9)
    fit_height(row, 10)
    row[0].set_ylabel("queue, kB")


def counter_drawer(key: str, label: str, colour: str) -> Callable[[list[Axes], list[Result]], None]:
    """Draws the rate of a counter, added up over all ports."""

    def draw(row: list[Axes], results: list[Result]) -> None:
        for axes, result in zip(row, results, strict=True):
            totals = np.sum([port[key] for port in result.ports.values()], axis=0)
            rate = slope(result, totals)
            axes.fill_between(result.times, rate, color=colour, alpha=0.25, linewidth=0)
            axes.plot(result.times, rate, color=colour, linewidth=0.9)
            count = f"{totals[-1] - totals[0]:,.0f} in all"
            axes.text(0.99, 0.97, count, transform=axes.transAxes, ha="right", va="top")
        fit_height(row, 10)
        row[0].set_ylabel(label)

    return draw


def mark_column(column: list[Axes], result: Result) -> None:
    column[0].set_title(result.net.label)
    column[-1].set_xlabel("seconds of counted time")
    column[-1].set_xlim(0, result.times[-1])
    for storm in result.net.storms:
        start, stop = storm.start / 1e6, storm.stop / 1e6
        for axes in column:
            axes.axvspan(start, stop, color="#d55e00", alpha=0.08, linewidth=0)
        place = column[0].get_xaxis_transform()
        column[0].text(start, 0.99, f" {storm.host} pauses", transform=place, va="top", color="0.3")


def draw(title: str, results: list[Result], path: Path) -> None:
    rows = [
        (draw_flows, 2.4),
        (draw_queues, 1.2),
        (counter_drawer("marks", "marks/s", "#0072b2"), 0.9),
        (counter_drawer("pauses", "pauses/s", "#d55e00"), 0.9),
    ]
    if any(growth(port["drops"]) for result in results for port in result.ports.values()):
        rows.append((counter_drawer("drops", "drops/s", "0.2"), 0.9))
    heights = [height for _, height in rows]

    with matplotlib.rc_context(STYLE):
        size = max(3.9 * len(results), 6.5) + 1.7, sum(heights) + 1.2
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title, fontsize=11, wrap=True)
        grid = figure.subplots(
            len(rows),
            len(results),
            sharex="col",
            sharey="row",
            squeeze=False,
            height_ratios=heights,
        )
        for (draw_row, _), row in zip(rows, grid, strict=True):
            draw_row(list(row), results)
            row[0].set_ylim(bottom=0)
            add_legend(list(row))
        grid[0][0].set_ylim(top=grid[0][0].get_ylim()[1] * 1.06)
        for column, result in zip(grid.T, results, strict=True):
            mark_column(list(column), result)
        figure.align_ylabels()
        figure.savefig(path, dpi=110)
