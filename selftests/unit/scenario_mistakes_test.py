#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A mistake in any of a scenario's files is reported with that file and its line."""

import contextlib
import io
import tracemalloc

from planner import HEAD, PAIR, among, main, refuses

# isort: split
from scenario.__main__ import main as command

# What follows the four lines of PAIR, and how the message begins
STATEMENTS = {
    "hots c s": "f:5: there is no statement 'hots'; did you mean 'host'?",
    "host c": "f:5: write: host NAME SWITCH",
    "\r\n# comment\rhost c u": "f:7: there is no switch above this line named 'u'",
    "host a t": "f:5: the name a is taken",
    "host a;b s": "f:5: 'a;b' is no name",
    f"host {'x' * 33} s": f"f:5: '{'x' * 33}' is no name",
    "host c s rate": "f:5: rate needs a value",
    "host c s pfc on pfc off": "f:5: pfc is given twice",
    "host c s qps 2": "f:5: there is no setting 'qps'",
    "host c s xoff 8k xon 8k": "f:5: xon (8192 bytes) must be below xoff (8192)",
    "host c s buffer 1us": "f:5: buffer 1us is 12 bytes",
    "set kmin 200k": "f:5: kmin (204800 bytes) must not be above kmax",
    "set shared-buffer 1m\nport s b shared-buffer 2m": "f:6: s has one shared buffer, and f:5",
    "link s s": "f:5: a link needs two different switches",
    "link s t\nlink t s": "f:6: t and s have a link already",
    "port s t pfc off": "f:5: no link above this line joins s and t",
    "host c t\nflow a c": "f:6: no links lead from a to c",
    "link s t\nroute s b t\nflow a b": "f:6: packets for b go round: s t s",
    "fat-tree k 3": "f:5: k is 3; it must be even",
    "fat-tree k 4 cores 3": "f:5: 3 cores cannot be divided",
    "leaf-spine leaves 2 spines 2": "f:5: this needs hosts-per-leaf",
    "flow a a": "f:5: a flow needs two different hosts",
    "flow a b start 2s": "f:5: this starts at 2 s, but ends at 2 s",
    "flow a b every 1ms": "f:5: every needs bytes",
    "flow a b duration 1ms": "f:5: duration needs every",
    "flow a b bytes 1k stop 1s": "f:5: a flow with bytes takes no stop",
    "incast a b b": "f:5: write: incast HOST... to HOST",
    "permutation a": "f:5: this needs at least two hosts",
    "all-reduce a b a bytes 1k": "f:5: a is named twice",
    "all-to-all all": "f:5: this needs bytes",
    "poisson all load 5% sizes none": "f:5: cannot read none: No such file",
    "trace": "f:5: this needs trace",
    "at 1ms port s a down": "f:5: write: at TIME link",
    "at 1ms link s a pfc off": "f:5: there is no setting 'pfc'",
    "at soon run a true": "f:5: the time is 'soon'",
    "run a": "f:5: write: run HOST COMMAND",
    "host h{1..$flows} s": "f:5: $flows has no value",
    "host h{1-3} s": "f:5: write a range as {1..4}",
    "host h{3..1} s": "f:5: a range cannot count down",
    "host h{1..2} s{1..3}": "f:5: the ranges of one line must be equally long",
    "set flows 2": "f:5: flows has no effect",
    "set time 1s\nset time 2s": "f:6: time was set at f:5",
    "set warmup 2s\nflow a b": "f:5: warmup must be shorter than time",
}

LIMITS = {
    "host h{1..9999} s": "f:5: this makes 1025 hosts; there can be at most 1024",
    "switch s{1..9999}": "f:5: this makes 513 switches; there can be at most 512",
    "fat-tree k 64": "f:5: this makes 65538 hosts",
    "leaf-spine leaves 250 spines 250 hosts-per-leaf 1": "f:5: this makes 62752 links",
    "flow a b qps 128 start {1..9}ms": "f:5: flows without bytes can have at most 1024 QPs",
    "flow a b bytes 1 every 1us duration 3600s": "f:5: this makes 3600000000 finite flows",
    "flow a b bytes 1 every 1us duration 200001us": "f:5: this makes 200001 finite flows",
    "poisson all load 100% sizes z duration 3600s": "f:5: this makes 90000000 finite flows",
    "host h{1..98} s\nall-reduce all bytes 1g qps 128": "f:6: this makes 2534400 finite flows",
    "at {1..1001}us link s a down": "f:5: there can be at most 1000 events",
    "at {1..513}us run a true": "f:5: there can be at most 512 programs",
    "set dcqcn off on\nset repeat 129": "f:6: the values of dcqcn and repeat make 258 runs",
    "topology t": "t:1: this makes 1000001 hosts",
    "trace r": "r:1: this makes 200001 finite flows",
}

