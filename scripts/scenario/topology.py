# SPDX-License-Identifier: GPL-2.0
"""Reads a topology file into one network for each combination of its options."""

import itertools
import math
import re
from dataclasses import dataclass

from . import settings, statements
from .network import Network
from .settings import COMMAND_LINE, Mistake, Settings, Value, unknown

MAGIC, VERSION = "weir-scenario", "1"
MAX_RUNS = 8

RANGE = re.compile(r"\{([0-9]{1,3})\.\.([0-9]{1,3})\}")

Choices = dict[str, list[Value]]


@dataclass
class Line:
    words: list[str]
    where: str


@dataclass
class Scenario:
    title: str
    runs: list[Network]


def split_lines(text: str, file: str) -> list[Line]:
    """Splits the file into statements, and checks that the first one names the format."""
    lines = [
        Line(words, f"{file}:{n}")
        for n, line in enumerate(text.split("\n"), 1)
        if (words := line.partition("#")[0].split())
    ]
    first = lines[0] if lines else Line([""], f"{file}:1")
    if first.words[0] != MAGIC or len(first.words) != 2:
        raise Mistake(first.where, f"a topology is UTF-8 text that begins '{MAGIC} {VERSION}'")
    if first.words[1] != VERSION:
        raise Mistake(first.where, f"this is format {first.words[1]}; the lab reads {VERSION}")
    for line in lines[1:]:
        known = ["title", "set", *statements.STATEMENTS]
        if line.words[0] not in known:
            raise unknown(line.where, "statement", line.words[0], known)
    return lines


def read_choices(name: str, texts: list[str], where: str) -> list[Value]:
    if not texts:
        raise Mistake(where, f"{name} needs a value")
    if len(set(texts)) < len(texts):
        raise Mistake(where, f"{name} has the same value twice")
    return [settings.read(settings.OPTIONS, name, text, where) for text in texts]


def gather_choices(lines: list[Line], overrides: dict[str, str]) -> Choices:
    choices: Choices = {}
    for line in lines:
        if line.words[0] != "set":
            continue
        if len(line.words) < 2:
            raise Mistake(line.where, "write: set OPTION VALUE...")
        name = line.words[1]
        if name in choices:
            raise Mistake(line.where, f"{name} was set at {choices[name][0].where}")
        choices[name] = read_choices(name, line.words[2:], line.where)
    for name, text in overrides.items():
        choices[name] = read_choices(name, text.split(), COMMAND_LINE)

    runs = math.prod(map(len, choices.values()))
    if runs > MAX_RUNS:
        lists = {name: values[0] for name, values in choices.items() if len(values) > 1}
        raise Mistake(
            settings.locate(lists, *reversed(lists)),
            f"the values of {' and '.join(lists)} make {runs} runs; the most is {MAX_RUNS}",
        )
    return choices


def expand(line: Line, options: Settings) -> list[list[str]]:
    """Fill in $options, and repeat the line for each number of its {ranges}."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in settings.OPTIONS:
            raise unknown(line.where, "option", match[1], settings.OPTIONS)
        if match[1] not in options:
            raise Mistake(line.where, f"${match[1]} has no value; add 'set {match[1]} VALUE'")
        return options[match[1]].text

    text = re.sub(r"\$(\w*)", value, " ".join(line.words))
    if re.search("[{}]", RANGE.sub("", text)):
        raise Mistake(line.where, "write a range as {1..4}")
    spans = [(int(first), int(last)) for first, last in RANGE.findall(text)]
    if any(last < first - 1 for first, last in spans):
        raise Mistake(line.where, "a range cannot count down")
    lengths = {last - first + 1 for first, last in spans} or {1}
    if len(lengths) > 1:
        raise Mistake(line.where, "the ranges of one line must be equally long")
    template = RANGE.sub("{}", text)
    return [template.format(*(a + i for a, _ in spans)).split() for i in range(lengths.pop())]


def build(lines: list[Line], options: Settings, label: str) -> Network:
    net = Network(label, options)
    for line in lines:
        if line.words[0] == "switch":
            # Each name is expanded separately, so that a name without a range is not repeated.
            parts = [Line(["switch", word], line.where) for word in line.words[1:]] or [line]
        else:
            parts = [line] if line.words[0] in statements.STATEMENTS else []
        for part in parts:
            for words in expand(part, options):
                statements.apply_statement(net, words, line.where)
    statements.check_whole(net, lines[-1].where)
    return net


def parse(text: str, file: str, overrides: dict[str, str]) -> Scenario:
    lines = split_lines(text, file)
    choices = gather_choices(lines, overrides)
    if "flows" in choices and not any("$flows" in word for line in lines for word in line.words):
        raise Mistake(choices["flows"][0].where, f"flows has no effect: {file} has no $flows")

    runs = []
    for values in itertools.product(*choices.values()):
        chosen = dict(zip(choices, values, strict=True))
        label = ", ".join(f"{n} {v.text}" for n, v in chosen.items() if len(choices[n]) > 1)
        runs.append(build(lines, settings.defaults() | chosen, label))
    titles = [" ".join(line.words[1:]) for line in lines if line.words[0] == "title"]
    return Scenario(" ".join(titles) or file, runs)
