# SPDX-License-Identifier: GPL-2.0
"""The statements that add traffic."""

import itertools
import math
from collections.abc import Callable

from . import settings
from .mistake import Mistake
from .network import Collective, Flow, Network, Storm, Transfer
from .settings import Settings, Table, need, number
from .sizes import Distribution
from .values import MILLION

MAX_QPS = 1024  # of the flows without an end
MAX_TRANSFERS = 200_000

FLOW: Table = {**settings.MESSAGES, **settings.AMOUNT, **settings.SPAN, **settings.REPETITION}
POISSON: Table = {**settings.MESSAGES, **settings.ARRIVALS, **settings.START}
COLLECTIVE: Table = {**settings.MESSAGES, **settings.AMOUNT, **settings.START}


def need_room(net: Network, transfers: float, where: str) -> None:
    total = len(net.transfers) + transfers
    if total > MAX_TRANSFERS:
        raise Mistake(
            where, f"this makes {total:.0f} finite flows; there can be at most {MAX_TRANSFERS}"
        )


def take_hosts(net: Network, words: list[str], ends: Table, where: str) -> list[str]:
    """Takes the names of hosts from the start of `words`, up to the first setting."""
    hosts: list[str] = []
    while words and (words[0] in net.hosts or words[0].lower() not in ends):
        name = words.pop(0)
        everyone = name.lower() == "all" and name not in net.hosts
        hosts += net.hosts if everyone else [net.find("host", name, where)]
    if len(set(hosts)) < len(hosts):
        twice = next(host for host in hosts if hosts.count(host) > 1)
        raise Mistake(where, f"{twice} is named twice")
    return hosts


def take_group(net: Network, words: list[str], table: Table, where: str) -> list[str]:
    hosts = take_hosts(net, words, table, where)
    if len(hosts) < 2:
        raise Mistake(where, "this needs at least two hosts: name them, or write 'all'")
    return hosts


def choose_flow(net: Network, words: list[str], where: str) -> Settings:
    """Only flows that repeat have a use for `duration`."""
    own = settings.read_pairs(FLOW, words, where)
    chosen = net.options | own
    if "duration" in own and "every" not in chosen:
        raise Mistake(where, "duration needs every; to end a flow, give it stop or bytes")
    net.used |= FLOW.keys() - own.keys() - (set() if "every" in chosen else {"duration"})
    return chosen


def add_endless(
    net: Network, source: str, sink: str, start: int, chosen: Settings, where: str
) -> None:
    if "every" in chosen:
        raise Mistake(chosen["every"].where, "every needs bytes: only a finite flow can repeat")
    twins = sum((flow.source, flow.sink) == (source, sink) for flow in net.flows)
    name = f"{source}>{sink}" + (f"({twins + 1})" if twins else "")
    net.flows.append(Flow(name, source, sink, start, chosen, where))
    if sum(flow.settings["qps"].number for flow in net.flows) > MAX_QPS:
        raise Mistake(where, f"flows without bytes can have at most {MAX_QPS} QPs")


def add_finite(
    net: Network, source: str, sink: str, start: int, chosen: Settings, where: str
) -> None:
    if "stop" in chosen:
        raise Mistake(where, "a flow with bytes takes no stop")
    duration, qps = chosen["duration"].number, chosen["qps"].number
    starts = range(start, start + duration, number(chosen, "every", duration))
    need_room(net, len(starts) * qps, where)
    size = chosen["bytes"].number
    net.transfers += (
        Transfer(source, sink, size, time, chosen, where) for time in starts for _ in range(qps)
    )


def add_pair(net: Network, source: str, sink: str, chosen: Settings, where: str) -> None:
    start = number(chosen, "start", net.staggered * chosen["stagger"].number)
    net.staggered += 1
    add = add_finite if "bytes" in chosen else add_endless
    add(net, source, sink, start, chosen, where)


def add_flow(net: Network, words: list[str], where: str) -> None:
    source, sink = (net.find("host", name, where) for name in words[:2])
    if source == sink:
        raise Mistake(where, "a flow needs two different hosts")
    add_pair(net, source, sink, choose_flow(net, words[2:], where), where)