LINK = " 1Gbps 1us 0\n"
TOPOLOGIES = {
    "": "t:1: the file ends here, without the first line",
    "3 1": "t:1: the first line is written: NODES SWITCHES LINKS",
    "3 1 2\n3": "t:2: a switch is 3; it must be from 0 to 2",
    "3 1 2\n1 2": "t:2: the first line counts 1 switches",
    "3 1 2\n2\n\n0 2" + LINK: "t:4: the file ends here, without link 2 of 2",
    "3 1 2\n2\n0 1" + LINK: "t:3: 0 and 1 are both hosts",
    f"3 1 2\n2\n0 2{LINK}2 0{LINK}": "t:4: host 0 has a link already",
    "3 1 2\n2\n0 2 1GBps 1us 0": "t:3: rate is '1GBps'; the unit may mean bits or bytes",
    "3 1 2\n2\n0 2 1Gbps 1 0": "t:3: delay is '1'",
    "3 1 2\n2\n0 2 1Gbps 1us 2": "t:3: the loss is 2",
}

ONE = "2\n0 1 3 100 5 2\n"
TRACES = {
    "many": "r:1: the count of flows is 'many'",
    ONE: "r:2: the file ends here, without flow 2 of 2",
    ONE + "0 1 3 5 2": "r:3: flow 2 of 2 is written: SOURCE",
    ONE + "0 2 3 100 5 2": "r:3: the fabric has no host 2",
    ONE + "1 1 3 100 5 2": "r:3: a flow needs two different hosts",
    ONE + "0 1 4 100 5 2": "r:3: this has a second priority",
    ONE + "0 1 3 100 0 2": "r:3: the size is 0",
    ONE + "0 1 3 100 5 2,5": "r:3: the start is '2,5'",
    ONE + "0 1 3 100 5 1e30": "r:3: this starts an hour or more after the first flow",
}

SIZES = {
    "# none": "z:1: the file has no sizes",
    "0 0\n10k 100": "z:2: write two numbers",
    "0 0\nnan 100": "z:2: the size must be from 0",
    "0 0\n\n20 60\n10 100": "z:4: neither number may be below",
    "0 0\n10 1": "z:2: the last share is 1; it must be 100",
}


def test_statements():
    for text, message in STATEMENTS.items():
        refuses(message, PAIR + text)


def test_whole_files():
    refuses("f:1: a topology is UTF-8 text that begins 'weir-scenario 1'", "")
    refuses("f:1: this is format 2; the lab reads 1", "weir-scenario 2\nnovelty")
    refuses("f:1: this is not UTF-8 text; is it UTF-16?", PAIR.encode("utf-16"))
    refuses("f:5: the command is not UTF-8", f"{PAIR}run a echo é".encode("latin-1"))
    refuses("f:2: the file ends without a host", HEAD + "switch s")


def test_options():
    for option, message in {
        "RATE=": "rate needs a value",
        "RATE=1g 1g": "rate has the same value twice",
        "DEALY=1ms": "there is no option 'DEALY'; did you mean 'delay'?",
        "XON=1m": "xon (1048576 bytes) must be below xoff",
        "PCAP=a:b": "PCAP is 'a:b', but no link joins a and b",
        "LOAD=5%": "load has no effect",
        "DURATION=5ms": "duration has no effect",
        "REPEAT=1 2": "repeat takes one value",
    }.items():
        refuses(f"the command line: {message}", PAIR + "flow a b", option)


def test_topologies():
    for text, message in TOPOLOGIES.items():
        refuses(message, HEAD + "topology t", t=text)


def test_traces():
    for text, message in TRACES.items():
        refuses(message, PAIR + "trace r", "TIME=1s", r=text)


def test_sizes():
    for text, message in SIZES.items():
        refuses(message, PAIR + "poisson all load 5% sizes z", z=text)


def test_limits_are_refused_before_much_is_built():
    trace = b"200001\n" + b"0 1 3 100 5 2\n" * 200_001
    for text, message in LIMITS.items():
        tracemalloc.start()
        refuses(message, PAIR + text, z="1000 100", t="1000000 1 999999", r=trace)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 << 20, f"{text!r} took {peak} bytes"


def test_the_command_exits_with_the_message():
    for stage, options, message in (
        ("plan", [], "mine:4: the file ends without a flow or a program"),
        ("plan-shell", ["PFC=off on"], "the command line: a shell has one fabric"),
    ):
        with among({"f": PAIR}), contextlib.redirect_stdout(io.StringIO()):
            try:
                command([stage, ".", "virtual", "1", "f", "mine", *options])
            except SystemExit as end:
                assert end.code.startswith(message), end.code
            else:
                raise AssertionError(f"{stage} accepted it")


main(globals())
