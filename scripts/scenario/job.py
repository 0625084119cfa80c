# SPDX-License-Identifier: GPL-2.0
"""Writes what the lab needs to boot a guest for one run, and what that guest reads."""

import json
from pathlib import Path

from . import actions, algorithms, nodes, traffic
from .addresses import Addresses, wire
from .job_types import Job
from .network import Network, bytes_in
from .values import join_lines

MIB = 1 << 20

# The guest's memory, in MiB. It takes from the host only what it has used.
LEAST_MEMORY, MOST_MEMORY = 1024, 12 * 1024
MEMORY_PER_HOST, MEMORY_PER_PORT, MEMORY_PER_PROGRAM_HOST = 3, 0.5, 128

# A QP may hold a sixteenth of the memory out of order, and a lossy path needs three round trips.
MEMORY_PER_ROUND_TRIP = 16 * 3


def memory(net: Network, for_shell: bool) -> int:
    """A packet that waits in a buffer or on a wire takes up to twice its length."""
    wires = [bytes_in(port.delay, port.rate) for port in net.ports.values()]
    packets = sum(wires)
    for ports in net.switches.values():
        packets += max((port.shared_buffer for port in ports), default=0)
        packets += sum(port.thresholds()["buffer"] for port in ports if not port.shared_buffer)
    size = LEAST_MEMORY + MEMORY_PER_HOST * len(net.hosts) + MEMORY_PER_PORT * len(net.ports)
    size += 2 * (packets + MEMORY_PER_ROUND_TRIP * max(wires, default=0)) / MIB
    if net.programs or for_shell:
        size += LEAST_MEMORY + MEMORY_PER_PROGRAM_HOST * min(len(net.hosts), 32)
    return min(int(size), MOST_MEMORY)


def describe(addresses: Addresses, is_virtual: bool) -> Job:
    net = addresses.net
    options = {name.replace("-", "_"): value.text for name, value in net.options.items()}
    return {
        "wires": join_lines(nodes.wire_lines(net)),
        "nodes": list(nodes.describe(addresses)),
        "algorithm": {
            "profile": net.options["profile"].text,
            "is_module": net.options["profile"].kind == "file",
            "params": algorithms.parameters(net.options),
            "shares_params": net.shares_params,
        },
        "flows": list(traffic.arguments(net, is_virtual)),
        "actions": actions.plan(addresses),
        "programs": [
            {"host": p.host, "command": p.command, "start": p.start} for p in net.programs
        ],
        "environment": options | {"HOSTS": ",".join(net.hosts)},
        "capture": [net.capture.node, wire(net.capture)] if net.capture else [],
        "expected_time": traffic.expected_time(net),
    }


def write(net: Network, directory: Path, is_virtual: bool) -> None:
    addresses = Addresses(net)
    directory.mkdir()
    (directory / "job.json").write_text(json.dumps(describe(addresses, is_virtual)))
    (directory / "groups").write_text(join_lines(traffic.groups(addresses)))
