# SPDX-License-Identifier: GPL-2.0
"""One run of a scenario: nodes, ports, routes and traffic."""

from collections import deque
from dataclasses import dataclass, field

from .settings import Mistake, Settings, locate, number

DEFAULT_BUFFER = 256 * 1024

# The link rate, in kb/s, that the profiles "paper" and "connectx" are tuned for
PROFILE_RATE = 40_000_000


@dataclass
class Port:
    """The end of a link at `node`, which sends to `peer`."""

    node: str
    peer: str
    link: int
    side: int
    settings: Settings

    @property
    def name(self) -> str:
        return f"{self.node}>{self.peer}"

    @property
    def address(self) -> str:
        return f"198.18.{self.link}.{self.side}"

    @property
    def mac(self) -> str:
        return f"02:00:00:00:{self.link:02x}:{self.side:02x}"

    @property
    def shared_buffer(self) -> int:
        return number(self.settings, "shared-buffer", 0)

    def thresholds(self) -> dict[str, int]:
        """The port's sizes in bytes. Those that were not set keep swdcb's default ratios."""
        given = self.settings
        needed = max(number(given, name, DEFAULT_BUFFER) for name in ("xoff", "kmax"))
        buffer = number(given, "buffer", max(needed, DEFAULT_BUFFER))
        xoff = number(given, "xoff", buffer * 70 // 100)
        kmax = number(given, "kmax", buffer * 60 // 100)
        sizes = {
            "buffer": buffer,
            "xoff": xoff,
            "xon": number(given, "xon", xoff * 5 // 7),
            "kmin": number(given, "kmin", kmax // 3),
            "kmax": kmax,
        }
        for low, high in ("xoff", "buffer"), ("kmax", "buffer"), ("kmin", "kmax"), ("xon", "xoff"):
            if high == "buffer" and self.shared_buffer:
                continue
            gap = int(low == "xon")
            if sizes[low] + gap > sizes[high]:
                raise Mistake(
                    locate(given, low, high),
                    f"{low} ({sizes[low]} bytes) must {'be below' if gap else 'not be above'} "
                    f"{high} ({sizes[high]}) at the port of {self.node} to {self.peer}",
                )
        # To swdcb, 0 means a dynamic threshold, of which any other value is an upper bound.
        if self.shared_buffer and "xoff" not in given:
            sizes |= {"xoff": 0, "xon": number(given, "xon", 0)}
        return sizes


@dataclass
class Flow:
    name: str
    source: str
    sink: str
    start: int
    stop: int
    settings: Settings
    where: str

    @property
    def qp_names(self) -> list[str]:
        qps = self.settings["qps"].number
        return [self.name] if qps == 1 else [f"{self.name}.{i + 1}" for i in range(qps)]


@dataclass
class Route:
    hop: str
    where: str


@dataclass
class Storm:
    host: str
    start: int
    stop: int


@dataclass
class Network:
    """The network and traffic of one run. Times are in microseconds."""

    label: str
    options: Settings
    switches: list[str] = field(default_factory=list)
    hosts: dict[str, str] = field(default_factory=dict)  # from a host to its switch
    ports: dict[tuple[str, str], Port] = field(default_factory=dict)
    routes: dict[tuple[str, str], Route] = field(default_factory=dict)  # by switch and host
    flows: list[Flow] = field(default_factory=list)
    storms: list[Storm] = field(default_factory=list)
    capture: Port | None = None

    @property
    def time(self) -> int:
        return self.options["time"].number

    @property
    def warmup(self) -> int:
        return number(self.options, "warmup", self.time // 2)

    @property
    def scale(self) -> int:
        if self.options["profile"].text == "auto":
            return number(self.options, "scale", 1)
        fitting = round(PROFILE_RATE / self.options["rate"].number)
        return number(self.options, "scale", min(fitting, 10_000))

    def ports_of(self, node: str) -> list[Port]:
        return [port for port in self.ports.values() if port.node == node]

    def uplink(self, host: str) -> Port:
        return self.ports[host, self.hosts[host]]

    def next_hops(self, host: str) -> dict[str, str]:
        """Each node's next hop to `host`: by the file's route, or else by a shortest path."""
        hops = {host: host}
        queue = deque([host])
        while queue:
            for port in self.ports_of(queue.popleft()):
                if port.peer not in hops:
                    hops[port.peer] = port.node
                    queue.append(port.peer)
        return hops | {node: route.hop for (node, to), route in self.routes.items() if to == host}

    def path(self, source: str, sink: str, where: str) -> list[Port]:
        hops = self.next_hops(sink)
        nodes = [source]
        while nodes[-1] != sink:
            if nodes[-1] not in hops:
                raise Mistake(where, f"no links lead from {source} to {sink}")
            nodes.append(hops[nodes[-1]])
            if nodes[-1] in nodes[:-1]:
                loop = nodes[nodes.index(nodes[-1]) :]
                route = next(self.routes[n, sink] for n in loop if (n, sink) in self.routes)
                raise Mistake(route.where, f"packets for {sink} go round: {' '.join(loop)}")
        return [self.ports[pair] for pair in zip(nodes, nodes[1:], strict=False)]

    def round_trip(self, flow: Flow) -> list[Port]:
        there = self.path(flow.source, flow.sink, flow.where)
        return there + self.path(flow.sink, flow.source, flow.where)
