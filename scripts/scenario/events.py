# SPDX-License-Identifier: GPL-2.0
"""What follows `at TIME`: a change to a link or a port."""

from . import settings
from .mistake import Mistake
from .network import Event, Network

MAX_EVENTS = 1000

USAGE = "write: at TIME link NODE NODE down|up, or at TIME link|port NODE NODE SETTING VALUE..."


def take_time(words: list[str], where: str) -> int:
    return settings.take_value(
        {"the time": (settings.MOMENT, None)}, "the time", words, where
    ).number


def add_event(net: Network, words: list[str], where: str) -> None:
    time = take_time(words, where)
    if len(words) < 4 or words[0].lower() not in ("link", "port"):
        raise Mistake(where, USAGE)
    if len(net.events) == MAX_EVENTS:
        raise Mistake(where, f"there can be at most {MAX_EVENTS} events")
    kind, node, peer, *rest = words
    port = net.find_port(node, peer, where)
    ports = [port, net.ports[port.peer, port.node]] if kind.lower() == "link" else [port]
    text = " ".join([port.node, port.peer, *rest])

    if rest[0].lower() not in ("down", "up"):
        changes = settings.read_pairs(settings.LINK, rest, where)
        net.events.append(Event(time, ports, "", changes, text, where))
    elif len(rest) == 1 and len(ports) == 2:
        net.events.append(Event(time, ports, rest[0].lower(), {}, text, where))
    else:
        raise Mistake(where, USAGE)
    net.events.sort(key=lambda event: event.time)