def add_incast(net: Network, words: list[str], where: str) -> None:
    to = [i for i, word in enumerate(words[:-1]) if word.lower() == "to"]
    if not to:
        raise Mistake(where, "write: incast HOST... to HOST")
    sink = net.find("host", words[to[0] + 1], where)
    sources = [host for host in take_hosts(net, words[: to[0]], {}, where) if host != sink]
    chosen = choose_flow(net, words[to[0] + 2 :], where)
    for source in sources:
        add_pair(net, source, sink, chosen, where)


def add_permutation(net: Network, words: list[str], where: str) -> None:
    hosts = take_group(net, words, FLOW, where)
    chosen = choose_flow(net, words, where)
    chance, sinks = net.chance(f"permutation {net.staggered}"), list(hosts)
    while any(source == sink for source, sink in zip(hosts, sinks, strict=True)):
        chance.shuffle(sinks)
    for source, sink in zip(hosts, sinks, strict=True):
        add_pair(net, source, sink, chosen, where)


def add_poisson(net: Network, words: list[str], where: str) -> None:
    """Each host offers the load on its own link, to others that are chosen evenly."""
    hosts = take_group(net, words, POISSON, where)
    chosen = net.choose(POISSON, words, where)
    file = need(chosen, "sizes", where)
    sizes = Distribution(net.path_of(file), file.where)
    load = need(chosen, "load", where).number / MILLION
    mean = sizes.mean()
    # In flows a nanosecond
    rates = [load * net.uplink(host).rate / (8 * MILLION * mean) for host in hosts]
    start, duration = number(chosen, "start", 0), chosen["duration"].number
    need_room(net, sum(rates) * duration, where)

    net.poissons += 1
    chance, total = net.chance(f"poisson {net.poissons}"), sum(rates)
    time, cumulative = chance.expovariate(total), list(itertools.accumulate(rates))
    while time < duration:
        (source,) = chance.choices(range(len(hosts)), cum_weights=cumulative)
        sink = (source + chance.randrange(1, len(hosts))) % len(hosts)
        size, begins = sizes.draw(chance), start + int(time)
        net.transfers.append(Transfer(hosts[source], hosts[sink], size, begins, chosen, where))
        time += chance.expovariate(total)
    need_room(net, 0, where)


def add_steps(
    net: Network, name: str, words: list[str], where: str, plan: Callable[[int], list[int]]
) -> None:
    """In each step, each host sends one part to the host that is so many places after it.

    `plan` gives those distances for a number of hosts. A host begins a step when the parts
    that it sent and received in the step before are complete.
    """
    hosts = take_group(net, words, COLLECTIVE, where)
    chosen = net.choose(COLLECTIVE, words, where)
    n, channels, first = len(hosts), chosen["qps"].number, len(net.transfers)
    distances, size = plan(n), need(chosen, "bytes", where).number
    part, start = math.ceil(size / (n * channels)), number(chosen, "start", 0)
    need_room(net, channels * len(distances) * n, where)

    for _ in range(channels):
        before = 0
        for distance in distances:
            previous = len(net.transfers) - n
            for i, host in enumerate(hosts):
                transfer = Transfer(host, hosts[(i + distance) % n], part, start, chosen, where)
                if before:
                    transfer.after = previous + i, previous + (i - before) % n
                    transfer.same_qps = distance == before
                net.transfers.append(transfer)
            before = distance
    span = range(first, len(net.transfers))
    net.collectives.append(Collective(name, n, size, len(distances), span))


def add_all_reduce(net: Network, words: list[str], where: str) -> None:
    add_steps(net, "all-reduce", words, where, lambda n: [1] * (2 * (n - 1)))


def add_all_to_all(net: Network, words: list[str], where: str) -> None:
    add_steps(net, "all-to-all", words, where, lambda n: list(range(1, n)))


def add_storm(net: Network, words: list[str], where: str) -> None:
    host = net.find("host", words[0], where)
    net.storms.append(Storm(host, settings.read_pairs(settings.SPAN, words[1:], where), where))
