# SPDX-License-Identifier: GPL-2.0
"""The figures of a scenario, as CSV files and as text."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from .results import Result, Series

Row = dict[str, str]

# Above this, the guest's one CPU may have been the bottleneck.
BUSY = 0.85

HEADINGS = {
    "goodput_mbps": "Mb/s",
    "sent_mbps": "Mb/s",
    "queue_median_kb": "queue kB: median",
    "queue_p95_kb": "95 %",
    "queue_max_kb": "most",
    "pause_frames": "pause frames",
    "paused_ms": "paused ms",
}


def percentile(values: Series, percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def growth(series: Series, since: int = 0) -> float:
    return series[-1] - series[since]


def flow_rows(result: Result) -> Iterator[Row]:
    for flow in result.flows:
        yield {"flow": flow.name, "goodput_mbps": f"{flow.goodput:.2f}", "status": flow.status}


def port_rows(result: Result) -> Iterator[Row]:
    since = result.settled
    for name, port in result.ports.items():
        queue = [size / 1000 for size in port["queue"][since:]]
        yield {
            "port": name,
            "sent_mbps": f"{growth(port['bytes'], since) * 8e-6 / growth(result.times, since):.2f}",
            "queue_median_kb": f"{percentile(queue, 50):.0f}",
            "queue_p95_kb": f"{percentile(queue, 95):.0f}",
            "queue_max_kb": f"{max(queue):.0f}",
            "marks": f"{growth(port['marks']):.0f}",
            "pause_frames": f"{growth(port['pauses']):.0f}",
            "paused_ms": f"{growth(port['paused']) / 1000:.0f}",
            "drops": f"{growth(port['drops']):.0f}",
            "storms": f"{growth(port['storms']):.0f}",
        }


def run_rows(result: Result) -> Iterator[Row]:
    def everywhere(key: str) -> str:
        return f"{sum(growth(port[key]) for port in result.ports.values()):.0f}"

    yield {
        "options": result.net.label,
        "profile": result.net.options["profile"].text,
        "scale": str(result.net.scale),
        "goodput_mbps": f"{result.total:.2f}",
        "jain": f"{result.jain:.4f}",
        "marks": everywhere("marks"),
        "pause_frames": everywhere("pauses"),
        "drops": everywhere("drops"),
        "failed_qps": str(sum(flow.status != "success" for flow in result.flows)),
        "cpu_percent": f"{result.cpu * 100:.0f}",
    }


def flow_samples(result: Result) -> Iterator[Row]:
    for i, time in enumerate(result.times[1:], 1):
        for flow in result.flows:
            yield {"time_s": f"{time:f}", "flow": flow.name, "goodput_mbps": f"{flow.rates[i]:.3f}"}


def port_samples(result: Result) -> Iterator[Row]:
    for i, time in enumerate(result.times):
        for name, port in result.ports.items():
            yield {
                "time_s": f"{time:f}",
                "port": name,
                "queue_bytes": f"{port['queue'][i]:.0f}",
                "sent_bytes": f"{port['bytes'][i]:.0f}",
                "marks": f"{port['marks'][i]:.0f}",
                "pause_frames": f"{port['pauses'][i]:.0f}",
                "paused_us": f"{port['paused'][i]:.0f}",
                "drops": f"{port['drops'][i]:.0f}",
            }


def write_csv(results: list[Result], directory: Path) -> None:
    for name, rows_of in {
        "runs": run_rows,
        "flows": flow_rows,
        "ports": port_rows,
        "flow-samples": flow_samples,
        "port-samples": port_samples,
    }.items():
        rows = [{"run": str(n)} | row for n, res in enumerate(results, 1) for row in rows_of(res)]
        with (directory / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def align(rows: Iterable[Row]) -> Iterator[str]:
    table = list(rows)
    if not table:
        return
    table.insert(0, {key: HEADINGS.get(key, key) for key in table[0]})
    widths = {key: max(len(row[key]) for row in table) for key in table[0]}
    for row in table:
        cells = (
            text.ljust(widths[key])
            if key in ("flow", "port", "status")
            else text.rjust(widths[key])
            for key, text in row.items()
        )
        yield f"  {'  '.join(cells)}".rstrip()
    yield ""


def is_eventful(row: Row) -> bool:
    return any(row[key] != "0" for key in ("marks", "pause_frames", "drops", "storms"))


def describe(result: Result) -> Iterator[str]:
    net, run = result.net, next(run_rows(result))
    control = f"profile {run['profile']}" + (f", scale {net.scale}" if net.scale > 1 else "")
    yield f"{net.label or 'One run'} ({control}): {net.time / 1e6:g} s"
    yield ""
    yield from align(flow_rows(result))
    yield from align(filter(is_eventful, port_rows(result)))
    yield (
        f"  In all {run['goodput_mbps']} Mb/s, Jain index {run['jain']}, {run['marks']} marks, "
        f"{run['pause_frames']} pause frames, {run['drops']} drops."
    )
    yield f"  Rates and queues are from {net.warmup / 1e6:g} s on; counts are of the whole run."
    if result.cpu > BUSY:
        yield (
            f"  WARNING: the guest's CPU was {run['cpu_percent']} % busy, so it may have set these"
            " rates. Lower the links' rate, or raise the MTU."
        )
    yield ""


def text(title: str, results: list[Result]) -> str:
    return "\n".join([title, "", *(line for result in results for line in describe(result))])
