# SPDX-License-Identifier: GPL-2.0
"""Every setting, with its range and default, and where a value came from."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from . import values
from .values import Reader


class Mistake(Exception):
    """An error in the user's input. The message begins with the error's location."""

    def __init__(self, where: str, what: str) -> None:
        super().__init__(f"{where}: {what}")


@dataclass(frozen=True)
class Value:
    number: int
    text: str
    where: str


Settings = dict[str, Value]
Table = Mapping[str, tuple[Reader, str | None]]

COMMAND_LINE = "the command line"
SWITCH = values.one_of("off", "on")

# A default of None is worked out from other settings, or left to swdcb.
PORT: Table = {
    "rate": (values.rate("1mbit", "10gbit"), "100mbit"),
    "delay": (values.time("0", "1s"), "0"),
    "loss": (values.share("0", "100%"), "0"),
    "pfc": (SWITCH, "on"),
    "ecn": (SWITCH, "on"),
    "boundary": (SWITCH, "off"),
    "watchdog": (values.one_of("off", "drop", "forward", "alert"), "drop"),
    "buffer": (values.size("4k", "256m"), None),
    "xoff": (values.size("1k", "256m"), None),
    "xon": (values.size("1", "256m"), None),
    "kmin": (values.size("1", "256m"), None),
    "kmax": (values.size("1k", "256m"), None),
    "pmax": (values.share("0.0001%", "100%"), "10%"),
    "headroom": (values.or_words(values.size("1", "1024m"), "auto"), None),
    "stall-timeout": (values.or_words(values.milliseconds("1ms", "65534ms"), "off", "auto"), None),
    "shared-buffer": (values.or_words(values.size("1", "256m"), "off"), None),
    "reserve": (values.size("0", "256m"), None),
    "alpha": (values.multiple("0.000001", "128"), None),
}
SPAN: Table = {
    "start": (values.time("0", "3600s"), None),
    "stop": (values.time("1ms", "3600s"), None),
}
TRAFFIC: Table = {
    "op": (values.one_of("write", "send", "read"), "write"),
    "qps": (values.count(1, 128), "1"),
    "size": (values.size("1k", "16m"), "16k"),
    "timeout": (values.count(0, 31), None),
}
RUN: Table = {
    "flows": (values.count(0, 128), None),
    "time": (values.time("100ms", "3600s"), "2s"),
    "warmup": (values.time("0", "3600s"), None),
    "stagger": (values.time("0", "3600s"), "0"),
    "mtu": (values.one_of("256", "512", "1024", "2048", "4096"), "4096"),
    "dcqcn": (SWITCH, "on"),
    "profile": (values.one_of("auto", "paper", "connectx"), "auto"),
    "scale": (values.count(1, 10_000), None),
}
FLOW: Table = {**TRAFFIC, **SPAN}
OPTIONS: Table = {**RUN, **PORT, **TRAFFIC}


def unknown(where: str, kind: str, word: str, known: Iterable[str]) -> Mistake:
    names = list(known)
    if close := difflib.get_close_matches(word.lower(), names, 1, 0.7):
        hint = f"; did you mean {close[0]!r}?"
    else:
        hint = f"; there are: {', '.join(names)}" if names else ""
    return Mistake(where, f"there is no {kind} {word!r}{hint}")


def read(table: Table, name: str, text: str, where: str) -> Value:
    if name not in table:
        raise unknown(where, "setting", name, table)
    try:
        return Value(table[name][0](text), text, where)
    except ValueError as wanted:
        raise Mistake(where, f"{name} is {text!r}; it must be {wanted}") from None


def read_pairs(table: Table, words: list[str], where: str) -> Settings:
    settings: Settings = {}
    for i in range(0, len(words), 2):
        name = words[i]
        if name in settings:
            raise Mistake(where, f"{name} is given twice")
        if name in table and i + 1 == len(words):
            raise Mistake(where, f"{name} needs a value")
        settings[name] = read(table, name, "".join(words[i + 1 : i + 2]), where)
    return settings


def defaults() -> Settings:
    return {name: read(OPTIONS, name, text, "") for name, (_, text) in OPTIONS.items() if text}


def number(settings: Settings, name: str, otherwise: int) -> int:
    return settings[name].number if name in settings else otherwise


def locate(settings: Settings, *names: str) -> str:
    """The location to report when these settings conflict. The command line is preferred."""
    places = [settings[name].where for name in names if name in settings]
    return COMMAND_LINE if COMMAND_LINE in places else next(filter(None, places))
