# SPDX-License-Identifier: GPL-2.0
"""hot_spots.py SAMPLES: says where the host's CPU was while User-Mode Linux ran weir's rows.

Standard input is `perf script -F time,ip`. SAMPLES has the times of the rows, and the files
SAMPLES.symbols-TIME have the guest's symbols from each TIME on.
"""

import sys
from bisect import bisect
from collections import Counter
from functools import cache
from pathlib import Path

HOST_KERNEL = 1 << 63
# An address that is further than this from the symbol before it is not the guest kernel's.
LONGEST_FUNCTION = 1 << 16
SHOWN = 5


@cache
def read_symbols(path: Path) -> list[tuple[int, str]]:
    """Returns where each function begins. All of weir's have one name."""
    symbols = []
    for line in path.read_text().splitlines():
        address, kind, name, *module = line.split()
        if kind in "tT":
            symbols.append((int(address, 16), "weir" if module == ["[rdma_weir]"] else name))
    return sorted(symbols)


def name_of(address: int, symbols: list[tuple[int, str]]) -> str:
    if address >= HOST_KERNEL:
        return "the host's kernel"
    start, name = symbols[bisect(symbols, address, key=lambda symbol: symbol[0]) - 1]
    return name if 0 <= address - start < LONGEST_FUNCTION else "programs"


def during_traffic(names: list[str]) -> list[str]:
    """Leaves out the start and the end of the programs, where weir hardly runs."""
    in_weir = [i for i, name in enumerate(names) if name == "weir"]
    margin = len(in_weir) // 10
    return names[in_weir[margin] : in_weir[-1 - margin]] if in_weir else []


def main() -> None:
    samples = Path(sys.argv[1])
    tables = sorted(samples.parent.glob(f"{samples.name}.symbols-*"))
    ticks = [(float(time.rstrip(":")), int(ip, 16)) for time, ip in map(str.split, sys.stdin)]
    rows: dict[str, Counter[str]] = {}

    for line in samples.read_text().splitlines():
        match line.split("\t"):
            case ["span", row, "weir", start, end]:
                symbols = read_symbols([t for t in tables if t.name.split("-")[-1] < start][-1])
                names = [name_of(ip, symbols) for at, ip in ticks if float(start) < at < float(end)]
                rows.setdefault(row, Counter()).update(during_traffic(names))

    if rows:
        print("\nThe host's CPU in weir's rows of the part native:")
    for row, counts in rows.items():
        shares = (f"{name} {n / counts.total():.0%}" for name, n in counts.most_common(SHOWN))
        print(f"{row}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
