#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Scenarios' workloads, ideal times, seeds and sweeps, and the files of HPCC's ns-3 model."""

import contextlib
import io
from collections import Counter
from pathlib import Path

from planner import HEAD, MS, PAIR, US, among, main, near, network, runs, same

# isort: split
from scenario.__main__ import main as command

FOUR = HEAD + "switch s\nhost h{0..3} s\n"
# Half of the flows are spread over 0 to 10 kB, and half over 10 to 90 kB: a mean of 27.5 kB.
SIZES = "0 0\n10000 50\n9e4 100\n"
TOPOLOGY = """6 2 4
4 5
0 4 100Gbps 0.001ms 0
4 1 25Gbps 1000ns 0.000000
2 5 100Gbps 1us 0.001
4 5 400Gbps 0.002ms 0
Prose may follow the links.
"""
TRACE = "2\n0 2 3 100 5000 2.000001\n1 0 3 100 70 2.5\n2 1 3 100 1 2.6\n"
REPLAY = HEAD + "topology t\ntrace r\n"


def flows(net):
    return [(t.source, t.sink, t.size, t.start) for t in net.transfers]


def test_ideal_times():
    """At 8 Gb/s a byte takes 1 ns. A packet has 82 bytes beside its payload, and an ACK 86."""
    text = PAIR + "set rate 8gbit\nset delay 1us\nset mtu 1024\nhost c s rate 1gbit\n"
    net = network(text + "flow a b bytes 100\nflow a b bytes 2500\nflow a c bytes 2048")
    same(
        [transfer.ideal - 4 * US for transfer in net.transfers],
        [2 * 182 + 2 * 86, 2500 + 3 * 82 + 1106 + 2 * 86, 8 * 2 * 1106 + 1106 + 8 * 86 + 86],
    )


def test_an_incast_repeats():
    net = network(FOUR + "incast h{0..1} to h3 bytes 1k every 4ms", "DURATION=8ms", "STAGGER=1us")
    starts = ("h0", 0), ("h0", 4 * MS), ("h1", US), ("h1", 4 * MS + US)
    same(flows(net), [(host, "h3", 1024, start) for host, start in starts])


def test_how_long_a_run_lasts():
    nets = runs(PAIR + "flow a b", "RATE=10g 11g") + runs(PAIR + "flow a b bytes 1")
    same([(n.time / MS, n.warmup / MS) for n in nets], [(2000, 1000), (20, 10), (3_600_000, 0)])


def test_poisson_offers_its_load_and_sizes():
    text = FOUR + "port h0 s rate 40g\npoisson all load 50% sizes z start 1s duration 200ms"
    transfers = network(text, "RATE=10g", z=SIZES).transfers
    for host, gbps in ("h0", 40), ("h1", 10), ("h3", 10):
        near(sum(t.size for t in transfers if t.source == host) * 8 / (200 * MS), gbps / 2, 0.06)
    for size, share in (5000, 0.25), (10_000, 0.5), (50_000, 0.75), (90_000, 1):
        near(sum(t.size <= size for t in transfers) / len(transfers), share, 0.04)
    sinks = Counter(t.sink for t in transfers if t.source == "h0")
    same(sorted(sinks), ["h1", "h2", "h3"])
    near(min(sinks.values()), max(sinks.values()), 0.06)
    gaps = [b.start - a.start for a, b in zip(transfers, transfers[1:], strict=False)]
    # Of exponential gaps, 1/e are longer than the mean.
    near(sum(gap > 200 * MS / len(gaps) for gap in gaps) / len(gaps), 0.368, 0.04)
    assert 1000 * MS <= transfers[0].start < transfers[-1].start < 1200 * MS


def test_permutation():
    seen = set()
    for net in runs(FOUR + "permutation all", "REPEAT=100"):
        same([flow.source for flow in net.flows], list(net.hosts))
        same(sorted(flow.sink for flow in net.flows), list(net.hosts))
        assert all(flow.source != flow.sink for flow in net.flows)
        seen.add(tuple(flow.sink for flow in net.flows))
    same(len(seen), 9)  # the derangements of four


def steps(net):
    return [(t.source[1] + t.sink[1], t.after, t.same_qps) for t in net.transfers]


