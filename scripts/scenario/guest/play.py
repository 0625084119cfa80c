# SPDX-License-Identifier: GPL-2.0
"""Starts the clock, and with it the flows, the events and the user's programs."""

import contextlib
import os
import select
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..job_types import Action, Job
from ..values import MS, SECOND, show_time
from .programs import Programs
from .tools import OUT, inside, progress, run

FLOWS = "/weir/selftests/programs/flows/flows"
FLOWS_FILES = {"-f": "groups", "-o": "samples", "-q": "round-trips", "-r": "completions"}
QP_FAILED = 1


@contextlib.contextmanager
def capture(job: Job) -> Iterator[None]:
    if not job["capture"]:
        yield
        return
    node, wire = job["capture"]
    command = f"tcpdump -i {wire} -Z root -s 128 -B 65536 --immediate-mode -w {OUT}/capture.pcap"
    with inside(node):
        tcpdump = subprocess.Popen(
            [*command.split(), "--time-stamp-precision=nano"], stderr=subprocess.PIPE, text=True
        )
    assert tcpdump.stderr
    if "listening" not in (line := tcpdump.stderr.readline()):
        sys.exit(f"lab: {line}")
    yield
    tcpdump.terminate()
    if "\n0 packets dropped by kernel" not in tcpdump.communicate()[1]:
        print("lab: the capture missed some frames")


def perform(action: Action) -> None:
    with inside(action["node"]):
        if action["background"]:
            subprocess.Popen(action["command"])
        else:
            run(action["command"], action["input"])


def start_flows(job: Job) -> subprocess.Popen[str]:
    files = [word for flag, name in FLOWS_FILES.items() for word in (flag, str(OUT / name))]
    flows = subprocess.Popen(
        [FLOWS, "-s", *files, *job["flows"]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert flows.stdout
    if flows.stdout.readline() != "ready\n":
        sys.exit("lab: the flows could not be set up")
    # Its readings of the clock are the results, so it must not wait behind another program. With
    # a real CPU, though, it could starve the kernel's threads.
    if os.environ["CLOCK"] == "virtual":
        os.sched_setscheduler(flows.pid, os.SCHED_FIFO, os.sched_param(1))
    return flows


def busy_seconds() -> float:
    """Waiting for the host's files counts as idle."""
    up = float(Path("/proc/uptime").read_text().split()[0])
    idle, waiting = map(int, Path("/proc/stat").read_text().split()[4:6])
    return up - (idle + waiting) / 100


def schedule(job: Job, programs: Programs) -> deque[tuple[int, Callable[[], None]]]:
    steps = [(action["time"], partial(perform, action)) for action in job["actions"]]
    for index, program in enumerate(job["programs"]):
        if program["start"] is not None:
            steps.append((program["start"], partial(programs.start, index)))
    return deque(sorted(steps, key=lambda step: step[0]))


def follow(job: Job, programs: Programs, flows: subprocess.Popen[str]) -> None:
    """Returns when the flow generator ends the run. It does not, until its input is closed."""
    assert flows.stdin and flows.stdout
    steps = schedule(job, programs)
    planned = sum(program["start"] is not None for program in job["programs"])
    report = 0
    while True:
        now = time.monotonic_ns() - programs.origin
        if steps and steps[0][0] <= now:
            steps.popleft()[1]()
            continue
        if len(programs.results) == planned and not programs.running:
            flows.stdin.close()
        if now >= report:
            progress(f"at {show_time(now)}")
            report = now + max(job["expected_time"] // 50, now // 20, 10_000)

        wake = min(report, steps[0][0]) if steps else report
        # select() wakes late by a thousandth of its timeout, so a long wait takes two turns.
        timeout = (wake - now) * 0.998 / SECOND
        for fd in select.select([flows.stdout.fileno(), *programs.running], [], [], timeout)[0]:
            if fd == flows.stdout.fileno():
                return
            programs.reap(fd)


def play(job: Job, programs: Programs) -> None:
    with capture(job):
        flows = start_flows(job)
        assert flows.stdin and flows.stdout
        busy = busy_seconds()
        programs.origin = time.monotonic_ns() + MS
        print(programs.origin, file=flows.stdin, flush=True)
        follow(job, programs, flows)
        (OUT / "busy").write_text(str(busy_seconds() - busy))
        (OUT / "summary").write_text(flows.stdout.read())
        if flows.wait() not in (0, QP_FAILED):
            sys.exit("lab: the flows could not be run")
        programs.finish()
