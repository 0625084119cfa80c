#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Scenarios' names, shapes, addresses, routes and events."""

from ipaddress import ip_address, ip_network

from planner import HEAD, HERE, MS, PAIR, SECOND, TREE, US, main, network, runs, same

# isort: split
from scenario import actions, addresses, job, routing, traffic
from scenario.addresses import Addresses
from scenario.topology import Scenario

CLOS = HEAD + "leaf-spine leaves 2 spines 2 hosts-per-leaf 2\n"


def peers(ports):
    return " ".join(port.peer for port in ports)


def test_names_are_kept_as_typed():
    net = network(HEAD + "switch leaf-1 Leaf_2\nhost gpu{01..04} leaf-1\nflow gpu1 gpu04")
    same(list(net.switches), ["leaf-1", "Leaf_2"])
    same(list(net.hosts), ["gpu01", "gpu02", "gpu03", "gpu04"])
    same(net.flows[0].name, "gpu01>gpu04")
    same(network(PAIR + "host g01 s\nhost g1 s\nflow g1 g01").flows[0].name, "g1>g01")


def test_ranges_advance_together():
    net = network(PAIR + "switch u{1..2} v\nhost h{9..10} u{1..2}\nhost none{1..0} v")
    same(net.hosts, {"a": "s", "b": "s", "h9": "u1", "h10": "u2"})


def test_options_fill_in():
    net = network(PAIR + "host r$k-{1..$hosts-per-leaf} s", "K=4", "HOSTS-PER-LEAF=2")
    same(list(net.hosts), ["a", "b", "r4-1", "r4-2"])
    net = network(PAIR + "at 1 ms run a echo $hosts_per_leaf {x} # y\n", "HOSTS-PER-LEAF=2")
    same([(p.start, p.command) for p in net.programs], [(MS, "echo $hosts_per_leaf {x} # y")])


def test_the_captured_link():
    text = PAIR + "host gpu01 s\nflow a b"
    same([network(text, f"PCAP={x}").capture.name for x in ("ON", "s:gpu1")], ["b>s", "s>gpu01"])


def test_leaf_spine():
    net = network(HEAD + "leaf-spine prefix w- leaves 3 spines 2 hosts-per-leaf 2 uplink 400g")
    same((len(net.hosts), len(net.switches), len(net.ports)), (6, 5, 24))
    same(peers(net.switches["w-leaf2"]), "w-h3 w-h4 w-spine1 w-spine2")
    same([p.rate for p in net.switches["w-leaf2"]], [100_000] * 2 + [400_000_000] * 2)
    same(peers(net.switches["w-spine2"]), "w-leaf1 w-leaf2 w-leaf3")


def test_fat_tree():
    net = network(HEAD + "fat-tree k 4")
    same((len(net.hosts), len(net.switches)), (16, 20))
    same({len(ports) for ports in net.switches.values()}, {4})
    same(peers(net.switches["spine4"]), "leaf3 leaf4 core3 core4")
    same(peers(net.switches["core1"]), "spine1 spine3 spine5 spine7")


def test_k_is_a_setting_or_a_unit():
    for words in "buffer 65536 k 4", "buffer 64 k k 4":
        net = network(f"{HEAD}fat-tree {words}")
        same((len(net.hosts), net.uplink("h1").thresholds()["buffer"]), (16, 65536))


def test_ecmp_takes_every_shortest_path():
    one, every = runs(HEAD + "fat-tree k 4", "ECMP=off on")
    hops = routing.next_hops(every, "leaf1")
    same(
        [peers(hops[switch]) for switch in ("leaf8", "spine8", "core4", "spine2")],
        ["spine7 spine8", "core3 core4", "spine2", "leaf1"],
    )
    same({len(ports) for ports in routing.next_hops(one, "leaf1").values()}, {1})


