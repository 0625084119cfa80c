# SPDX-License-Identifier: GPL-2.0
"""Lays out a column for each run, and a row for each quantity that the runs have."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import panels
from .panels import Panel, Row
from .results import Result
from .style import BLUE, DPI, GREEN, PINK, RED, STYLE
from .values import SECOND, show_time, time_unit

MOST_CAPTIONS = 4
LONGEST_TITLE = 36  # in characters, for a column


def rows_over_time(results: list[Result]) -> Iterator[tuple[Callable[[Row], None], float]]:
    """Each row's function, and its height in inches."""
    if any(result.flows for result in results):
        yield panels.draw_goodput, 1.9
    if any(r.net.transfers or r.programs or len(r.flows) > 8 for r in results):
        yield panels.draw_throughput, 1.3
    yield panels.draw_queues, 1.3
    if any(len(result.round_trips) for result in results):
        yield panels.draw_round_trips, 0.9
    yield partial(panels.draw_counts, colours={"marks": BLUE, "CNPs": GREEN}), 0.8
    yield partial(panels.draw_counts, colours={"pauses": RED}), 0.8
    if any(result.growth("drops").any() or result.retransmissions[-1] for result in results):
        yield partial(panels.draw_counts, colours={"drops": "0.2", "retransmissions": PINK}), 0.8
    yield panels.draw_loads, 1.4


def happenings(result: Result) -> Iterator[tuple[float, float, str, str]]:
    """The start, end, caption and colour of what is marked across a column."""
    net = result.net
    for each in net.collectives:
        start, end = result.completions.span(each)
        if not np.isnan(end):
            yield start, end, f"{each.name}: {show_time((end - start) * SECOND)}", BLUE
    for storm in net.storms:
        begins, ends = net.span(storm.settings)
        yield begins / SECOND, ends / SECOND, f"{storm.host} pauses", RED
    for event in net.events:
        if event.time < result.length * SECOND:
            yield event.time / SECOND, event.time / SECOND, event.text, "0.2"


def mark_column(column: list[Panel]) -> None:
    first = column[0]
    for n, (start, end, caption, colour) in enumerate(happenings(first.result)):
        start, end = start * first.per_second, end * first.per_second
        for axes in (panel.axes for panel in column):
            if start == end:
                axes.axvline(start, color=colour, linewidth=0.7, linestyle="-.")
            elif colour == RED or axes is first.axes:
                axes.axvspan(start, end, color=colour, alpha=0.08, linewidth=0)
        if n < MOST_CAPTIONS:
            is_late = start > first.times[-1] * 0.7
            first.axes.text(
                start,
                0.99 - 0.11 * n,
                f" {caption} ",
                transform=first.axes.get_xaxis_transform(),
                ha="right" if is_late else "left",
                va="top",
                color="0.2",
                size=8,
            )


def add_legend(row: list[Axes]) -> None:
    named: dict[str, Artist] = {}
    for axes in row:
        handles, labels = axes.get_legend_handles_labels()
        named |= dict(zip(labels, handles, strict=True))
    if named:
        row[-1].legend(
            named.values(), named, loc="upper left", bbox_to_anchor=(1.01, 1.08), fontsize=8
        )


def column_title(result: Result) -> str:
    label = result.net.label
    return label.replace(", ", "\n") if len(label) > LONGEST_TITLE else label


def draw(title: str, results: list[Result], path: Path) -> None:
    rows = list(rows_over_time(results))
    timed = len(rows)
    if any("success" in result.completions.statuses for result in results):
        rows.append((panels.draw_slowdowns, 2.0))
    heights = [height for _, height in rows]
    factor, unit = time_unit(max(result.length for result in results) * SECOND)

    with matplotlib.rc_context(STYLE):
        size = max(3.9 * len(results), 7) + 2.2, sum(heights) + 0.15 * len(rows) + 1.2
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title, fontsize=11, wrap=True)
        shape = len(rows), len(results)
        grid = figure.subplots(*shape, sharey="row", squeeze=False, height_ratios=heights)
        cells = [
            [Panel(axes, r, SECOND / factor) for axes, r in zip(row, results, strict=True)]
            for row in grid
        ]
        for (draw_row, _), row in zip(rows, cells, strict=True):
            draw_row(row)
            add_legend([panel.axes for panel in row])
        for column in map(list, zip(*cells[:timed], strict=True)):
            mark_column(column)
            column[0].axes.set_title(column_title(column[0].result))
            column[-1].axes.set_xlabel(f"time, {unit}")
            for panel in column:
                panel.axes.set_xlim(0, panel.times[-1])
                panel.axes.tick_params(labelbottom=panel is column[-1])
        figure.align_ylabels()
        figure.savefig(path, dpi=DPI)
