# SPDX-License-Identifier: GPL-2.0
"""The user's programs: their working directory, their hosts' names, and their results."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from ..job_types import Job
from ..values import printable
from .tools import OUT, run

SHARED = Path("/srv")  # the user's directory, read-only
WORK = Path("/run/files")
WRITTEN = Path("/run/written")
NODES = Path("/run/nodes")


def mount_files() -> None:
    if not os.environ["KERNEL"].startswith("uml"):
        run(["mount", "-t", "9p", "-o", "trans=virtio,msize=512000,ro", "files", str(SHARED)])
    scratch = Path("/run/overlay")
    for directory in WORK, WRITTEN, scratch:
        directory.mkdir()
    layers = f"lowerdir={SHARED},upperdir={WRITTEN},workdir={scratch}"
    run(["mount", "-t", "overlay", "-o", layers, "overlay", str(WORK)])


def set_up(job: Job) -> None:
    """Makes what `on` reads, and gives this process the environment that programs inherit."""
    mount_files()
    NODES.mkdir()
    names = ["127.0.0.1 localhost weir\n"]
    for node in job["nodes"]:
        variables = node["environment"]
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
        (NODES / node["name"]).write_text("".join(lines))
        if variables["ADDRESS"] and not node["name"].isdigit():
            names.append(f"{variables['ADDRESS']} {node['name']}\n")
    Path("/etc/hosts").write_text("".join(names))
    if any(node["initial"] for node in job["nodes"]):
        run(["modprobe", "configfs"])
        run(["mount", "-t", "configfs", "none", "/sys/kernel/config"])
        run(["mount", "-t", "cgroup2", "none", "/sys/fs/cgroup"])
    os.environ |= job["environment"]
    os.environ["PATH"] += f":{Path(__file__).parent / 'bin'}"


def save_files() -> None:
    for path in sorted(WRITTEN.rglob("*")):
        if path.is_file() and not path.is_symlink():
            copy = OUT / "files" / path.relative_to(WRITTEN)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


class Programs:
    """Numbers the programs from 1, and times them from `origin`."""

    def __init__(self, job: Job) -> None:
        self.programs = job["programs"]
        self.origin = 0
        self.running: dict[int, tuple[int, subprocess.Popen[bytes]]] = {}  # by pidfd
        self.results: dict[int, dict[str, int]] = {}

    def spawn(self, index: int) -> subprocess.Popen[bytes]:
        program = self.programs[index]
        with (OUT / f"program{index + 1}.log").open("ab") as log:
            return subprocess.Popen(
                ["on", program["host"], program["command"]],
                cwd=WORK,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def prepare(self) -> None:
        for index, program in enumerate(self.programs):
            if program["start"] is None and (status := self.spawn(index).wait()):
                log = (OUT / f"program{index + 1}.log").read_text(errors="replace")
                reason = f"`{program['command']}` on {program['host']} gave status {status}"
                sys.exit(printable(f"{log}lab: {reason}"))

    def start(self, index: int) -> None:
        self.results[index] = {"start": time.monotonic_ns() - self.origin}
        process = self.spawn(index)
        self.running[os.pidfd_open(process.pid)] = index, process

    def reap(self, pidfd: int) -> None:
        index, process = self.running.pop(pidfd)
        self.results[index] |= {"end": time.monotonic_ns() - self.origin, "status": process.wait()}
        os.close(pidfd)

    def finish(self) -> None:
        for _, process in self.running.values():
            os.killpg(process.pid, signal.SIGKILL)
        (OUT / "programs.json").write_text(json.dumps(self.results))
        if self.programs:
            save_files()