def test_routes_follow_a_failure_and_a_return():
    plan = Addresses(network(CLOS + "at 5ms link leaf1 spine1 up\nat 2ms link leaf1 spine1 down"))
    rack1, rack2 = "route replace 198.18.0.0/29 ", "route replace 198.18.0.8/29 "
    # Links 5 to 8 are leaf1-spine1, leaf1-spine2, leaf2-spine1 and leaf2-spine2.
    via = "nexthop via 198.19.0.{} dev to-{}".format
    same(
        [
            (a["time"] / MS, a["node"], a["input"].strip() or " ".join(a["command"]))
            for a in actions.plan(plan)
        ],
        [
            (2, "leaf1", "ip link set wire5 down"),
            (2, "spine1", "ip link set wire5 down"),
            (3, "leaf1", rack2 + via(26, "spine2")),
            (3, "leaf2", rack1 + via(34, "spine2")),
            (3, "spine1", rack1 + via(29, "leaf2")),
            (5, "leaf1", "ip link set wire5 up"),
            (5, "spine1", "ip link set wire5 up"),
            (6, "leaf1", f"{rack2}{via(22, 'spine1')} {via(26, 'spine2')}"),
            (6, "leaf2", f"{rack1}{via(30, 'spine1')} {via(34, 'spine2')}"),
            (6, "spine1", rack1 + via(21, "leaf1")),
        ],
    )


def test_a_rack_that_is_cut_off_loses_its_route():
    net = network(CLOS + "at 1ms link leaf1 spine{1..2} down", "REROUTE=10us")
    last = [a for a in actions.plan(Addresses(net)) if a["node"] == "leaf2"][-1]
    same((last["time"], last["input"]), (1010 * US, "route del 198.18.0.0/29\n"))


def test_changes_to_a_port_add_up():
    net = network(CLOS + "at 1ms port leaf1 h1 delay 5us\nat 2ms port leaf1 h1 rate 25gbit")
    plan = actions.plan(Addresses(net))
    same({a["node"] for a in plan}, {"leaf1"})
    same(" ".join(plan[-1]["command"]), "weirctl port set dev to-h1 rate 25000000kbit delay 5us")


def test_addresses_are_unique_up_to_the_limits():
    uneven = "switch s{1..512}\nhost a{1..511} s{1..511}\nhost b{1..513} s512"
    for text in "fat-tree k 16", uneven:
        net = network(HEAD + text)
        plan, ports = Addresses(net), net.ports.values()
        same(len(net.hosts), 1024)
        taken, benchmarks = (
            {ip_address(plan.of_port(p)) for p in ports},
            ip_network("198.18.0.0/15"),
        )
        same((len(taken), len(set(map(addresses.mac, ports)))), (len(ports), len(ports)))
        assert all(address in benchmarks for address in taken)
        racks = {switch: ip_network(prefix) for switch, prefix in plan.prefixes.items()}
        assert all(ip_address(plan.of_host(h)) in racks[s] for h, s in net.hosts.items())
        ordered = sorted(racks.values())
        assert not any(a.overlaps(b) for a, b in zip(ordered, ordered[1:], strict=False))


def test_a_file_of_release_1_0_0_means_the_same():
    """The expected values are those that release 1.0.0 gave."""
    net = network((HERE / "release-1.0.0.topo").read_text())
    same((net.time, net.warmup, net.scale), (3 * SECOND, 1500 * MS, 200))
    same([(p.rate, p.delay) for p in net.switches["d"]], [(200_000, 0)] * 2 + [(10**7, 20 * MS)])
    same(list(net.ports["d", "r"].thresholds().values()), [1048576, 1048576, 748982, 5120, 629145])
    paths = routing.Paths(net)
    same(peers(paths.round_trip("h1", "r", "")), "a b d r d c a h1")
    same(peers(paths.round_trip("h2", "r", "")), "a b d r d b a h2")
    keys = "name", "start", "stop", "size", "depth", "timeout"
    groups = [dict(k.split("=") for k in g.split(",")) for g in traffic.groups(Addresses(net))]
    same(
        [" ".join(g[k] for k in keys) for g in groups],
        [
            "h1>r 0ns 3000000000ns 16384 245 22",
            "h2>r 100000000ns 3000000000ns 16384 245 22",
            "h1>r(2) 1000000000ns 2500000000ns 1048576 4 9",
            "r>h2 300000000ns 3000000000ns 16384 8192 22",
        ],
    )


def test_the_shipped_scenarios_make_jobs():
    files = sorted((TREE / "scripts/scenario/topologies").glob("*.topo"))
    assert files
    # This one needs the user's files.
    for path in (path for path in files if path.stem != "replay"):
        for net in Scenario(path, path.name, [], 1).runs():
            same(len(job.describe(Addresses(net), True)["nodes"]), len(net.hosts | net.switches))


main(globals())
