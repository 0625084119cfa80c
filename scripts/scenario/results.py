# SPDX-License-Identifier: GPL-2.0
"""Reads the files that the guest wrote for one run."""

import csv
from dataclasses import dataclass
from pathlib import Path

from .job import COUNTERS
from .network import Flow, Network

Series = list[float]


@dataclass
class FlowResult:
    """One QP's results. `goodput` leaves out the warm-up; all rates are in Mb/s."""

    name: str
    flow: Flow
    goodput: float
    status: str
    rates: Series


@dataclass
class Result:
    net: Network
    times: Series  # seconds, at the end of each interval
    flows: list[FlowResult]
    ports: dict[str, dict[str, Series]]  # by port, then by a key of COUNTERS
    total: float
    jain: float
    cpu: float  # the share of the time that the guest was busy

    @property
    def settled(self) -> int:
        """The index of the first sample after the warm-up, leaving at least one interval."""
        early = sum(time < self.net.warmup / 1e6 for time in self.times)
        return min(early, len(self.times) - 2)


def read_samples(path: Path) -> dict[str, Series]:
    with path.open(newline="") as file:
        names, *rows = csv.reader(file)
    return {name: [float(row[i]) for row in rows] for i, name in enumerate(names)}


def port_series(net: Network, samples: dict[str, Series]) -> dict[str, dict[str, Series]]:
    # A counter's column is weir-NODE-PID/to-PEER/NAME.
    columns = {}
    for heading, series in samples.items():
        if "/" in heading:
            namespace, netdev, counter = heading.split("/")
            columns[namespace.split("-")[1], netdev.removeprefix("to-"), counter] = series

    def add_up(node: str, peer: str, counters: list[str]) -> Series:
        parts = [columns[node, peer, counter] for counter in counters]
        return [sum(values) for values in zip(*parts, strict=True)]

    return {
        port.name: {key: add_up(*pair, counters) for key, counters in COUNTERS.items()}
        for pair, port in net.ports.items()
    }


def busy_share(path: Path, seconds: float) -> float:
    up, idle, later_up, later_idle = map(float, path.read_text().split())
    return min(max((later_up - up) - (later_idle - idle), 0) / seconds, 1)


def read(net: Network, directory: Path, n: int) -> Result:
    stem = directory / f"run{n}"
    samples = read_samples(stem.with_suffix(".csv"))
    *lines, last = stem.with_suffix(".flows").read_text().splitlines()
    total = dict(zip(last.split()[1::2], last.split()[2::2], strict=True))

    flows = []
    qps = [(name, flow) for flow in net.flows for name in flow.qp_names]
    for (name, flow), line in zip(qps, lines, strict=True):
        *_, goodput, _, status = line.split(maxsplit=7)
        flows.append(FlowResult(name, flow, float(goodput), status, samples[name]))
    return Result(
        net,
        samples["time"],
        flows,
        port_series(net, samples),
        float(total["mbps"]),
        float(total["jain"]),
        busy_share(stem.with_suffix(".uptime"), net.time / 1e6),
    )
