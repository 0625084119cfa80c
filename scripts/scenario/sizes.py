# SPDX-License-Identifier: GPL-2.0
"""A distribution of flows' sizes: lines of `bytes cumulative-percent`, linear in between."""

import bisect
import itertools
import math
import random
from pathlib import Path

from .mistake import Line, Mistake, read_lines

MOST_BYTES = 64 << 30


def read_point(line: Line) -> tuple[float, float]:
    try:
        size, percent = map(float, line.words)
    except ValueError:
        raise Mistake(line.where, "write two numbers: BYTES CUMULATIVE-PERCENT") from None
    if not (0 <= size <= MOST_BYTES and 0 <= percent <= 100):
        raise Mistake(line.where, "the size must be from 0 to 64 GiB, and the share from 0 to 100")
    return size, percent


class Distribution:
    def __init__(self, path: Path, where: str) -> None:
        lines = list(read_lines(path, str(path), where))
        if not lines:
            raise Mistake(f"{path}:1", "the file has no sizes")
        points = [read_point(line) for line in lines]
        for line, (before, point) in zip(lines[1:], itertools.pairwise(points), strict=True):
            if point[0] < before[0] or point[1] < before[1]:
                raise Mistake(line.where, "neither number may be below that of the line before")
        if points[-1][1] != 100:
            raise Mistake(lines[-1].where, f"the last share is {points[-1][1]:g}; it must be 100")
        # If the first share is above 0, that many flows have the first size.
        self.points = [(points[0][0], 0.0), *points]
        self.shares = [share for _, share in self.points]

    def mean(self) -> float:
        pairs = itertools.pairwise(self.points)
        return max(sum((a + b) / 2 * (q - p) / 100 for (a, p), (b, q) in pairs), 1)

    def draw(self, chance: random.Random) -> int:
        share = chance.random() * 100
        above = bisect.bisect_right(self.shares, share)
        (a, p), (b, q) = self.points[above - 1 : above + 1]
        return max(math.ceil(a + (b - a) * (share - p) / (q - p)), 1)
