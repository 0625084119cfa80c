# SPDX-License-Identifier: GPL-2.0
"""The statements that read the topology and flow files of HPCC's ns-3 model.

That model reads only as many links or flows as the first line counts, and published files
have more lines, or prose, after those.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from . import fabric, settings, workloads
from .mistake import Line, Mistake, read_lines
from .network import LONGEST_RUN, Network, Transfer
from .settings import Value, need
from .sizes import MOST_BYTES
from .values import MILLION, SECOND

WHOLE = re.compile(r"[0-9]{1,18}")
DECIMAL = re.compile(r"([0-9]{1,18}\.?[0-9]{0,24}|\.[0-9]{1,24})([eE][-+]?[0-9]{1,2})?")

# To ns-3, a small b is a bit.
BITS = re.compile(r"([0-9.]+[kKMG]?)b(?:ps|/s)")


class File:
    def __init__(self, net: Network, option: str, words: list[str], where: str) -> None:
        if words:
            name = Value(0, "file", " ".join(words), where)
        else:
            name = need(net.options, option, where)
            net.used.add(option)
        path = net.path_of(name)
        self.lines = read_lines(path, str(path), name.where)
        self.where = f"{path}:1"

    def next_line(self, what: str) -> Line:
        line = next(self.lines, None)
        if not line:
            raise Mistake(self.where, f"the file ends here, without {what}")
        self.where = line.where
        return line

    def fields(self, what: str, form: str) -> list[str]:
        words = self.next_line(what).words
        if len(words) != len(form.split()):
            raise Mistake(self.where, f"{what} is written: {form}")
        return words

    def records(self, count: int, kind: str, form: str) -> Iterator[list[str]]:
        for n in range(1, count + 1):
            yield self.fields(f"{kind} {n} of {count}", form)

    def whole(self, what: str, text: str, least: int = 0, most: int = 10**18) -> int:
        if not WHOLE.fullmatch(text):
            raise Mistake(self.where, f"{what} is {text!r}; it must be a whole number")
        if not least <= int(text) <= most:
            raise Mistake(self.where, f"{what} is {text}; it must be from {least} to {most}")
        return int(text)

    def decimal(self, what: str, text: str) -> Decimal:
        if not DECIMAL.fullmatch(text):
            raise Mistake(self.where, f"{what} is {text!r}; it must be a number such as 0.001")
        return Decimal(text)


def link_settings(file: File, rate: str, delay: str, loss: str) -> settings.Settings:
    if match := BITS.fullmatch(rate):
        rate = f"{match[1]}bit"
    millionths = file.decimal("the loss", loss) * MILLION
    if millionths > MILLION or millionths % 1:
        raise Mistake(file.where, f"the loss is {loss}; it must be 0 to 1, in steps of 0.000001")
    percent = f"{int(millionths) // 10_000}.{int(millionths) % 10_000:04}%"
    words = ["rate", rate, "delay", delay, "loss", percent]
    return settings.read_pairs(settings.LINK, words, file.where)


def read_switches(net: Network, file: File, count: int, nodes: int) -> None:
    numbers: list[str] = []
    while len(numbers) < count:
        words = file.next_line("the numbers of its switches").words
        numbers += words
        if len(numbers) > count:
            raise Mistake(file.where, f"the first line counts {count} switches, but these are more")
        for word in words:
            fabric.new_switch(net, str(file.whole("a switch", word, 0, nodes - 1)), file.where)


def add_topology(net: Network, words: list[str], where: str) -> None:
    """A node's name is its number. A host that has no link is left out."""
    file = File(net, "topology", words, where)
    counts = file.fields("the first line", "NODES SWITCHES LINKS")
    nodes, switches, links = (file.whole("a count", text) for text in counts)
    fabric.need_room(net, file.where, min(nodes - switches, links), switches, links)
    read_switches(net, file, switches, nodes)
    net.is_clos = True

    for record in file.records(links, "link", "NODE NODE RATE DELAY LOSS"):
        a, b = (str(file.whole("a node", text, 0, nodes - 1)) for text in record[:2])
        own = link_settings(file, *record[2:])
        # As the file cannot be swept, an option that is given takes the place of its value.
        chosen = net.options | {n: own[n] for n in own if not settings.is_given(net.options, n)}
        if a in net.switches and b in net.switches:
            fabric.new_link(net, a, b, chosen, file.where)
            continue
        host, switch = (a, b) if b in net.switches else (b, a)
        if switch not in net.switches:
            raise Mistake(file.where, f"{a} and {b} are both hosts; a host's link needs a switch")
        if host in net.hosts:
            raise Mistake(file.where, f"host {host} has a link already, and can have only one")
        fabric.new_host(net, host, switch, chosen, file.where)


def trace_host(net: Network, file: File, text: str, hosts: list[str]) -> str:
    """The host with that name. In a fabric that has names of its own, hosts count from 0."""
    index = file.whole("a host", text)
    if str(index) in net.hosts:
        return str(index)
    if index >= len(hosts):
        raise Mistake(file.where, f"the fabric has no host {index}")
    return hosts[index]


def add_trace(net: Network, words: list[str], where: str) -> None:
    file = File(net, "trace", words, where)
    count = file.whole("the count of flows", file.fields("the first line", "FLOWS")[0], 1)
    workloads.need_room(net, count, file.where)
    named = [] if any(host.isdigit() for host in net.hosts) else list(net.hosts)

    transfers, priorities = [], set()
    for record in file.records(count, "flow", "SOURCE DESTINATION PRIORITY PORT BYTES SECONDS"):
        source, sink = (trace_host(net, file, text, named) for text in record[:2])
        if source == sink:
            raise Mistake(file.where, "a flow needs two different hosts")
        priorities.add(file.whole("the priority", record[2], 0, 7))
        if len(priorities) > 1:
            raise Mistake(file.where, "this has a second priority; the fabric has one for RoCE")
        file.whole("the port", record[3])
        size = file.whole("the size", record[4], 1, MOST_BYTES)
        start = int(file.decimal("the start", record[5]) * SECOND)
        transfers.append(Transfer(source, sink, size, start, net.options, file.where))

    # The model's traffic begins at its second 2.
    idle = min(transfer.start for transfer in transfers) // SECOND * SECOND
    for transfer in transfers:
        transfer.start -= idle
        if transfer.start >= LONGEST_RUN:
            raise Mistake(transfer.where, "this starts an hour or more after the first flow")
    net.transfers += transfers
