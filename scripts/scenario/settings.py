# SPDX-License-Identifier: GPL-2.0
"""Every setting, with its range and default, and where a value came from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from . import values
from .mistake import COMMAND_LINE, Mistake, unknown
from .values import MS, US, Either, Quantity, Reader, Words


@dataclass(frozen=True)
class Value:
    number: int
    kind: str
    text: str
    where: str  # empty for a default


Settings = dict[str, Value]
Table = Mapping[str, tuple[Reader, str | None]]

SWITCH = Words("off", "on")
RATE = values.rate("1mbit", "800gbit")
MOMENT = values.time("0", "3600s")
PERIOD = values.time("1us", "3600s")
MOST_BYTES = 256 << 20
DCQCN_PROFILES = "auto", "paper", "connectx"

# The option param_NAME is the parameter NAME of an algorithm other than DCQCN.
PARAM = "param_"
PARAM_OPTION = re.compile(PARAM + "[a-z][a-z0-9_]*")


def threshold(least: str) -> Reader:
    """A size, a share of the buffer, or the time in which the port sends that much."""
    kinds = values.size(least, "256m"), values.share("0.0001%", "100%"), values.time("1ns", "10s")
    return Either(*kinds, words=("auto",))


def in_mbps(most: int) -> Quantity:
    return values.counted_in(1000, values.rate("0", str(most)))


def in_us(least: int, most: int) -> Quantity:
    return values.counted_in(US, values.time(str(least), str(most)))


# A default of None is worked out from other settings, or left to the drivers.
LINK: Table = {
    "rate": (RATE, "100mbit"),
    "delay": (values.time("0", "1s"), "0"),
    "loss": (values.share("0", "100%"), "0"),
}
PORT: Table = {
    **LINK,
    "pfc": (SWITCH, "on"),
    "ecn": (SWITCH, "on"),
    "boundary": (SWITCH, "off"),
    "roce-rate": (Either(RATE, words=("none",)), None),
    "watchdog": (Words("off", "drop", "forward", "alert"), "drop"),
    "detect": (values.time("1ms", "60s", MS), None),
    "restore": (values.time("1ms", "60s", MS), None),
    "buffer": (Either(values.size("4k", "256m"), values.time("1ns", "10s")), None),
    "xoff": (threshold("1k"), None),
    "xon": (threshold("1"), None),
    "kmin": (threshold("1"), None),
    "kmax": (threshold("1k"), None),
    "pmax": (values.share("0.0001%", "100%"), "10%"),
    "headroom": (Either(values.size("1", "1024m"), words=("auto",)), None),
    "stall-timeout": (Either(values.time("1ms", "65534ms", MS), words=("off", "auto")), None),
    "shared-buffer": (Either(values.size("1", "256m"), words=("off",)), None),
    "reserve": (values.size("0", "256m"), None),
    "alpha": (values.multiple("0.000001", "128"), None),
}
LEAF_SPINE: Table = {
    "leaves": (values.count(1, 512), None),
    "spines": (values.count(1, 512), None),
    "hosts-per-leaf": (values.count(1, 1024), None),
    "uplink": (RATE, None),
}
FAT_TREE: Table = {
    **LEAF_SPINE,
    "k": (values.count(2, 64), None),
    "pods": (values.count(1, 512), None),
    "cores": (values.count(1, 512), None),
}
START: Table = {"start": (MOMENT, None)}
SPAN: Table = {**START, "stop": (PERIOD, None)}
MESSAGES: Table = {
    "op": (Words("write", "send", "read"), "write"),
    "size": (values.size("1k", "64m"), "16k"),
    "timeout": (values.count(0, 31), None),
}
AMOUNT: Table = {
    "qps": (values.count(1, 128), "1"),
    "bytes": (values.size("1", "64g"), None),
}
DURATION: Table = {"duration": (PERIOD, "10ms")}
REPETITION: Table = {**DURATION, "every": (PERIOD, None)}
ARRIVALS: Table = {
    **DURATION,
    "load": (values.share("0.01%", "100%"), None),
    "sizes": (values.FileName(), None),
}
RUN: Table = {
    "flows": (values.count(0, 1024), None),
    "time": (PERIOD, "2s"),
    "warmup": (MOMENT, None),
    "stagger": (MOMENT, "0"),
    "repeat": (values.count(1, 256), "1"),
    "mtu": (Words("256", "512", "1024", "2048", "4096"), "4096"),
    "ecmp": (SWITCH, None),
    "reroute": (MOMENT, "1ms"),
    "topology": (values.FileName(), None),
    "trace": (values.FileName(), None),
    "dcqcn": (SWITCH, "on"),
    "profile": (values.WordOrSource(*DCQCN_PROFILES, "timely"), "auto"),
    "scale": (values.count(1, 10_000), None),
    "selective": (SWITCH, None),
    "spray": (SWITCH, None),
}
# DCQCN's parameters, in the units of `weirctl cc`
CONGESTION: Table = {
    "rp_dce_tcp_g": (values.count(0, 1023), None),
    "rp_dce_tcp_rtt": (in_us(1, 131071), None),
    "rp_initial_alpha_value": (values.count(1, 1024), None),
    "rp_rate_to_set_on_first_cnp": (in_mbps(4000000), None),
    "rp_gd": (values.count(10, 11), None),
    "rp_min_dec_fac": (values.counted_in(10_000, values.share("0", "100")), None),
    "rp_min_rate": (in_mbps(4000000), None),
    "rp_max_rate": (in_mbps(4000000), None),
    "rp_rate_reduce_monitor_period": (in_us(0, 2**32 - 1), None),
    "rp_clamp_tgt_rate": (values.count(0, 1), None),
    "rp_clamp_tgt_rate_ati": (values.count(0, 1), None),
    "rp_time_reset": (in_us(1, 131071), None),
    "rp_byte_reset": (values.counted_in(64, values.size("0", "1048576")), None),
    "rp_threshold": (values.count(0, 31), None),
    "rp_ai_rate": (in_mbps(131071), None),
    "rp_hai_rate": (in_mbps(4000000), None),
    "np_min_time_between_cnps": (in_us(0, 4095), None),
    "np_cnp_dscp": (values.count(0, 63), None),
    "np_cnp_prio": (values.count(0, 7), None),
    "np_cnp_prio_mode": (values.count(0, 1), None),
}
OPTIONS: Table = {
    **RUN,
    **PORT,
    **MESSAGES,
    **AMOUNT,
    **REPETITION,
    **ARRIVALS,
    **FAT_TREE,
    **CONGESTION,
}

# These options mean something only to certain statements, so a file may have no use for them.
SPECIAL = ("flows", "bytes", "topology", "trace", *FAT_TREE, *REPETITION, *ARRIVALS)


def options_with(name: str) -> Table:
    """The options, and `name` too if it is a parameter, whose range only its algorithm knows."""
    if PARAM_OPTION.fullmatch(name):
        return {**OPTIONS, name: (values.count(0, 2**32 - 1), None)}
    return OPTIONS


def read(table: Table, name: str, text: str, where: str) -> Value:
    if name not in table:
        raise unknown(where, "setting", name, table)
    try:
        number, kind = table[name][0].read(text)
    except ValueError as reason:
        raise Mistake(where, f"{name} is {text!r}; {reason}") from None
    return Value(number, kind, text.lower() if kind == "word" else text, where)


def take_value(table: Table, name: str, words: list[str], where: str) -> Value:
    """Takes a value from the start of `words`, with its unit if that stands apart."""
    if name in table and not words:
        raise Mistake(where, f"{name} needs a value")
    text = words.pop(0) if words else ""
    if name in table and words and text[-1].isdigit() and table[name][0].has_unit(words[0]):
        text += words.pop(0)
    return read(table, name, text, where)


def read_pairs(table: Table, words: list[str], where: str) -> Settings:
    settings: Settings = {}
    rest = list(words)
    while rest:
        name = rest.pop(0).lower()
        if name in settings:
            raise Mistake(where, f"{name} is given twice")
        # In `buffer 65536 k 4`, k is the next setting, and not a unit.
        if len(rest) > 2 and rest[1].lower() in table and rest[2][0].isdigit():
            settings[name] = read(table, name, rest.pop(0), where)
        else:
            settings[name] = take_value(table, name, rest, where)
    return settings


def defaults() -> Settings:
    return {name: read(OPTIONS, name, text, "") for name, (_, text) in OPTIONS.items() if text}


def is_given(settings: Settings, name: str) -> bool:
    return name in settings and bool(settings[name].where)


def number(settings: Settings, name: str, otherwise: int) -> int:
    return settings[name].number if name in settings else otherwise


def need(settings: Settings, name: str, where: str) -> Value:
    if name not in settings:
        raise Mistake(where, f"this needs {name}: add it here, or give make {name.upper()}=...")
    return settings[name]


def locate(settings: Settings, *names: str) -> str:
    """The location to report when these settings conflict. The command line is preferred."""
    places = [settings[name].where for name in names if is_given(settings, name)]
    return COMMAND_LINE if COMMAND_LINE in places else places[0]
