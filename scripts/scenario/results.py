# SPDX-License-Identifier: GPL-2.0
"""Reads the files that the guest wrote for one run. Times are in seconds, and rates in Mb/s."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import nodes, traffic
from .addresses import device, netdev
from .network import Collective, Flow, Network, Port, Program
from .values import SECOND

Array = NDArray[np.float64]

# The FCS, the preamble and the gap, which swdcb does not count among a frame's bytes
UNCOUNTED = 24

# The sizes at which each class of finite flows begins
CLASSES = {"under 100 kB": 0, "100 kB to 1 MB": 100_000, "1 MB and up": 1_000_000}


@dataclass
class FlowResult:
    """One QP of a flow without bytes. `goodput` leaves out the warm-up."""

    name: str
    flow: Flow
    goodput: float
    status: str
    rates: Array


@dataclass
class Completions:
    """An element for each finite flow. What did not happen is NaN."""

    sizes: Array
    ideals: Array
    starts: Array
    times: Array  # also NaN for a flow that failed
    statuses: list[str]

    @property
    def slowdowns(self) -> Array:
        return np.asarray(np.maximum(self.times / self.ideals, 1))

    def between(self, least: float, limit: float) -> Array:
        """The slowdowns of the completed flows in that range of sizes."""
        wanted = (self.sizes >= least) & (self.sizes < limit) & ~np.isnan(self.times)
        return np.asarray(self.slowdowns[wanted])

    def by_class(self) -> dict[str, Array]:
        limits = [*CLASSES.values(), np.inf]
        return {name: self.between(limits[i], limits[i + 1]) for i, name in enumerate(CLASSES)}

    def span(self, collective: Collective) -> tuple[float, float]:
        """Its start and its end, which is NaN unless every part is complete."""
        part = slice(collective.transfers.start, collective.transfers.stop)
        starts = self.starts[part]
        return float(np.fmin.reduce(starts)), float(np.max(starts + self.times[part]))


@dataclass
class ProgramResult:
    number: int
    program: Program
    time: float
    status: str


@dataclass
class Inspection:
    """What the kernel and doctor said of the first of these nodes, which are all set up alike."""

    nodes: list[str]
    settings: str
    findings: list[dict[str, Any]]


@dataclass
class Result:
    net: Network
    times: Array  # of the samples
    counters: dict[str, Array]  # by a key of traffic.COUNTERS; a row for each port
    cnps: Array
    retransmissions: Array
    round_trips: Array  # rows of a time and a round trip
    flows: list[FlowResult]
    completions: Completions
    programs: list[ProgramResult]
    inspections: list[Inspection]
    total: float  # of the flows without bytes
    jain: float
    cpu: float  # the share of the time that the guest was busy

    @property
    def length(self) -> float:
        return float(self.times[-1])

    @property
    def ports(self) -> list[Port]:
        return list(self.net.ports.values())

    @property
    def warmup(self) -> float:
        """A run that ends within its warm-up is measured whole."""
        warmup = self.net.warmup / SECOND
        return warmup if warmup < self.length else 0

    @property
    def settled(self) -> int:
        """The index of the first sample after the warm-up, leaving at least one interval."""
        return min(int(np.sum(self.times < self.warmup)), len(self.times) - 2)

    def growth(self, key: str, since: int = 0) -> Array:
        return np.asarray(self.counters[key][:, -1] - self.counters[key][:, since])

    def wire_bits(self) -> Array:
        return 8 * (self.counters["bytes"] + UNCOUNTED * self.counters["packets"])

    def possible_bits(self) -> Array:
        """What each port could have sent by each sample, at its rate of the time."""
        rates = {port.name: port.rate * 1000.0 for port in self.ports}
        bits = {name: rate * self.times for name, rate in rates.items()}
        for event in self.net.events:
            for port in event.ports if "rate" in event.settings else ():
                rate = event.settings["rate"].number * 1000.0
                since = np.maximum(self.times - event.time / SECOND, 0)
                bits[port.name] += (rate - rates[port.name]) * since
                rates[port.name] = rate
        return np.array(list(bits.values()))

    def loads(self) -> Array:
        sent, possible = self.wire_bits(), self.possible_bits()
        since = self.settled
        return np.asarray((sent[:, -1] - sent[:, since]) / (possible[:, -1] - possible[:, since]))

    def by_queue(self) -> list[int]:
        """The switches' ports, longest mean queue first. A host's queue is not the network's."""
        means, peaks = self.counters["queue"].mean(axis=1), self.counters["peak"][:, -1]
        inside = [i for i, port in enumerate(self.ports) if port.node in self.net.switches]
        return sorted(inside, key=lambda i: (-means[i], -peaks[i]))


