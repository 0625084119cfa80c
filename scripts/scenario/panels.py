# SPDX-License-Identifier: GPL-2.0
"""Each function draws one quantity: a row of the plot, with a panel for each run."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import NDArray

from .results import Array, Result
from .style import BLUE, COLOURS, GREEN, ORANGE, RED
from .tables import percentile
from .traffic import message_size
from .values import SECOND, figure, rate_unit, show_size, time_unit

PORT_COLOURS = ["#332288", "#aa4499", "#44aa99"]

# A message counts when all of it has arrived, so a steady point needs many messages.
MESSAGES_PER_POINT = 16
POINTS = 100
FLOWS_PER_BIN, MOST_BINS = 100, 20


@dataclass
class Panel:
    axes: Axes
    result: Result
    per_second: float  # the time axis's units

    @property
    def times(self) -> Array:
        return self.result.times * self.per_second


Row = list[Panel]


def averaging_window(result: Result) -> float:
    """The seconds that a point of a rate is averaged over."""
    steady = 0.0
    if result.flows and (mbps := float(np.mean([np.mean(flow.rates) for flow in result.flows]))):
        size = max(message_size(result.net, flow.flow) for flow in result.flows)
        steady = MESSAGES_PER_POINT * size * 8e-6 / mbps
    return min(max(steady, result.length / POINTS), result.length / 25)


def slope(result: Result, totals: Array, window: float = 0) -> Array:
    """How fast a running total grows around each sample."""
    times, half = result.times, (window or result.length / POINTS) / 2
    early, late = np.maximum(times - half, times[0]), np.minimum(times + half, times[-1])
    change = np.interp(late, times, totals) - np.interp(early, times, totals)
    return np.asarray(change / (late - early), dtype=np.float64)


def arrow(name: str) -> str:
    return name.replace(">", " → ")


def fit_height(row: Row, floor: float) -> None:
    """Flows start at line rate. Cut that spike off, if it would flatten all that follows."""
    curves = [[np.asarray(line.get_ydata()) for line in panel.axes.get_lines()] for panel in row]
    peaks = [max((curve.max() for curve in column), default=0) for column in curves]
    later = max((c[len(c) // 10 :].max() for column in curves for c in column), default=0)
    top = 1.35 * max(later if 0 < later < max(peaks) / 3 else max(peaks), floor)
    row[0].axes.set_ylim(0, top)
    for axes, peak in zip((panel.axes for panel in row), peaks, strict=True):
        if peak > top:
            axes.text(0.05, 0.97, f"↑ {peak:,.0f}", transform=axes.transAxes, va="top", color="0.3")


def draw_goodput(row: Row) -> None:
    names = list(dict.fromkeys(flow.name for panel in row for flow in panel.result.flows))
    factor, unit = rate_unit(max(f.rates.mean() for p in row for f in p.result.flows) * 4)
    for panel in row:
        axes, result = panel.axes, panel.result
        if not result.flows:
            continue
        intervals, window = np.diff(result.times, prepend=0), averaging_window(result)
        rates = [
            slope(result, np.cumsum(intervals * f.rates), window) / factor for f in result.flows
        ]
        if len(names) > len(COLOURS):
            least, median, most = np.percentile(rates, (0, 50, 100), axis=0)
            band = "slowest to fastest"
            axes.fill_between(panel.times, least, most, label=band, color=BLUE, alpha=0.2, lw=0)
            axes.plot(panel.times, median, color=BLUE, label="the median flow")
            continue
        for flow, rate in zip(result.flows, rates, strict=True):
            axes.plot(
                panel.times, rate, color=COLOURS[names.index(flow.name)], label=arrow(flow.name)
            )
        # A sum means something only where the flows meet.
        if len(rates) > 1 and len({flow.flow.sink for flow in result.flows}) == 1:
            axes.plot(panel.times, np.sum(rates, axis=0), color="0.6", label="total", zorder=1.5)
    row[0].axes.set_ylim(0, row[0].axes.get_ylim()[1] * 1.06)
    row[0].axes.set_ylabel(f"goodput, {unit}")


def draw_throughput(row: Row) -> None:
    rates = []
    for result in (panel.result for panel in row):
        to_hosts = [port.peer in result.net.hosts for port in result.ports]
        rates.append(slope(result, result.counters["bytes"][to_hosts].sum(axis=0)) * 8e-6)
    factor, unit = rate_unit(max(rate.max() for rate in rates))
    for panel, rate in zip(row, rates, strict=True):
        panel.axes.plot(panel.times, rate / factor, color="0.25", label="to all hosts")
    row[0].axes.set_ylim(0, row[0].axes.get_ylim()[1] * 1.15)
    row[0].axes.set_ylabel(f"throughput, {unit}")


def draw_thresholds(panel: Panel, index: int, top: float) -> None:
    port = panel.result.ports[index]
    sizes = port.thresholds()
    marks = port.settings["ecn"].number or port.settings["boundary"].number
    pauses = port.settings["pfc"].number and not port.settings["boundary"].number
    for name, label, applies, colour, dashes in (
        ("kmin", "Kmin", marks, GREEN, ":"),
        ("kmax", "Kmax", marks, GREEN, "--"),
        ("xoff", "XOFF, for each input", pauses, RED, "--"),
    ):
        size = sizes[name] / 1000
        if applies and size:
            label = f"{label}: {size:,.0f} kB ↑" if size > top else label
            panel.axes.axhline(size, color=colour, linestyle=dashes, linewidth=0.9, label=label)


def draw_queues(row: Row) -> None:
    """Draws the longest switch queues, and the thresholds of the very longest."""
    weight: dict[str, float] = {}
    for result in (panel.result for panel in row):
        for i in result.by_queue()[: len(PORT_COLOURS)]:
            name = result.ports[i].name
            weight[name] = max(weight.get(name, 0), result.counters["queue"][i].mean())
    ranked = sorted(weight, key=weight.__getitem__, reverse=True)[: len(PORT_COLOURS)]
    shown = [name for name in ranked if weight[name] >= weight[ranked[0]] / 10]
    for panel in row:
        queues = dict(
            zip((p.name for p in panel.result.ports), panel.result.counters["queue"], strict=True)
        )
        for name, colour in zip(shown, PORT_COLOURS, strict=False):
            if name in queues:
                queue = queues[name] / 1000
                panel.axes.plot(panel.times, queue, color=colour, label=arrow(name), linewidth=0.9)
    longest = [panel.result.by_queue()[0] for panel in row]
    fit_height(row, row[0].result.ports[longest[0]].thresholds()["kmax"] / 1000)
    for panel, index in zip(row, longest, strict=True):
        draw_thresholds(panel, index, row[0].axes.get_ylim()[1])
    row[0].axes.set_ylabel("queue, kB")


def draw_round_trips(row: Row) -> None:
    all_trips = np.concatenate([panel.result.round_trips[:, 1] for panel in row])
    factor, unit = time_unit(percentile(all_trips, 99) * SECOND)
    for panel in row:
        when, trips = panel.result.round_trips.T
        if not len(when):
            continue
        moments, firsts = np.unique(when, return_index=True)
        groups = np.split(trips * SECOND / factor, firsts[1:])
        for name, reduce, colour in ("longest", np.max, ORANGE), ("median", np.median, BLUE):
            heights = [reduce(group) for group in groups]
            panel.axes.plot(
                moments * panel.per_second, heights, color=colour, label=name, linewidth=0.9
            )
    fit_height(row, 1)
    row[0].axes.set_ylabel(f"round trip, {unit}")


def running_totals(result: Result, name: str) -> Array:
    if name in ("CNPs", "retransmissions"):
        return result.cnps if name == "CNPs" else result.retransmissions
    return np.asarray(result.counters[name].sum(axis=0))


def draw_counts(row: Row, colours: dict[str, str]) -> None:
    """Draws the rates of some counters, each added up over the whole network."""
    unit = time_unit(SECOND / row[0].per_second)[1]
    for panel in row:
        axes, counts = panel.axes, []
        for name, colour in colours.items():
            totals = running_totals(panel.result, name)
            rate = slope(panel.result, totals) / panel.per_second
            axes.fill_between(panel.times, rate, color=colour, alpha=0.15, linewidth=0)
            axes.plot(panel.times, rate, color=colour, linewidth=0.9, label=name)
            counts.append(f"{totals[-1] - totals[0]:,.0f} {name}")
        axes.text(0.99, 0.97, ", ".join(counts), transform=axes.transAxes, ha="right", va="top")
    fit_height(row, 1)
    row[0].axes.set_ylabel(f"per {unit}")


def draw_loads(row: Row) -> None:
    """A stripe for each port: those from hosts, those between switches, and those to hosts."""
    for panel in row:
        axes, result, hosts = panel.axes, panel.result, panel.result.net.hosts
        kinds = np.array([(p.node not in hosts) + (p.peer in hosts) for p in result.ports])
        ups = np.array([port.side for port in result.ports])
        order = np.lexsort((ups, kinds))
        sent, possible = result.wire_bits(), result.possible_bits()
        loads = [slope(result, sent[i]) / slope(result, possible[i]) * 100 for i in order]
        extent = 0, panel.times[-1], 1, 0
        image = axes.imshow(
            loads, "Blues", aspect="auto", extent=extent, vmin=0, vmax=100, interpolation="nearest"
        )
        axes.grid(False)
        edges = np.cumsum([0, *np.bincount(kinds)]) / len(kinds)
        for edge in edges[1:-1]:
            axes.axhline(edge, color="0.3", linewidth=0.6)
        if panel is row[0]:
            names = "from hosts", "between switches", "to hosts"
            ticks = {
                (a + b) / 2: n for a, b, n in zip(edges, edges[1:], names, strict=False) if a < b
            }
            axes.set_yticks(
                list(ticks), [name.replace(" ", "\n") for name in ticks.values()], size=8
            )
            axes.tick_params(axis="y", length=0)
    bar = row[-1].axes.inset_axes((1.02, 0, 0.025, 1))
    bar.figure.colorbar(image, cax=bar, label="each link's load, %")


def size_bins(sizes: Array) -> list[NDArray[np.intp]]:
    """The indices of the flows, in bins of equally many. Flows of one size stay together."""
    order = np.argsort(sizes, kind="stable")
    count = min(max(len(sizes) // FLOWS_PER_BIN, 3), MOST_BINS)
    limits = np.unique(np.quantile(sizes, np.arange(1, count) / count, method="higher"))
    return [part for part in np.split(order, np.searchsorted(sizes[order], limits)) if len(part)]


def draw_by_size(axes: Axes, sizes: Array, slowdowns: Array) -> None:
    axes.scatter(sizes, slowdowns, s=4, color="0.75", linewidths=0, label="a flow")
    bins = size_bins(sizes)
    middles = [np.median(sizes[each]) for each in bins]
    for percent, name, colour in (99, "99 %", RED), (95, "95 %", ORANGE), (50, "median", BLUE):
        heights = [percentile(slowdowns[each], percent) for each in bins]
        axes.plot(middles, heights, color=colour, marker="o", markersize=3, label=name)
    axes.set(xscale="log", xlabel="flow size")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: show_size(size)))
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_by_rank(axes: Axes, size: float, slowdowns: Array) -> None:
    axes.stairs(np.sort(slowdowns), np.linspace(0, 100, len(slowdowns) + 1), baseline=None, lw=1.2)
    axes.set(xlim=(0, 100), xlabel=f"percentile of the flows, each of {show_size(size)}")


def draw_slowdowns(row: Row) -> None:
    for panel in row:
        axes, done = panel.axes, panel.result.completions
        complete = ~np.isnan(done.times)
        sizes, slowdowns = done.sizes[complete], done.slowdowns[complete]
        if len(set(sizes)) > 1:
            draw_by_size(axes, sizes, slowdowns)
        elif len(sizes):
            draw_by_rank(axes, sizes[0], slowdowns)
        axes.set_yscale("log")
    axes = row[0].axes
    top = max(axes.get_ylim()[1], 2.2)
    axes.set_ylim(0.95, top)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if top < 300 else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda slowdown, _: figure(slowdown)))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_ylabel("slowdown")
