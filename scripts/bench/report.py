# SPDX-License-Identifier: GPL-2.0
"""Turns the samples on standard input into tables. Fails if any column but rxe failed.

A line has tab-separated fields, and is one of:
    part NAME CLOCK
    about TEXT
    sample ROW TITLE FIGURE COLUMN NUMBER|failed
    span ROW COLUMN START END, which is for hot_spots.py
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

LEGEND = """\
Each figure is the median of the rounds, +- half their range. A ratio is of the medians:
for a time or a size, less than 1 is better. The floor is two copies and two CRCs on one CPU."""

Samples = dict[str, list[float]]


@dataclass
class Row:
    title: str
    figures: dict[str, Samples] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)


@dataclass
class Part:
    heading: list[str]
    columns: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, name: str, title: str, figure: str, column: str, value: str) -> None:
        row = self.rows.setdefault(name, Row(title))
        if column not in self.columns:
            self.columns.append(column)
        if value == "failed":
            row.failures[column] += 1
        else:
            row.figures.setdefault(figure, {}).setdefault(column, []).append(float(value))


def parse(lines: Iterable[str]) -> list[Part]:
    parts: list[Part] = []
    for line in lines:
        kind, *fields = line.rstrip("\n").split("\t")
        if kind == "part":
            parts.append(Part([": ".join(fields)]))
        elif kind == "about":
            parts[-1].heading += fields
        elif kind == "sample":
            parts[-1].add(*fields)
    return parts


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def summary(values: list[float]) -> str:
    middle = median(values)
    if len(values) == 1 or not middle:
        return number(middle)
    return f"{number(middle)} +-{50 * (max(values) - min(values)) / abs(middle):.1f}%"


def ratio(samples: Samples, first: str, other: str) -> str:
    if first not in samples or other not in samples or not median(samples[other]):
        return "-"
    return f"{median(samples[first]) / median(samples[other]):.2f}"


def table(part: Part) -> list[list[str]]:
    first, *others = part.columns
    lines = [["", *part.columns, *(f"{first}/{other}" for other in others)]]
    for row in part.rows.values():
        for figure, samples in (row.figures or {"": {}}).items():
            cells = [row.title + (", " if figure[:1].isalnum() else " ") + figure]
            for column in part.columns:
                missing = "failed" if row.failures[column] else "-"
                cells.append(summary(samples[column]) if column in samples else missing)
            lines.append(cells + [ratio(samples, first, other) for other in others])
    return lines


def show(part: Part) -> None:
    print(*part.heading, sep="\n")
    if part.rows:
        lines = table(part)
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        for title, *cells in lines:
            print(title.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    for name, row in part.rows.items():
        for column, count in row.failures.items():
            print(f"{column} failed {name} in {count} of its rounds.")
    print()


def main() -> int:
    parts = parse(sys.stdin)
    for part in parts:
        show(part)
    print(LEGEND)
    failed = {column for part in parts for row in part.rows.values() for column in row.failures}
    return 1 if failed - {"rxe"} else 0


if __name__ == "__main__":
    sys.exit(main())