def read_samples(net: Network, path: Path) -> dict[str, Array]:
    with path.open() as file:
        names = file.readline().rstrip("\n").split(",")
        rows = np.loadtxt(file, delimiter=",", ndmin=2)
    if not net.flows:
        # The interval grew during the run, so keep only the samples at the last interval.
        times = rows[:, 0]
        interval = np.median(np.diff(times)[-5:])
        first_of_each = np.unique(np.floor(times / interval + 0.01), return_index=True)[1]
        rows = rows[np.union1d(first_of_each, [len(rows) - 1])]
    return dict(zip(names, rows.T, strict=True))


def port_counters(net: Network, samples: dict[str, Array]) -> dict[str, Array]:
    prefixes = [f"{port.node}/{netdev(net, port)}/" for port in net.ports.values()]
    return {
        key: np.sum([[samples[prefix + name] for prefix in prefixes] for name in names], axis=0)
        for key, names in traffic.COUNTERS.items()
    }


def all_hosts(net: Network, samples: dict[str, Array], counter: str) -> Array:
    return np.asarray(np.sum([samples[f"{device(h)}/{counter}"] for h in net.hosts], axis=0))


def read_round_trips(path: Path, times: Array) -> Array:
    rows = np.array(path.read_text().split(), dtype=float).reshape(-1, 2)
    return np.asarray(rows[np.isin(rows[:, 0], times)] * [1, 1e-6])


def read_flows(net: Network, lines: list[str], samples: dict[str, Array]) -> list[FlowResult]:
    flows = []
    qps = [(name, flow) for flow in net.flows for name in flow.qp_names]
    for (name, flow), line in zip(qps, lines, strict=True):
        *_, goodput, _, status = line.split(maxsplit=7)
        flows.append(FlowResult(name, flow, float(goodput), status, samples[name]))
    return flows


def read_completions(net: Network, path: Path) -> Completions:
    rows = [line.split(maxsplit=2) for line in path.read_text().splitlines()]
    starts, ends = (np.array([row[i] for row in rows], dtype=float) for i in (0, 1))
    statuses = [row[2] for row in rows]
    succeeded = np.array([status == "success" for status in statuses], dtype=bool)
    return Completions(
        np.array([transfer.size for transfer in net.transfers], dtype=float),
        np.array([transfer.ideal for transfer in net.transfers]) / SECOND,
        np.where(starts < 0, np.nan, starts) / SECOND,
        np.where(succeeded, ends - starts, np.nan) / SECOND,
        statuses,
    )


def read_programs(net: Network, path: Path) -> list[ProgramResult]:
    ran, results = json.loads(path.read_text()), []
    for index, program in enumerate(net.programs):
        if program.start is None:
            continue
        facts = ran.get(str(index), {})
        time = (facts.get("end", np.nan) - facts.get("start", np.nan)) / SECOND
        if "status" not in facts:
            status = "unfinished" if facts else "not started"
        elif facts["status"] < 0:
            status = f"signal {-facts['status']}"
        else:
            status = f"exit status {facts['status']}" if facts["status"] else "success"
        results.append(ProgramResult(index + 1, program, time, status))
    return results


def read_inspections(net: Network, path: Path) -> list[Inspection]:
    found = json.loads(path.read_text())
    return [Inspection(group, **found[group[0]]) for group in nodes.alike(net)]


def read(net: Network, directory: Path, is_virtual: bool) -> Result:
    samples = read_samples(net, directory / "samples")
    *lines, last = (directory / "summary").read_text().splitlines()
    total = dict(zip(last.split()[1::2], last.split()[2::2], strict=True))
    busy = 0 if is_virtual else float((directory / "busy").read_text())
    return Result(
        net,
        samples["time"],
        port_counters(net, samples),
        all_hosts(net, samples, "np_cnp_sent"),
        all_hosts(net, samples, "retransmitted_packets"),
        read_round_trips(directory / "round-trips", samples["time"]),
        read_flows(net, lines, samples),
        read_completions(net, directory / "completions"),
        read_programs(net, directory / "programs.json"),
        read_inspections(net, directory / "inspection.json"),
        float(total["mbps"]),
        float(total["jain"]),
        min(max(busy, 0) / samples["time"][-1], 1),
    )