def test_all_reduce():
    net = network(FOUR + "all-reduce h0 h2 h1 bytes 3000")
    same([t.size for t in net.transfers], [1000] * 12)
    same(steps(net)[:3], [("02", (), False), ("21", (), False), ("10", (), False)])
    same(steps(net)[9:], [("02", (6, 8), True), ("21", (7, 6), True), ("10", (8, 7), True)])


def test_all_to_all():
    net = network(FOUR + "all-to-all all bytes 4000")
    same([t.size for t in net.transfers], [1000] * 12)
    same(" ".join(pair for pair, _, _ in steps(net)), "01 12 23 30 02 13 20 31 03 10 21 32")
    same(
        [t.after for t in net.transfers[4:]],
        [(0, 3), (1, 0), (2, 1), (3, 2), (4, 6), (5, 7), (6, 4), (7, 5)],
    )
    assert not any(t.same_qps for t in net.transfers)


def test_qps_make_collectives_side_by_side():
    net = network(FOUR + "all-reduce h0 h1 bytes 4000 qps 2")
    same([t.size for t in net.transfers], [1000] * 8)
    same([t.after for t in net.transfers], [(), (), (0, 1), (1, 0), (), (), (4, 5), (5, 4)])


def planned(seed, *options):
    """The bytes of each run's job and groups."""
    text = HEAD + "fat-tree k 2 rate 10g\npoisson all load 30% sizes z duration 1ms"
    with among({"f": text, "z": SIZES}), contextlib.redirect_stdout(io.StringIO()):
        command(["plan", ".", "virtual", str(seed), "f", "f", *options])
        plans = sorted(Path().glob("plan*"))
        return [[(plan / name).read_bytes() for name in ("job.json", "groups")] for plan in plans]


def test_the_seed_decides_the_job():
    (first,), (again,), (other,) = planned(1), planned(1), planned(2)
    same(again, first)
    assert first[0] != other[0] and first[1] != other[1]
    # With DCQCN on and off, each seed has the arrivals that it has alone.
    swept = planned(1, "DCQCN=off on", "REPEAT=2")
    same([groups for _, groups in swept], [first[1], other[1]] * 2)
    same(planned(2, "DCQCN=on", "REPEAT=2")[0], swept[3])


def test_sweeps_multiply():
    nets = runs(PAIR + "set dcqcn off on", "RATE=1 gbit 2 gbit", "REPEAT=2", seed=7)
    labels = [f"dcqcn {dcqcn}, rate {n}gbit" for dcqcn in ("off", "on") for n in (1, 2)]
    same([(net.label, net.seed) for net in nets], [(x, seed) for x in labels for seed in (7, 8)])
    same([net.uplink("a").rate for net in nets[:4]], [10**6] * 2 + [2 * 10**6] * 2)
    same(len(runs(PAIR, "DCQCN=off on", "REPEAT=128")), 256)


def test_hpcc_files():
    net = network(REPLAY, t=TOPOLOGY, r=TRACE)
    same(net.hosts, {"0": "4", "1": "4", "2": "5"})
    same(
        [(p.rate // 10**6, p.delay, p.settings["loss"].number) for p in net.ports.values()][::2],
        [(100, 1000, 0), (25, 1000, 0), (100, 1000, 1000), (400, 2000, 0)],
    )
    same(flows(net), [("0", "2", 5000, US), ("1", "0", 70, 500 * MS)])


def test_options_replace_the_values_of_hpcc_links():
    net = network(HEAD + "topology", "TOPOLOGY=my net", "RATE=10g", **{"my net": TOPOLOGY})
    same({(p.rate, p.delay) for p in net.ports.values()}, {(10**7, US), (10**7, 2 * US)})


def test_a_trace_counts_named_hosts_from_0():
    net = network(PAIR + "host c s\ntrace r", r=TRACE)
    same([flow[:2] for flow in flows(net)], [("a", "c"), ("b", "a")])


def test_line_ends_a_bom_tabs_and_blank_lines_make_no_difference():
    text = REPLAY + "poisson all load 1% sizes z duration 1ms\nrun 0 true\n"

    def read(change):
        net = network(change(text), t=change(TOPOLOGY), r=change(TRACE), z=change(SIZES))
        return [(p.name, p.rate) for p in net.ports.values()], flows(net), net.programs[0].command

    for change in (
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: "\n" + text.replace("\n", " \n\t\n "),
        str.rstrip,
    ):
        same(read(change), read(str))


main(globals())
