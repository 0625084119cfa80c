# SPDX-License-Identifier: GPL-2.0
"""Applies a file's statements to a network, and checks the whole."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import clos, events, fabric, hpcc, settings, workloads
from .mistake import Line, Mistake, unknown
from .network import Network, Program
from .routing import Paths
from .settings import locate
from .values import show_time

RANGE = re.compile(r"\{([0-9]{1,4})\.\.([0-9]{1,4})\}")
MAX_PROGRAMS = 512

# A hyphen ends an option's name, as in `rack$k-a`, unless the name has one.
HYPHENATED = "|".join(name for name in settings.OPTIONS if "-" in name)
VARIABLE = re.compile(rf"\$((?:{HYPHENATED})\b|\w*)", re.IGNORECASE)


@dataclass
class Statement:
    apply: Callable[[Network, list[str], str], None]
    needs: str
    # A range then stands for a list of words. Otherwise it repeats the statement.
    takes_lists: bool = False


STATEMENTS = {
    "switch": Statement(fabric.add_switches, "NAME...", takes_lists=True),
    "host": Statement(fabric.add_host, "NAME SWITCH"),
    "link": Statement(fabric.add_link, "SWITCH SWITCH"),
    "port": Statement(fabric.change_port, "NODE NEIGHBOUR SETTING VALUE"),
    "route": Statement(fabric.add_route, "SWITCH HOST NEXT-SWITCH"),
    "initial-namespace": Statement(fabric.use_initial_namespace, "HOST...", takes_lists=True),
    "leaf-spine": Statement(clos.add_leaf_spine, ""),
    "fat-tree": Statement(clos.add_fat_tree, ""),
    "topology": Statement(hpcc.add_topology, ""),
    "trace": Statement(hpcc.add_trace, ""),
    "flow": Statement(workloads.add_flow, "HOST HOST"),
    "incast": Statement(workloads.add_incast, "HOST... to HOST", takes_lists=True),
    "permutation": Statement(workloads.add_permutation, "HOST...", takes_lists=True),
    "poisson": Statement(workloads.add_poisson, "HOST...", takes_lists=True),
    "all-reduce": Statement(workloads.add_all_reduce, "HOST...", takes_lists=True),
    "all-to-all": Statement(workloads.add_all_to_all, "HOST...", takes_lists=True),
    "storm": Statement(workloads.add_storm, "HOST"),
    "at": Statement(events.add_event, "TIME"),
}
KEYWORDS = ["title", "set", *STATEMENTS, "run", "prepare"]


def fill_in(net: Network, text: str, where: str) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1].lower()
        if name not in settings.OPTIONS:
            raise unknown(where, "option", match[1], settings.OPTIONS)
        if name not in net.options:
            raise Mistake(where, f"${name} has no value; add 'set {name} VALUE'")
        net.used.add(name)
        return net.options[name].text

    return VARIABLE.sub(value, text)


def count_up(first: str, last: str) -> list[str]:
    """As in the shell, a leading zero at either end pads all numbers to one width."""
    padded = any(len(end) > 1 and end[0] == "0" for end in (first, last))
    width = max(len(first), len(last)) if padded else 0
    return [f"{n:0{width}}" for n in range(int(first), int(last) + 1)]


def expand(net: Network, words: list[str], where: str) -> Iterator[list[str]]:
    """Fills in $options, and yields the words once for each number of their {ranges}."""
    text = fill_in(net, " ".join(words), where)
    if re.search("[{}]", RANGE.sub("", text)):
        raise Mistake(where, "write a range as {1..4}")
    ends = RANGE.findall(text)
    if any(int(last) < int(first) - 1 for first, last in ends):
        raise Mistake(where, "a range cannot count down")
    ranges = [count_up(first, last) for first, last in ends]
    if len(set(map(len, ranges))) > 1:
        raise Mistake(where, "the ranges of one line must be equally long")
    for numbers in zip(*ranges, strict=True) if ranges else [()]:
        yield RANGE.sub("{}", text).format(*numbers).split()


def program_word(words: list[str]) -> int | None:
    """The index of `run` or `prepare`, if this line starts a program. A time has 1 or 2 words."""
    lower = [word.lower() for word in words]
    if lower[0] in ("run", "prepare"):
        return 0
    return next((i for i in (2, 3) if lower[0] == "at" and lower[i : i + 1] == ["run"]), None)


def add_programs(net: Network, line: Line, index: int) -> None:
    """The command is the rest of the line as it was typed, so `$`, `{` and `#` are the shell's."""
    keyword, where = line.words[index].lower(), line.where
    if len(line.words) < index + 3:
        raise Mistake(where, f"write: {keyword} HOST COMMAND")
    command = line.text.split(maxsplit=index + 2)[-1].strip()
    if "\ufffd" in command:
        raise Mistake(where, "the command is not UTF-8 text")
    net.used.update(name.replace("_", "-") for name in re.findall(r"\$\{?(\w+)", command))

    for *time, host in expand(net, [*line.words[1:index], line.words[index + 1]], where):
        start = events.take_time(time, where) if time else None if keyword == "prepare" else 0
        if time:
            raise Mistake(where, "write: at TIME run HOST COMMAND")
        net.programs.append(Program(net.find("host", host, where), command, start, where))
        if len(net.programs) > MAX_PROGRAMS:
            raise Mistake(where, f"there can be at most {MAX_PROGRAMS} programs")


