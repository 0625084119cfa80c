# SPDX-License-Identifier: GPL-2.0
"""Shortest paths, and a flow's time on an empty one."""

import math
from collections import deque
from collections.abc import Collection

from .mistake import Mistake
from .network import Network, Port, Transfer
from .values import MILLION

# Beside its payload, a packet has the BTH, ICRC, UDP, IPv4 and Ethernet headers, the FCS, the
# preamble and the gap. An ACK has an AETH as well.
OVERHEAD = 12 + 4 + 8 + 20 + 14 + 4 + 8 + 12
ACK = OVERHEAD + 4

NextHops = dict[str, list[Port]]


def next_hops(net: Network, target: str, down: Collection[int] = ()) -> NextHops:
    """The ports by which each other switch reaches this one, without the links in `down`."""
    distance, hops = {target: 0}, NextHops()
    queue, ecmp = deque([target]), net.ecmp
    while queue:
        nearer = queue.popleft()
        for port in net.switches[nearer]:
            if port.peer not in net.switches or port.link in down:
                continue
            if port.peer not in distance:
                distance[port.peer] = distance[nearer] + 1
                hops[port.peer] = [net.ports[port.peer, nearer]]
                queue.append(port.peer)
            elif ecmp and distance[port.peer] == distance[nearer] + 1:
                hops[port.peer].append(net.ports[port.peer, nearer])
    return hops


def cost(path: list[Port]) -> tuple[int, int]:
    return sum(port.delay for port in path), -min(port.rate for port in path)


class Paths:
    """The paths between hosts before any link fails. Of equal-cost ones, the quickest."""

    def __init__(self, net: Network) -> None:
        self.net = net
        self.hops = {switch: next_hops(net, switch) for switch in set(net.hosts.values())}
        self.known: dict[tuple[str, str], list[Port]] = {}

    def choices(self, switch: str, sink: str) -> list[Port]:
        net = self.net
        if route := net.routes.get((switch, sink)):
            return [net.ports[switch, route.hop]]
        if net.hosts[sink] == switch:
            return [net.ports[switch, sink]]
        return self.hops[net.hosts[sink]].get(switch, [])

    def onward(self, trail: list[str], sink: str, where: str) -> list[Port]:
        """From the last node of `trail`, which is the way so far."""
        node = trail[-1]
        if node == sink:
            return []
        if (node, sink) in self.known:
            return self.known[node, sink]
        if node in trail[:-1]:
            loop = trail[trail.index(node) :]
            route = next(self.net.routes[n, sink] for n in loop if (n, sink) in self.net.routes)
            raise Mistake(route.where, f"packets for {sink} go round: {' '.join(loop)}")
        paths = []
        for port in self.choices(node, sink):
            paths.append([port, *self.onward([*trail, port.peer], sink, where)])
        if not paths:
            raise Mistake(where, f"no links lead from {trail[0]} to {sink}")
        self.known[node, sink] = min(paths, key=cost)
        return self.known[node, sink]

    def between(self, source: str, sink: str, where: str) -> list[Port]:
        uplink = self.net.uplink(source)
        return [uplink, *self.onward([source, uplink.peer], sink, where)]

    def round_trip(self, source: str, sink: str, where: str) -> list[Port]:
        return self.between(source, sink, where) + self.between(sink, source, where)

    def ideal_time(self, transfer: Transfer) -> int:
        """All packets cross the slowest link, one crosses each other link, and an ACK returns."""
        there = self.between(transfer.source, transfer.sink, transfer.where)
        back = self.between(transfer.sink, transfer.source, transfer.where)
        mtu = int(self.net.options["mtu"].text)
        slowest, *others = sorted(port.rate for port in there)
        time = (transfer.size + OVERHEAD * math.ceil(transfer.size / mtu)) / slowest
        time += sum((min(transfer.size, mtu) + OVERHEAD) / rate for rate in others)
        time += sum(ACK / port.rate for port in back)
        return round(time * 8 * MILLION) + sum(port.delay for port in there + back)
