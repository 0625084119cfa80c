# SPDX-License-Identifier: GPL-2.0
"""Writes the commands that set up each node."""

import math
from collections.abc import Collection, Iterator

from . import algorithms, routing
from .addresses import Addresses, device, mac, netdev, vrf, wire, wire_index
from .job_types import Node
from .network import Network, Port
from .settings import CONGESTION, Settings
from .values import MILLION, US, join_lines

PRIORITY, DSCP = 3, 26
TOS = DSCP << 2
MTU = 4200  # enough for the headers of the largest path MTU

# The port settings that keep swdcb's defaults unless they are given
OPTIONAL = "headroom", "stall-timeout", "shared-buffer", "reserve", "roce-rate"
OPTIONAL_BY_PRIORITY = "alpha", "detect", "restore"

SYSCTLS = {
    "ipv4/conf/all/rp_filter": 0,
    "ipv4/conf/default/rp_filter": 0,
    # IPv6 would send packets unasked.
    "ipv6/conf/default/disable_ipv6": 1,
}
SWITCH_SYSCTLS = {
    "ipv4/ip_forward": 1,
    "ipv4/conf/default/ignore_routes_with_linkdown": 1,
    # These fields are the addresses, the protocol and the ports. The usual policy would take
    # the sender's own hash from the skb, and every tier would then make the same choice.
    "ipv4/fib_multipath_hash_policy": 3,
    "ipv4/fib_multipath_hash_fields": 0x37,
}
FIRST_VRF_TABLE = 1000

Routes = dict[str, dict[str, str]]  # by switch, then by prefix: the next hops as ip takes them


def wire_lines(net: Network) -> Iterator[str]:
    for node in *net.switches, *net.hosts:
        yield f"netns attach {node} 1" if node in net.initial else f"netns add {node}"
    for port in net.ports.values():
        if port.side == 1:
            near, far = (
                f"name {wire(end)} index {wire_index(end)} netns {end.node} mtu {MTU}"
                for end in (port, net.ports[port.peer, port.node])
            )
            yield f"link add {near} type veth peer {far}"
    if net.initial:
        # The local table would otherwise take one VRF's packets for another off the wire.
        yield from ("rule add pref 32765 lookup local", "rule del pref 0")


def routes(addresses: Addresses, down: Collection[int] = ()) -> Routes:
    net = addresses.net
    tables: Routes = {switch: {} for switch in net.switches}
    for target, prefix in addresses.prefixes.items():
        for switch, ports in routing.next_hops(net, target, down).items():
            hops = (f"nexthop via {addresses.of_peer(p)} dev {netdev(net, p)}" for p in ports)
            tables[switch][prefix] = " ".join(hops)
    for (switch, host), route in net.routes.items():
        gateway = addresses.of_peer(net.ports[switch, route.hop])
        tables[switch][f"{addresses.of_host(host)}/32"] = f"via {gateway}"
    return tables


def ip_lines(addresses: Addresses, node: str, table: dict[str, str]) -> Iterator[str]:
    """Neighbours are static, since a lossy link would stall ARP."""
    net = addresses.net
    master = vrf(net, node)
    yield "link set lo up"
    if master:
        yield f"link add {master} up type vrf table {FIRST_VRF_TABLE + net.initial.index(node)}"
    for port in net.ports_of(node):
        dev, far = netdev(net, port), net.ports[port.peer, node]
        yield f"link set {wire(port)} up"
        yield f"link add link {wire(port)} name {dev} address {mac(port)} type swdcb"
        yield f"link set {dev} {f'master {master} ' if master else ''}up"
        yield f"address add {addresses.of_port(port)}/30 dev {dev}"
        yield f"neighbour add {addresses.of_port(far)} lladdr {mac(far)} dev {dev}"
    if node in net.hosts:
        gateway = addresses.of_peer(net.uplink(node))
        yield f"route add default via {gateway}" + (f" vrf {master}" if master else "")
    yield from (f"route add {prefix} {hops}" for prefix, hops in table.items())


def netem_line(port: Port, chosen: Settings) -> str:
    """netem is below the port, so it delays and loses pause frames too."""
    delay, loss = chosen["delay"].number, chosen["loss"].number * 100 / MILLION
    return (
        f"qdisc replace dev {wire(port)} root netem limit 100000000 delay {delay}ns loss {loss:f}%"
    )


