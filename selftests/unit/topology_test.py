#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The format of scenarios' topology files, and the jobs made of them. Prints KTAP."""

import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.insert(0, str(SCRIPTS))

from scenario import job  # noqa: E402
from scenario.__main__ import load  # noqa: E402
from scenario.network import Network  # noqa: E402
from scenario.settings import Mistake  # noqa: E402

# Five lines
BASE = "weir-scenario 1\nswitch s t\nhost a s\nhost b s\nflow a b\n"

# What follows BASE, and how the message starts
MISTAKES = {
    "hots c s": "f:6: there is no statement 'hots'; did you mean 'host'?",
    "host c": "f:6: write: host NAME SWITCH",
    "\n# comment\nhost c u": "f:8: there is no switch above this line named 'u'",
    "host a t": "f:6: the name a is taken",
    "host $(reboot) s": "f:6: there is no option ''",
    "host a;b s": "f:6: 'a;b' is no name",
    "host abcdefghijk s": "f:6: 'abcdefghijk' is no name",
    "host c s rate": "f:6: rate needs a value",
    "host c s rate 100": "f:6: rate is '100'; it must be a rate from 1mbit to 10gbit",
    "host c s rate 10MB/s": "f:6: rate is '10MB/s'",
    "host c s loss 0,5%": "f:6: loss is '0,5%'",
    "host c s loss 101%": "f:6: loss is '101%'",
    "host c s delay 0.5us": "f:6: delay is '0.5us'; it must be a time in us, ms or s with fewer",
    "host c s pfc on pfc off": "f:6: pfc is given twice",
    "host c s qps 2": "f:6: there is no setting 'qps'",
    "host c s xoff 8k xon 8k": "f:6: xon (8192 bytes) must be below xoff (8192)",
    "set kmin 200k": "f:6: kmin (204800 bytes) must not be above kmax",
    "set alpha 1/0": "f:6: alpha is '1/0'; it must be a number or a fraction from 0.000001 to 128",
    "set stall-timeout 70s": "f:6: stall-timeout is '70s'; it must be a time in ms or s from 1ms",
    "set shared-buffer 1m\nport s b shared-buffer 2m": "f:7: s has one shared buffer, and f:6",
    "link s s": "f:6: a link needs two different switches",
    "link s t\nlink t s": "f:7: t and s have a link already",
    "port s t pfc off": "f:6: no link above this line joins s and t",
    "host c t\nflow a c": "f:7: no links lead from a to c",
    "flow a a": "f:6: a flow needs two different hosts",
    "flow a b start 2s": "f:6: this starts at 2s, but ends at 2s",
    "link s t\nroute s b t": "f:7: packets for b go round: s t s",
    "link s t\nroute s a t": "f:7: packets for a go round: s t s",
    "host h{1..$flows} s": "f:6: $flows has no value",
    "host h{1-3} s": "f:6: write a range as {1..4}",
    "host h{3..1} s": "f:6: a range cannot count down",
    "host h{1..2} s{1..3}": "f:6: the ranges of one line must be equally long",
    "host h{1..300} s": "f:6: there can be at most 255 links",
    "set flows 2": "f:6: flows has no effect",
    "set time 1s\nset time 2s": "f:7: time was set at f:6",
    "set warmup 2s": "f:6: warmup must be shorter than time",
    "set qps 1 2 3\nset op send read write": "f:7: the values of qps and op make 9 runs",
}

WHOLE_FILES = {
    "": "f:1: a topology is UTF-8 text that begins 'weir-scenario 1'",
    "\nswitch s": "f:2: a topology is UTF-8 text",
    "weir-scenario 2\nnovelty": "f:1: this is format 2; the lab reads 1",
    "weir-scenario 1\nswitch s": "f:2: the file ends without a flow",
}

OPTIONS = {
    "RATE=fast": "the command line: rate is 'fast'",
    "RATE=": "the command line: rate needs a value",
    "DEALY=1ms": "the command line: there is no option 'DEALY'; did you mean 'delay'?",
    "XON=1m": "the command line: xon (1048576 bytes) must be below xoff",
    "PCAP=a:b": "the command line: PCAP is 'a:b', but no link joins a and b",
}


def runs(text: str, *options: str) -> list[Network]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(text.encode())
        file.flush()
        return load(Path(file.name), "f", list(options)).runs


