# SPDX-License-Identifier: GPL-2.0
"""Writes the arguments and the groups of the flow generator, which also takes the samples."""

import math
from collections import Counter
from collections.abc import Iterator

from .addresses import Addresses, device, netdev
from .network import FAST, Flow, Network, Transfer, bytes_in
from .nodes import TOS
from .routing import Paths
from .settings import is_given, number
from .values import MILLION, MS, US

COUNTERS = {
    "bytes": ["tx_prio3_bytes"],
    "packets": ["tx_prio3_packets"],
    "queue": ["tx_prio3_queued_bytes"],
    "peak": ["tx_prio3_queued_peak"],
    "marks": ["tx_prio3_marked"],
    "pauses": ["rx_prio3_pause"],
    "paused": ["rx_prio3_pause_duration"],
    "drops": [
        "tx_prio3_buf_discard",
        "tx_prio3_storm_discard",
        "tx_other_discard",
        "rx_prio3_buf_discard",
        "rx_prio3_overrun",
        "rx_other_discard",
    ],
    "storms": ["prio3_storms_detected"],
}

# A run samples about this many ports in all, since each sample costs the host a system call.
SAMPLE_BUDGET = 32_000
FEWEST_SAMPLES, MOST_SAMPLES = 50, 1000
# In nanoseconds. In counted time, sampling a port more often would take much of the CPU.
COUNTED_INTERVAL_PER_PORT = 400 * US

MAX_DEPTH = 8192
LONGEST_MESSAGE = 64 << 20
USUAL_TIMEOUT = 14


def samples(net: Network) -> int:
    return min(max(SAMPLE_BUDGET // len(net.ports), FEWEST_SAMPLES), MOST_SAMPLES)


def critical_path(transfers: list[Transfer], span: range) -> int:
    """When the last of these would end, if each took its ideal time."""
    ends: dict[int, int] = {}
    for i in span:
        transfer = transfers[i]
        ends[i] = max([transfer.start, *(ends[j] for j in transfer.after)]) + transfer.ideal
    return max(ends.values(), default=0)


def expected_time(net: Network) -> int:
    """A guess, if the run ends with its traffic. It decides only how often to take samples."""
    if net.flows:
        return net.time
    arriving: Counter[str] = Counter()
    for transfer in net.transfers:
        arriving[transfer.sink] += transfer.size
    times = [size * 8 * MILLION // net.uplink(host).rate for host, size in arriving.items()]
    times += [(program.start or 0) + 10 * MS for program in net.programs]
    return min(max(critical_path(net.transfers, range(len(net.transfers))), US, *times), net.time)


def message_size(net: Network, flow: Flow | Transfer) -> int:
    size = flow.settings["size"].number
    if is_given(flow.settings, "size"):
        return size
    if isinstance(flow, Transfer):
        return LONGEST_MESSAGE
    return size * math.ceil(net.uplink(flow.source).rate / FAST)


def common_keys(addresses: Addresses, paths: Paths, scale: int, flow: Flow | Transfer) -> str:
    net, chosen = addresses.net, flow.settings
    rate, size = net.uplink(flow.source).rate, message_size(net, flow)
    delay = sum(port.delay for port in paths.round_trip(flow.source, flow.sink, flow.where))
    in_flight = max(math.ceil(rate / FAST) << 20, 4 * bytes_in(delay, rate))
    # The timeout is 4.096 us times a power of two. Like DCQCN's times, it grows with the scale.
    timeout = max(USUAL_TIMEOUT + math.ceil(math.log2(scale)), (delay // US).bit_length())
    source, sink = (f"{h}/{device(h)}/{addresses.of_host(h)}" for h in (flow.source, flow.sink))
    return (
        f"from={source},to={sink},op={chosen['op'].text},tos={TOS},mtu={chosen['mtu'].text},"
        f"size={size},depth={min(max(math.ceil(in_flight / size), 2), MAX_DEPTH)},reads=128,"
        f"timeout={number(chosen, 'timeout', timeout)},start={flow.start}ns"
    )


def groups(addresses: Addresses) -> Iterator[str]:
    net = addresses.net
    paths, scale = Paths(net), net.scale
    for flow in net.flows:
        own = f"name={flow.name},qps={flow.settings['qps'].number}"
        stop = net.span(flow.settings)[1]
        yield f"{own},{common_keys(addresses, paths, scale, flow)},stop={stop}ns"
    for transfer in net.transfers:
        own = f"bytes={transfer.size}"
        if transfer.after:
            own += ",after=" + "+".join(str(index + 1) for index in transfer.after)
        if transfer.same_qps:
            own += f",via={transfer.after[0] + 1}"
        yield f"{own},{common_keys(addresses, paths, scale, transfer)}"


def arguments(net: Network, is_virtual: bool) -> Iterator[str]:
    expected = expected_time(net)
    # A run that ends with its traffic takes longer than the guess, so leave it room.
    interval = math.ceil(expected / samples(net)) * (1 if net.flows else 2)
    if not is_virtual:
        interval = max(interval, min(len(net.ports) * COUNTED_INTERVAL_PER_PORT, expected // 10))
    yield from ("-t", f"{net.time}ns", "-w", f"{net.warmup}ns", "-i", f"{max(interval, US)}ns")
    yield from ("-n", str(samples(net)))
    names = ",".join(name for group in COUNTERS.values() for name in group)
    for port in net.ports.values():
        yield from ("-c", f"{port.node}/{netdev(net, port)}/{names}")
    for host in net.hosts:
        yield from ("-d", f"{host}/{device(host)}")