def tc_lines(net: Network, node: str) -> Iterator[str]:
    changing = {port.name for event in net.events if event.settings for port in event.ports}
    for port in net.ports_of(node):
        if port.delay or port.settings["loss"].number or port.name in changing:
            yield netem_line(port, port.settings)


def timing_words(chosen: Settings) -> str:
    return f"rate {chosen['rate'].number}kbit delay {math.ceil(chosen['delay'].number / US)}us"


def port_lines(port: Port, dev: str) -> Iterator[str]:
    chosen, sizes = port.settings, port.thresholds()

    def given(*names: str) -> str:
        return " ".join(f"{name} {chosen[name].text}" for name in names if name in chosen)

    pfc = PRIORITY if chosen["pfc"].number else "off"
    thresholds = " ".join(f"{n} {sizes[n] or 'auto'}" for n in ("xoff", "xon", "kmin", "kmax"))
    yield f"qos set dev {dev} dscp {DSCP}:{PRIORITY},48:6 pfc {pfc}"
    yield f"dcb buffer set dev {dev} buffer-size {PRIORITY}:{sizes['buffer']}"
    yield f"port set dev {dev} {timing_words(chosen)} {given('boundary', *OPTIONAL)}"
    yield (
        f"port set dev {dev} prio {PRIORITY} {thresholds} "
        + given("pmax", "ecn", "watchdog", *OPTIONAL_BY_PRIORITY)
    )


def settings_lines(net: Network, node: str) -> Iterator[str]:
    yield "version 1"
    for port in net.ports_of(node):
        yield from port_lines(port, netdev(net, port))
    if node in net.hosts:
        yield f"link add {device(node)} type weir netdev {netdev(net, net.uplink(node))}"


def congestion_line(net: Network, host: str) -> str:
    """The guest adds the algorithm, since only it can tell what a module registers."""
    options = net.options
    switches = "dcqcn", "selective", "spray"
    words = [f"{name} {options[name].text}" for name in switches if name in options]
    words += [f"{name} {options[name].number}" for name in CONGESTION if name in options]
    if algorithms.applies("scale", options["profile"]):
        words.append(f"scale {net.scale}")
    return f"cc set dev {device(host)} traffic-class {TOS} {' '.join(words)}"


def alike(net: Network) -> list[list[str]]:
    """Groups the nodes whose ports have the same settings."""
    groups: dict[object, list[str]] = {}
    for node in *net.switches, *net.hosts:
        ports = [(*port_lines(p, ""), p.settings["loss"].number) for p in net.ports_of(node)]
        if ports:
            key = node in net.hosts, node in net.initial, frozenset(ports)
            groups.setdefault(key, []).append(node)
    return list(groups.values())


def sysctls(net: Network, node: str) -> dict[str, int]:
    if node in net.hosts:
        return SYSCTLS | {"ipv4/conf/default/accept_local": int(node in net.initial)}
    seed = net.chance(f"hash {node}").randrange(1, 1 << 31)
    return SYSCTLS | SWITCH_SYSCTLS | {"ipv4/fib_multipath_hash_seed": seed}


def environment(addresses: Addresses, node: str) -> dict[str, str]:
    net = addresses.net
    if node not in net.hosts:
        return {"NODE": node, "DEVICE": "", "NETDEV": "", "ADDRESS": "", "VRF": ""}
    return {
        "NODE": node,
        "DEVICE": device(node),
        "NETDEV": netdev(net, net.uplink(node)),
        "ADDRESS": addresses.of_host(node),
        "VRF": vrf(net, node),
    }


def describe(addresses: Addresses) -> Iterator[Node]:
    net = addresses.net
    tables, inspected = routes(addresses), {group[0] for group in alike(net)}
    for node in *net.switches, *net.hosts:
        yield {
            "name": node,
            "initial": node in net.initial,
            "sysctls": sysctls(net, node),
            "ip": join_lines(ip_lines(addresses, node, tables.get(node, {}))),
            "tc": join_lines(tc_lines(net, node)),
            "settings": join_lines(settings_lines(net, node)),
            "congestion": congestion_line(net, node) if node in net.hosts else "",
            "netdevs": [name for p in net.ports_of(node) for name in (wire(p), netdev(net, p))],
            "environment": environment(addresses, node),
            "inspect": node in inspected,
        }
