# SPDX-License-Identifier: GPL-2.0
"""The rows of the CSV files. A figure that a run does not have is an empty field."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .results import Array, Result
from .traffic import critical_path
from .values import SECOND

Row = dict[str, str]


def show(number: float, decimals: int = 0) -> str:
    return "" if np.isnan(number) else f"{number:.{decimals}f}"


def in_us(seconds: float) -> str:
    return show(seconds * 1e6, 3)


def percentile(values: Array, percent: float) -> float:
    """The least value that this share of them do not exceed."""
    return float(np.percentile(values, percent, method="inverted_cdf")) if len(values) else np.nan


def mean(values: Array) -> float:
    return float(np.mean(values)) if len(values) else np.nan


def flow_rows(result: Result) -> Iterator[Iterable[str]]:
    for flow in result.flows:
        yield flow.name, show(flow.goodput, 2), flow.status


def port_rows(result: Result) -> Iterator[Iterable[str]]:
    since, loads = result.settled, result.loads()
    mbps = result.growth("bytes", since) * 8e-6 / (result.length - result.times[since])
    marks, pauses, paused, drops, storms = map(
        result.growth, ("marks", "pauses", "paused", "drops", "storms")
    )
    for i, port in enumerate(result.ports):
        queue, sizes = result.counters["queue"][i, since:] / 1000, port.thresholds()
        yield (
            port.name,
            show(mbps[i], 2),
            *(show(percentile(queue, percent)) for percent in (50, 95, 100)),
            *map(show, (marks[i], pauses[i])),
            show(paused[i] / 1000, 3),
            *map(show, (drops[i], storms[i])),
            show(loads[i] * 100, 1),
            show(result.counters["peak"][i, -1] / 1000),
            *(show(sizes[name] / 1000 or np.nan, 1) for name in ("kmin", "kmax", "xoff")),
        )


def completion_rows(result: Result) -> Iterator[Iterable[str]]:
    done, slowdowns = result.completions, result.completions.slowdowns
    for i, transfer in enumerate(result.net.transfers):
        times = map(in_us, (done.starts[i], done.times[i], done.ideals[i]))
        ends = transfer.source, transfer.sink
        yield *ends, str(transfer.size), *times, show(slowdowns[i], 3), done.statuses[i]


def slowdown_figures(slowdowns: Array) -> list[str]:
    return [*(show(percentile(slowdowns, p), 2) for p in (50, 95, 99)), show(mean(slowdowns), 2)]


def slowdown_rows(result: Result) -> Iterator[Iterable[str]]:
    for name, slowdowns in result.completions.by_class().items():
        if len(slowdowns):
            yield name, str(len(slowdowns)), *slowdown_figures(slowdowns)


def collective_rows(result: Result) -> Iterator[Iterable[str]]:
    transfers = result.net.transfers
    for each in result.net.collectives:
        start, end = result.completions.span(each)
        ideal = critical_path(transfers, each.transfers) - transfers[each.transfers.start].start
        times = map(in_us, (start, end - start, ideal / SECOND))
        status = "unfinished" if np.isnan(end) else "success"
        yield each.name, *map(str, (each.hosts, each.size, each.steps)), *times, status


def program_rows(result: Result) -> Iterator[Iterable[str]]:
    for each in result.programs:
        yield str(each.number), each.program.host, in_us(each.time), each.status


def settled_round_trips(result: Result) -> Array:
    return np.asarray(result.round_trips[result.round_trips[:, 0] >= result.warmup, 1])


def goodput(result: Result) -> float:
    """A finite flow counts by the share of its time that lies after the warm-up.

    What a program delivers is not known, nor what a flow had delivered when it was cut off.
    """
    done, warmup = result.completions, result.warmup
    if not (result.flows or done.statuses) or "unfinished" in done.statuses:
        return np.nan
    shares = np.clip((done.starts + done.times - warmup) / done.times, 0, 1)
    return result.total + float(np.nansum(done.sizes * shares)) * 8e-6 / (result.length - warmup)


def run_rows(result: Result) -> Iterator[Iterable[str]]:
    net, done, round_trips = result.net, result.completions, settled_round_trips(result)
    statuses = [flow.status for flow in result.flows] + done.statuses
    completed = done.statuses.count("success")
    spans = np.array([done.span(each) for each in net.collectives] or [(np.nan, np.nan)])
    yield (
        net.label,
        net.options["profile"].text,
        str(net.scale),
        show(goodput(result), 2),
        show(result.jain if result.flows else np.nan, 4),
        *(show(result.growth(key).sum()) for key in ("marks", "pauses", "drops")),
        str(sum(status not in ("success", "unfinished", "not started") for status in statuses)),
        show(result.cpu * 100),
        str(net.seed),
        in_us(result.length),
        *map(str, (completed, len(done.statuses) - completed)),
        *slowdown_figures(done.between(0, np.inf)),
        in_us(np.max(spans[:, 1] - spans[:, 0])),
        *(show(percentile(round_trips, percent) * 1e6) for percent in (50, 99)),
        *(show(totals[-1] - totals[0]) for totals in (result.cnps, result.retransmissions)),
    )


def flow_samples(result: Result) -> Iterator[Iterable[str]]:
    for i, time in enumerate(result.times[1:], 1):
        for flow in result.flows:
            yield f"{time:f}", flow.name, f"{flow.rates[i]:.3f}"


def port_samples(result: Result) -> Iterator[Iterable[str]]:
    keys = "queue", "bytes", "marks", "pauses", "paused", "drops"
    cells = np.stack([result.counters[key].T for key in keys], axis=-1).astype(np.int64)
    names = [port.name for port in result.ports]
    for n, time in enumerate(result.times):
        for i, name in enumerate(names):
            yield f"{time:f}", name, *map(str, cells[n, i])


SLOWDOWNS = "slowdown_median slowdown_p95 slowdown_p99 slowdown_mean"

# Each file's columns after "run", and its rows
TABLES: dict[str, tuple[str, Callable[[Result], Iterator[Iterable[str]]]]] = {
    "runs": (
        "options profile scale goodput_mbps jain marks pause_frames drops failed_qps cpu_percent "
        f"seed time_us completed incomplete {SLOWDOWNS} collective_us rtt_median_us rtt_p99_us "
        "cnps retransmissions",
        run_rows,
    ),
    "flows": ("flow goodput_mbps status", flow_rows),
    "ports": (
        "port sent_mbps queue_median_kb queue_p95_kb queue_max_kb marks pause_frames paused_ms "
        "drops storms load_percent queue_peak_kb kmin_kb kmax_kb xoff_kb",
        port_rows,
    ),
    "completions": (
        "source destination bytes start_us time_us ideal_us slowdown status",
        completion_rows,
    ),
    "slowdowns": (f"size flows {SLOWDOWNS}", slowdown_rows),
    "collectives": (
        "collective hosts bytes steps start_us time_us ideal_us status",
        collective_rows,
    ),
    "programs": ("program host time_us status", program_rows),
    "flow-samples": ("time_s flow goodput_mbps", flow_samples),
    "port-samples": (
        "time_s port queue_bytes sent_bytes marks pause_frames paused_us drops",
        port_samples,
    ),
}


def rows(name: str, result: Result) -> list[Row]:
    columns, rows_of = TABLES[name]
    return [dict(zip(columns.split(), row, strict=True)) for row in rows_of(result)]
