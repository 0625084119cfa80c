# SPDX-License-Identifier: GPL-2.0
"""The statements that add nodes, links and routes one by one."""

import re

from . import settings
from .mistake import Mistake
from .network import Network, Port, Route
from .settings import Settings

NODE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,31}")

# A fat tree of 16-port switches reaches the limits on hosts and links.
MAX_HOSTS = 1024
MAX_SWITCHES = 512
MAX_LINKS = 3072

NO_MARKS = settings.read(settings.PORT, "ecn", "off", "")


def check_size(hosts: int, switches: int, links: int, where: str) -> None:
    for count, limit, what in (
        (hosts, MAX_HOSTS, "hosts"),
        (switches, MAX_SWITCHES, "switches"),
        (links, MAX_LINKS, "links"),
    ):
        if count > limit:
            raise Mistake(where, f"this makes {count} {what}; there can be at most {limit}")


def need_room(net: Network, where: str, hosts: int = 0, switches: int = 0, links: int = 0) -> None:
    so_far = len(net.ports) // 2
    check_size(len(net.hosts) + hosts, len(net.switches) + switches, so_far + links, where)


def valid_name(name: str, where: str) -> str:
    if not NODE_NAME.fullmatch(name):
        raise Mistake(
            where, f"{name!r} is no name: use a letter, then up to 31 letters, digits, - or _"
        )
    return name


def need_free_name(net: Network, name: str, where: str) -> None:
    if name in net.switches or name in net.hosts:
        raise Mistake(where, f"the name {name} is taken")


def add_ports(net: Network, a: str, b: str, chosen: Settings, where: str) -> None:
    need_room(net, where, links=1)
    link = len(net.ports) // 2 + 1
    for side, (node, peer) in enumerate([(a, b), (b, a)], 1):
        port = net.ports[node, peer] = Port(node, peer, link, side, dict(chosen))
        if node in net.switches:
            net.switches[node].append(port)


def new_switch(net: Network, name: str, where: str) -> None:
    need_free_name(net, name, where)
    need_room(net, where, switches=1)
    net.switches[name] = []


def new_host(net: Network, name: str, switch: str, chosen: Settings, where: str) -> None:
    need_free_name(net, name, where)
    need_room(net, where, hosts=1)
    net.hosts[name] = switch
    add_ports(net, name, switch, chosen, where)
    # A NIC does not mark its own queue.
    net.uplink(name).settings["ecn"] = NO_MARKS


def new_link(net: Network, a: str, b: str, chosen: Settings, where: str) -> None:
    if a == b:
        raise Mistake(where, "a link needs two different switches")
    if (a, b) in net.ports:
        raise Mistake(where, f"{a} and {b} have a link already")
    add_ports(net, a, b, chosen, where)


def add_switches(net: Network, words: list[str], where: str) -> None:
    for name in words:
        new_switch(net, valid_name(name, where), where)


def add_host(net: Network, words: list[str], where: str) -> None:
    name, switch = valid_name(words[0], where), net.find("switch", words[1], where)
    new_host(net, name, switch, net.choose(settings.PORT, words[2:], where), where)


def add_link(net: Network, words: list[str], where: str) -> None:
    a, b = (net.find("switch", name, where) for name in words[:2])
    new_link(net, a, b, net.choose(settings.PORT, words[2:], where), where)


def change_port(net: Network, words: list[str], where: str) -> None:
    port = net.find_port(words[0], words[1], where)
    port.settings |= settings.read_pairs(settings.PORT, words[2:], where)


def add_route(net: Network, words: list[str], where: str) -> None:
    if len(words) > 3:
        raise Mistake(where, f"{words[3]!r} follows the end of the route")
    kinds = "switch", "host", "switch"
    switch, host, hop = (net.find(*pair, where) for pair in zip(kinds, words, strict=True))
    net.find_port(switch, hop, where)
    if (switch, host) in net.routes:
        raise Mistake(where, f"{switch} has a route to {host} already")
    net.routes[switch, host] = Route(hop, where)


def use_initial_namespace(net: Network, words: list[str], where: str) -> None:
    for name in words:
        host = net.find("host", name, where)
        if host not in net.initial:
            net.initial.append(host)


def check_ports(net: Network) -> None:
    for port in net.ports.values():
        port.thresholds()
    for switch, ports in net.switches.items():
        sharing = sorted((p for p in ports if p.shared_buffer), key=lambda p: p.shared_buffer)
        if sharing and sharing[0].shared_buffer != sharing[-1].shared_buffer:
            small, large = (sharing[i].settings["shared-buffer"].where for i in (0, -1))
            raise Mistake(
                large, f"{switch} has one shared buffer, and {small} gives it another size"
            )