def shipped(name: str, *options: str) -> list[Network]:
    return runs((SCRIPTS / f"scenario/topologies/{name}.topo").read_text(), *options)


def same(got: object, expected: object) -> None:
    assert got == expected, f"got {got!r}, expected {expected!r}"


def refuses(message: str, text: str, *options: str) -> None:
    try:
        runs(text, *options)
    except Mistake as mistake:
        same(str(mistake)[: len(message)], message)
    else:
        raise AssertionError("it was accepted")


def the_six_have_their_flows() -> None:
    flows = {"incast": 8, "unfairness": 4, "victim": 5, "deadlock": 3, "storm": 2, "cross-dc": 4}
    same({name: len(shipped(name)[0].flows) for name in flows}, flows)


def the_nearest_setting_wins() -> None:
    text = BASE + "set rate 10mbit\nhost c s rate 30mbit\nport s c rate 40mbit"
    (net,) = runs(text, "RATE=0.02g")
    rates = {port.name: port.settings["rate"].number for port in net.ports.values()}
    same((rates["a>s"], rates["c>s"], rates["s>c"]), (20_000, 30_000, 40_000))


def lists_multiply() -> None:
    nets = shipped("victim", "FLOWS=0 2")
    same([len(net.flows) for net in nets], [5, 5, 7, 7])
    same(nets[2].label, "flows 2, dcqcn off")


def ranges_go_in_step() -> None:
    (net,) = runs(BASE + "switch u{1..2} v\nhost h{5..6} u{1..2}")
    same(net.switches, ["s", "t", "u1", "u2", "v"])
    same(net.hosts, {"a": "s", "b": "s", "h5": "u1", "h6": "u2"})


def routes_hold_one_way() -> None:
    net = shipped("deadlock")[0]
    hops = [port.node for port in net.round_trip(net.flows[0])]
    same(hops, ["h1", "s1", "s2", "s3", "h3", "s3", "s1"])


def windows_text_is_the_same() -> None:
    text = "\ufeff" + BASE.replace("\n", " # note\r\n").replace("host ", "\thost\t")
    same(job.script(runs(text)), job.script(runs(BASE)))


def the_paper_is_scaled_to_the_rate() -> None:
    script = job.script(runs(BASE, "PROFILE=paper", "RATE=50mbit"))
    assert "add_device a s profile paper scale 800 dcqcn on" in script, script
    assert "timeout=24," in script, script


def a_port_impairs_one_direction() -> None:
    script = job.script(runs(BASE + "port s b delay 1.5ms loss 0.25%"))
    impaired = [line for line in script.splitlines() if line.startswith("impair_wire")]
    same(impaired, ["impair_wire s b 1500us 0.25%"])


def a_shared_buffer_has_dynamic_thresholds() -> None:
    text = BASE + "port s a alpha 1/128 headroom 100k stall-timeout off\nport s b xoff 700k"
    script = job.script(runs(text, "SHARED-BUFFER=2m", "RESERVE=0"))
    words = "headroom 100k stall-timeout off shared-buffer 2m reserve 0 alpha 1/128"
    assert f"{words} ecn on watchdog drop xoff auto xon auto " in script, script
    assert " xoff 716800 xon 512000 " in script, script


def main() -> int:
    cases: dict[str, Callable[[], None]] = {
        case.__name__.replace("_", " "): case
        for case in (
            the_six_have_their_flows,
            the_nearest_setting_wins,
            lists_multiply,
            ranges_go_in_step,
            routes_hold_one_way,
            windows_text_is_the_same,
            the_paper_is_scaled_to_the_rate,
            a_port_impairs_one_direction,
            a_shared_buffer_has_dynamic_thresholds,
        )
    }
    wrong = [(text, message, BASE + text) for text, message in MISTAKES.items()]
    wrong += [(text, message, text) for text, message in WHOLE_FILES.items()]
    for name, message, text in wrong:
        cases[f"refuses {name.replace('#', '')!r}"] = partial(refuses, message, text)
    for option, message in OPTIONS.items():
        cases[f"refuses {option}"] = partial(refuses, message, BASE, option)

    print(f"TAP version 13\n1..{len(cases)}")
    failed = False
    for n, (name, case) in enumerate(cases.items(), 1):
        try:
            case()
            print(f"ok {n} {name}")
        except Exception:
            print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
            print(f"not ok {n} {name}")
            failed = True
    return int(failed)


sys.exit(main())
