#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Scenarios' profiles: which options apply to which, and the user's own C files."""

import contextlib
import io
from pathlib import Path

from planner import PAIR, among, main, network, refuses, runs, same

# isort: split
from scenario import job
from scenario.__main__ import main as command
from scenario.addresses import Addresses

FLOW = PAIR + "flow a b\n"
MISSING, NOT_UTF8 = "No such file or directory", "is not UTF-8 text; is it UTF-16?"


def congestion(net):
    planned = job.describe(Addresses(net), True)
    return planned["nodes"][-1]["congestion"].split()[6:], planned["algorithm"]["params"]


def staged(files, *options):
    """Plans sub/f. Returns for each run the C file's path and what is built, or None."""
    with among({}), contextlib.redirect_stdout(io.StringIO()):
        for name in "sub", "plan":
            Path(name).mkdir()
        for name, data in files.items():
            Path(name).write_bytes(data)
        try:
            command(["plan", "plan", "virtual", "1", "sub/f", "f", *options])
        except SystemExit as end:
            return end.code
        modules = (Path(f"{job.parent}.module") for job in sorted(Path().glob("plan/*/job.json")))
        return [
            (m.resolve().name, (m / "path").read_text(), (m / "weir_cc_user.c").read_bytes())
            if m.exists()
            else None
            for m in modules
        ]


def test_an_option_multiplies_only_the_runs_that_it_applies_to():
    nets = runs(FLOW, "PARAM_X=1 2", "PROFILE=auto TIMELY", "RP_GD=10 11")
    same(
        [net.label for net in nets],
        [
            "profile auto, rp_gd 10",
            "profile auto, rp_gd 11",
            "param_x 1, profile timely",
            "param_x 2, profile timely",
        ],
    )
    values = " ".join(map(str, range(1, 129)))
    same(len(runs(FLOW, "PROFILE=auto timely", f"PARAM_X={values}", f"SCALE={values}")), 256)


def test_each_algorithm_gets_its_own_settings():
    options = "PROFILE=paper timely", "SCALE=3", "RP_GD=10", "NP_CNP_PRIO=5", "PARAM_T_LOW_US=7"
    paper, timely = map(congestion, runs(FLOW, *options))
    same(paper, (["dcqcn", "on", "rp_gd", "10", "np_cnp_prio", "5", "scale", "3"], {}))
    same(timely, (["dcqcn", "on", "np_cnp_prio", "5"], {"t_low_us": 7}))


def test_every_algorithm_gets_the_switches():
    nets = runs(FLOW, "PROFILE=auto timely", "SELECTIVE=off", "SPRAY=on")
    switches = ["dcqcn", "on", "selective", "off", "spray", "on"]
    same([congestion(net)[0][:6] for net in nets], [switches] * 2)


def test_only_the_published_profiles_are_scaled():
    nets = runs(FLOW, "PROFILE=auto paper connectx timely x.c")
    same([net.scale for net in nets], [1, 400, 400, 1, 1])


def test_a_parameter_may_be_missing_only_if_another_algorithm_may_have_it():
    same([net.shares_params for net in runs(FLOW, "PROFILE=auto x.c")], [False] * 2)
    same([net.shares_params for net in runs(FLOW, "PROFILE=timely x.c")], [True] * 2)


def test_an_option_that_no_profile_takes():
    refuses("the command line: scale has no effect", FLOW, "PROFILE=timely x.c", "SCALE=2")
    refuses("the command line: param_x has no effect", FLOW, "PARAM_X=2")
    refuses("f:7: rp_gd has no effect", FLOW + "set profile timely\nset rp_gd 10")
    same(network(FLOW + "set profile paper\nset scale 2", "PROFILE=timely").scale, 1)


def test_mistakes():
    for option, message in {
        "PROFILE=mine": "profile is 'mine'; it must be auto, paper, connectx, timely or a file",
        "PROFILE=a\033.c": "profile is 'a\\x1b.c'; the file's name must be printable",
        "PARAM_X=1us": "param_x is '1us'; it must be a whole number",
        "PARAM_=1": "there is no option 'PARAM_'",
    }.items():
        refuses(f"the command line: {message}", FLOW, "PROFILE=timely", option)
    files = {"sub/f": FLOW.encode(), "wide.c": "int x;".encode("utf-16")}
    same(staged(files, "PROFILE=no.c"), "the command line: cannot read no.c: " + MISSING)
    same(staged(files, "PROFILE=wide.c"), "the command line: wide.c " + NOT_UTF8)


def test_a_file_is_found_from_whatever_names_it():
    files = {"sub/f": f"{FLOW}set profile A.c".encode(), "A.c": b"top", "sub/A.c": b"below"}
    same(staged(files), [("module1", "sub/A.c", b"below")])
    top, below = ("module1", "A.c", b"top"), ("module2", "sub/A.c", b"below")
    same(staged(files, "PROFILE=./A.c auto sub/A.c"), [top, None, below])
    same(staged(files, "PROFILE=A.c", "REPEAT=2"), [top, top])


def test_any_name_and_a_bom():
    name = "it's $(my) é:1%.c"
    files = {"sub/f": FLOW.encode(), name: b"\xef\xbb\xbfint x;\r\n"}
    same(staged(files, f"PROFILE={name}"), [("module1", name, b"int x;\r\n")])


main(globals())
