#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Scenarios spell values as weirctl does, and have the driver's ranges."""

import ctypes
import itertools
import re

from planner import HERE, PAIR, TREE, US, main, network, refuses, same

# isort: split
from scenario import settings, values

MOST = 2**32 - 1
NUMBERS = """0 00 1 7 64 100 101 007 1500 0.5 .5 1. 1.5 1.50 1.500 0.125 0.0001 0.00001 0.000000001
    1.0000000000 1,5 1,500 -1 +1 1e3 0x10 1_000 4294967295 4294967296 18446744073709551616"""
ODD_UNITS = "bps Mbps kBps B/s MB/s Gb/s Gbit KiB tbit t min h ps sec/s kbyte mbit/sec %% x"


def test_units_agree_with_weirctl():
    library = ctypes.CDLL(HERE / "obj/units.so")
    library.quantity_parse.restype = ctypes.c_char_p
    library.quantity_has_unit.restype = ctypes.c_bool
    readers = {
        "in_kbps": values.rate("0", f"{MOST}kbit"),
        "in_us": values.time("0", f"{MOST}us", US),
        "in_ms": values.time("0", f"{MOST}ms", values.MS),
        "in_bytes": values.size("0", str(MOST)),
        "in_ppm": values.share("0", "100%"),
        "in_ones": values.count(0, MOST),
        "in_millionths": values.multiple("0", "4294.967295"),
        "in_plain_mbps": settings.in_mbps(MOST),
        "in_plain_us": settings.in_us(0, MOST),
        "in_plain_64_bytes": values.counted_in(64, values.size("0", str(MOST))),
        "in_plain_percent": values.counted_in(10_000, values.share("0", str(MOST))),
    }
    # Both sides' units are tried, so that neither can gain one alone.
    source = (TREE / "scripts/weirctl/units.c").read_bytes().decode("unicode_escape")
    units = {*re.findall(r'\{ "([^"]*)",', source), *ODD_UNITS.split()}
    units |= {unit for reader in readers.values() for unit in reader.units}
    units |= {unit.upper() for unit in units}

    for (name, reader), unit in itertools.product(readers.items(), sorted(units)):
        quantity, value = ctypes.byref(ctypes.c_char.in_dll(library, name)), ctypes.c_uint32()
        is_unit = library.quantity_has_unit(quantity, unit.encode())
        same((name, unit, bool(unit) and reader.has_unit(unit)), (name, unit, is_unit))
        for number in NUMBERS.split() if is_unit or not unit else ["0", "1"]:
            text = number + unit
            error = library.quantity_parse(quantity, text.encode(), ctypes.byref(value))
            try:
                ours = reader.read(text)[0]
            except ValueError:
                ours = None
            same((name, text, ours), (name, text, None if error else value.value))


def test_dcqcn_has_the_drivers_ranges():
    header = (TREE / "drivers/infiniband/sw/weir/cc/limits.h").read_text()
    rows = re.findall(r"^SETTING\(\w+, ([rn]p_(?!prios)\w+), (\d+), (.*)\),$", header, re.MULTILINE)
    named = {"U32_MAX": MOST, "1 << 20": 1 << 20}
    same(
        {name: (int(r.least), int(r.most)) for name, (r, _) in settings.CONGESTION.items()},
        {name: (int(least), int(named.get(most, most))) for name, least, most in rows},
    )


def test_spellings():
    for words, expected in {
        "rate 1mbit": 1000,
        "rate 100 gbit": 100_000_000,
        "RATE 800GBIT": 800_000_000,
        "rate 2.5 Gb/s": 2_500_000,
        "delay 55µs": 55_000,
        "delay 1 NS": 1,
        "loss 0.5%": 5000,
        "loss 0.5 %": 5000,
        "buffer 1 MiB": 1 << 20,
        "alpha 1/128": 7813,
        "pfc OFF": 0,
    }.items():
        chosen = network(f"{PAIR}host c s {words}").uplink("c").settings
        same((words, chosen[words.split()[0].lower()].number), (words, expected))


def test_a_refusal_names_its_cause():
    for words, message in {
        "rate 50Mbps": "rate is '50Mbps'; the unit may mean bits or bytes",
        "rate 50 MB/s": "rate is '50MB/s'; the unit may mean bits or bytes",
        "rate 999kbit": "rate is '999kbit'; it must be a rate from 1mbit to 800gbit",
        "rate 801gbit": "rate is '801gbit'; it must be a rate from 1mbit to 800gbit",
        "delay 1m": "delay is '1m'; the unit may mean minutes",
        "delay 0.5ns": "delay is '0.5ns'; it must be a time with fewer decimals",
        "loss 0,5%": "loss is '0,5%'; a comma may mean",
        "buffer 65.536": "buffer is '65.536'; the point may mean",
    }.items():
        refuses(f"f:5: {message}", f"{PAIR}host c s {words}")


def test_thresholds():
    for words, expected in {
        "": (262144, 183500, 131071, 52428, 157286),
        "buffer 1000000 kmin 20% kmax 50%": (1000000, 700000, 500000, 200000, 500000),
        "rate 100gbit kmin 32us kmax 128us": (1600000, 1120000, 800000, 400000, 1600000),
        "shared-buffer 8m": (262144, 0, 0, 52428, 157286),
        "shared-buffer 8m xon 1m": (262144, 0, 1 << 20, 52428, 157286),
    }.items():
        sizes = network(f"{PAIR}host c s {words}").ports["s", "c"].thresholds()
        same(sizes, dict(zip(("buffer", "xoff", "xon", "kmin", "kmax"), expected, strict=True)))


def test_the_nearest_setting_wins():
    net = network(PAIR + "set rate 10m\nhost c s rate 30m\nport s c rate 40m", "RATE=0.02 g")
    same([net.ports[tuple(ends)].rate for ends in ("as", "cs", "sc")], [20_000, 30_000, 40_000])


main(globals())
