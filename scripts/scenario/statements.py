# SPDX-License-Identifier: GPL-2.0
"""What each statement of a topology file adds to a network."""

import re
from collections.abc import Callable

from . import settings
from .network import Flow, Network, Port, Route, Storm
from .settings import Mistake, Settings, locate, number, unknown

# "wire-" and a node's name must together fit in a netdev's name.
NODE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,9}")

# Each link has a /24 of 198.18.0.0/16.
MAX_LINKS = 255
MAX_QPS = 1024


def need_node(kind: str, name: str, known: list[str], where: str) -> None:
    if name not in known:
        raise unknown(where, f"{kind} above this line named", name, known)


def need_new_name(net: Network, name: str, where: str) -> None:
    if not NODE_NAME.fullmatch(name):
        raise Mistake(where, f"{name!r} is no name: use a letter, then up to 9 letters or digits")
    if name in net.switches or name in net.hosts:
        raise Mistake(where, f"the name {name} is taken")


def need_port(net: Network, node: str, peer: str, where: str) -> Port:
    for name in node, peer:
        need_node("node", name, [*net.switches, *net.hosts], where)
    if (node, peer) not in net.ports:
        raise Mistake(where, f"no link above this line joins {node} and {peer}")
    return net.ports[node, peer]


def add_ports(net: Network, a: str, b: str, words: list[str], where: str) -> None:
    chosen = net.options | settings.read_pairs(settings.PORT, words, where)
    link = len(net.ports) // 2 + 1
    if link > MAX_LINKS:
        raise Mistake(where, f"there can be at most {MAX_LINKS} links")
    net.ports[a, b] = Port(a, b, link, 1, dict(chosen))
    net.ports[b, a] = Port(b, a, link, 2, dict(chosen))


def start_and_stop(net: Network, chosen: Settings, usual_start: int, where: str) -> tuple[int, int]:
    start = number(chosen, "start", usual_start)
    stop = min(number(chosen, "stop", net.time), net.time)
    if start >= stop:
        raise Mistake(where, f"this starts at {start / 1e6:g}s, but ends at {stop / 1e6:g}s")
    return start, stop


def add_switches(net: Network, words: list[str], where: str) -> None:
    for name in words:
        need_new_name(net, name, where)
        net.switches.append(name)


def add_host(net: Network, words: list[str], where: str) -> None:
    name, switch, *rest = words
    need_new_name(net, name, where)
    need_node("switch", switch, net.switches, where)
    net.hosts[name] = switch
    add_ports(net, name, switch, rest, where)
    # A NIC does not mark its own queue.
    net.uplink(name).settings |= settings.read_pairs(settings.PORT, ["ecn", "off"], where)


def add_link(net: Network, words: list[str], where: str) -> None:
    a, b, *rest = words
    for name in a, b:
        need_node("switch", name, net.switches, where)
    if a == b:
        raise Mistake(where, "a link needs two different switches")
    if (a, b) in net.ports:
        raise Mistake(where, f"{a} and {b} have a link already")
    add_ports(net, a, b, rest, where)


def change_port(net: Network, words: list[str], where: str) -> None:
    node, peer, *rest = words
    port = need_port(net, node, peer, where)
    port.settings |= settings.read_pairs(settings.PORT, rest, where)


def add_route(net: Network, words: list[str], where: str) -> None:
    switch, host, hop, *rest = words
    if rest:
        raise Mistake(where, f"{rest[0]!r} follows the end of the route")
    need_node("switch", switch, net.switches, where)
    need_node("host", host, list(net.hosts), where)
    need_node("switch", hop, net.switches, where)
    need_port(net, switch, hop, where)
    if (switch, host) in net.routes:
        raise Mistake(where, f"{switch} has a route to {host} already")
    net.routes[switch, host] = Route(hop, where)


def add_flow(net: Network, words: list[str], where: str) -> None:
    source, sink, *rest = words
    for name in source, sink:
        need_node("host", name, list(net.hosts), where)
    if source == sink:
        raise Mistake(where, "a flow needs two different hosts")
    chosen = net.options | settings.read_pairs(settings.FLOW, rest, where)
    start, stop = start_and_stop(net, chosen, len(net.flows) * chosen["stagger"].number, where)
    twins = sum((flow.source, flow.sink) == (source, sink) for flow in net.flows)
    name = f"{source}>{sink}" + (f"({twins + 1})" if twins else "")
    net.flows.append(Flow(name, source, sink, start, stop, chosen, where))
    if sum(flow.settings["qps"].number for flow in net.flows) > MAX_QPS:
        raise Mistake(where, f"there can be at most {MAX_QPS} QPs")


def add_storm(net: Network, words: list[str], where: str) -> None:
    host, *rest = words
    need_node("host", host, list(net.hosts), where)
    chosen = settings.read_pairs(settings.SPAN, rest, where)
    net.storms.append(Storm(host, *start_and_stop(net, chosen, 0, where)))


# Each statement's handler, and the arguments that the statement requires
STATEMENTS: dict[str, tuple[Callable[[Network, list[str], str], None], str]] = {
    "switch": (add_switches, "NAME..."),
    "host": (add_host, "NAME SWITCH"),
    "link": (add_link, "SWITCH SWITCH"),
    "port": (change_port, "NODE NEIGHBOUR SETTING VALUE"),
    "route": (add_route, "SWITCH HOST NEXT-SWITCH"),
    "flow": (add_flow, "HOST HOST"),
    "storm": (add_storm, "HOST"),
}


def apply_statement(net: Network, words: list[str], where: str) -> None:
    handler, needs = STATEMENTS[words[0]]
    if len(words) <= len(needs.split()):
        raise Mistake(where, f"write: {words[0]} {needs}")
    handler(net, words[1:], where)


def check_shared_buffer(net: Network, port: Port) -> None:
    for other in net.ports_of(port.node):
        if 0 < other.shared_buffer < port.shared_buffer:
            places = [each.settings["shared-buffer"].where for each in (port, other)]
            raise Mistake(
                places[0],
                f"{port.node} has one shared buffer, and {places[1]} gives it another size",
            )


def check_whole(net: Network, end: str) -> None:
    """The checks that need all the statements. `end` is the location of the last statement."""
    if not net.flows:
        raise Mistake(end, "the file ends without a flow")
    if net.warmup >= net.time:
        raise Mistake(locate(net.options, "warmup", "time"), "warmup must be shorter than time")
    for port in net.ports.values():
        port.thresholds()
        check_shared_buffer(net, port)
    for flow in net.flows:
        net.round_trip(flow)