def apply_line(net: Network, line: Line) -> None:
    keyword, words, where = line.words[0].lower(), line.words[1:], line.where
    if keyword in ("title", "set"):
        return
    # A link may join a node that is called "run".
    is_event = keyword == "at" and any(word.lower() in ("link", "port") for word in words[1:2])
    if not is_event and (index := program_word(line.words)) is not None:
        add_programs(net, line, index)
        return

    statement = STATEMENTS[keyword]
    if len(words) < len(statement.needs.split()):
        raise Mistake(where, f"write: {keyword} {statement.needs}")
    if statement.takes_lists:
        lists = [each for word in words for each in expand(net, [word], where)]
        statement.apply(net, [word for each in lists for word in each], where)
    else:
        for each in expand(net, words, where):
            statement.apply(net, each, where)


def check_times(net: Network) -> None:
    end = net.time
    if net.warmup >= end:
        raise Mistake(locate(net.options, "warmup", "time"), "warmup must be shorter than time")
    spans = [(net.span(flow.settings, flow.start), flow.where) for flow in net.flows]
    spans += [(net.span(storm.settings), storm.where) for storm in net.storms]
    spans += [((program.start or 0, end), program.where) for program in net.programs]
    if not settings.is_given(net.options, "time"):
        spans += [((transfer.start, end), transfer.where) for transfer in net.transfers]
    for (start, stop), where in spans:
        if start >= stop:
            raise Mistake(
                where, f"this starts at {show_time(start)}, but ends at {show_time(stop)}"
            )


def check_whole(net: Network, end: str) -> None:
    """The checks that need all the statements. `end` is the location of the last statement."""
    for name in settings.SPECIAL:
        if settings.is_given(net.options, name) and name not in net.used:
            raise Mistake(net.options[name].where, f"{name} has no effect: no statement uses it")
    if not net.hosts:
        raise Mistake(end, "the file ends without a host")
    check_times(net)
    fabric.check_ports(net)
    paths = Paths(net)
    for flow in net.flows:
        paths.round_trip(flow.source, flow.sink, flow.where)
    for transfer in net.transfers:
        transfer.ideal = paths.ideal_time(transfer)


def build(net: Network, lines: list[Line]) -> Network:
    for line in lines[1:]:
        apply_line(net, line)
    check_whole(net, lines[-1].where)
    return net
