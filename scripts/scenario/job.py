# SPDX-License-Identifier: GPL-2.0
"""Writes the shell script that the guest runs. guest.sh has the functions that it calls."""

import math
import shlex
from collections.abc import Iterator

from .network import Flow, Network, Port, Storm
from .settings import number

TOS = 26 << 2

COUNTERS = {
    "bytes": ["tx_prio3_bytes"],
    "queue": ["tx_prio3_queued_bytes"],
    "marks": ["tx_prio3_marked"],
    "pauses": ["rx_prio3_pause"],
    "paused": ["rx_prio3_pause_duration"],
    "drops": [
        "tx_prio3_buf_discard",
        "tx_prio3_storm_discard",
        "rx_prio3_buf_discard",
        "rx_prio3_overrun",
    ],
    "storms": ["prio3_storms_detected"],
}

# The port settings that keep swdcb's defaults unless they are given
OPTIONAL = ("headroom", "stall-timeout", "shared-buffer", "reserve", "alpha")

SAMPLES = 1000
# In microseconds. Sampling a port more often would take much of the guest's CPU.
INTERVAL_PER_PORT = 400
STORM_PERIOD = 10_000

MIN_IN_FLIGHT = 1 << 20
MAX_DEPTH = 8192
USUAL_TIMEOUT = 14


def command(*words: object) -> str:
    return shlex.join(map(str, words))


def node_setup(net: Network, node: str, hops: dict[str, dict[str, str]]) -> Iterator[str]:
    """Lines for `ip -batch`. Neighbours are static, since a lossy link would stall ARP."""
    for port in net.ports_of(node):
        far, dev = net.ports[port.peer, node], f"to-{port.peer}"
        yield f"link set wire-{port.peer} up"
        yield f"link add link wire-{port.peer} name {dev} address {port.mac} up type swdcb"
        yield f"address add {port.address}/24 dev {dev}"
        yield f"neighbour add {far.address} lladdr {far.mac} dev {dev}"
    if node in net.hosts:
        yield f"route add default via {net.ports[net.hosts[node], node].address}"
        return
    for host, towards in hops.items():
        if node in towards and towards[node] != host:
            gateway = net.ports[towards[node], node]
            yield f"route add {net.uplink(host).address} via {gateway.address}"


def port_setup(port: Port) -> Iterator[str]:
    chosen, sizes = port.settings, port.thresholds()
    delay, loss = chosen["delay"].number, chosen["loss"].number
    words = f"rate {chosen['rate'].number}kbit delay {delay}us boundary {chosen['boundary'].text}"
    words += f" prio 3 pmax {chosen['pmax'].text}"
    words += "".join(f" {name} {chosen[name].text}" for name in OPTIONAL if name in chosen)
    words += "".join(f" {name} {chosen[name].text}" for name in ("ecn", "watchdog"))
    for name in "xoff", "xon", "kmin", "kmax":
        words += f" {name} {sizes[name] or 'auto'}"
    pfc = 3 if chosen["pfc"].number else "off"
    yield command("configure_port", port.node, port.peer, pfc, sizes["buffer"], *words.split())
    if delay or loss:
        yield command("impair_wire", port.node, port.peer, f"{delay}us", f"{loss / 1e4:g}%")


def flow_group(net: Network, flow: Flow) -> str:
    chosen = flow.settings
    delay = sum(port.settings["delay"].number for port in net.round_trip(flow))
    pipe = net.uplink(flow.source).settings["rate"].number * delay // 8000
    depth = math.ceil(max(MIN_IN_FLIGHT, 4 * pipe) / chosen["size"].number)
    # The timeout is 4.096 us times a power of two. Like DCQCN's times, it grows with the scale.
    timeout = max(USUAL_TIMEOUT + math.ceil(math.log2(net.scale)), delay.bit_length())
    keys = {
        "name": flow.name,
        "from": f"weir_{flow.source}/{net.uplink(flow.source).address}",
        "to": f"weir_{flow.sink}/{net.uplink(flow.sink).address}",
        "op": chosen["op"].text,
        "qps": chosen["qps"].number,
        "tos": TOS,
        "mtu": chosen["mtu"].text,
        "size": chosen["size"].number,
        "depth": min(max(depth, 2), MAX_DEPTH),
        "reads": 128,
        "timeout": number(chosen, "timeout", timeout),
        "start": f"{flow.start}us",
        "stop": f"{flow.stop}us",
    }
    return ",".join(f"{key}={value}" for key, value in keys.items())


def storm_plan(net: Network, storm: Storm) -> str:
    switch = net.hosts[storm.host]
    longest_pause = 65535 * 512 * 1000 // net.ports[switch, storm.host].settings["rate"].number
    period = min(longest_pause // 4, STORM_PERIOD)
    count = 1 + (storm.stop - storm.start) // period
    return command("plan_storm", storm.host, switch, f"{storm.start / 1e6:f}", period, count)


def traffic_command(net: Network) -> str:
    interval = max(net.time // SAMPLES, len(net.ports) * INTERVAL_PER_PORT)
    interval = min(interval, net.time // 10)
    times = ["-t", f"{net.time}us", "-w", f"{net.warmup}us", "-i", f"{interval}us"]
    return command("run_flows", *times, *(flow_group(net, flow) for flow in net.flows))


def run_commands(net: Network) -> Iterator[str]:
    nodes = [*net.switches, *net.hosts]
    hops = {host: net.next_hops(host) for host in net.hosts}
    yield command("add_nodes", *nodes)
    for port in net.ports.values():
        if port.side == 1:
            yield command("add_wire", port.node, port.peer)
    for node in nodes:
        yield command("ip_batch", node, *node_setup(net, node, hops))
    for port in net.ports.values():
        yield from port_setup(port)

    control = ["profile", net.options["profile"].text, "scale", str(net.scale)]
    control += ["dcqcn", net.options["dcqcn"].text]
    for host, switch in net.hosts.items():
        yield command("add_device", host, switch, *control)
    for storm in net.storms:
        yield storm_plan(net, storm)
    if net.capture:
        yield command("capture_wire", net.capture.node, net.capture.peer)
    yield traffic_command(net)


def script(runs: list[Network]) -> str:
    counters = ",".join(name for group in COUNTERS.values() for name in group)
    lines = [". scripts/scenario/guest.sh", f"COUNTERS={counters}"]
    for n, net in enumerate(runs, 1):
        progress = f"run {n} of {len(runs)}" + (f": {net.label}" if net.label else "")
        lines += [command("begin_run", n, progress), *run_commands(net), "end_run"]
    return "\n".join(lines)
