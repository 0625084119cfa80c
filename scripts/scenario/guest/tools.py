# SPDX-License-Identifier: GPL-2.0
"""Runs programs in a node's network namespace."""

import contextlib
import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

OUT = Path("/out")
CLONE_NEWNET = 0x40000000

# Python 3.11, as in Debian 12, has no os.setns().
libc = ctypes.CDLL(None, use_errno=True)


def join(path: str) -> None:
    fd = os.open(path, os.O_RDONLY)
    if libc.setns(fd, CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    os.close(fd)


@contextlib.contextmanager
def inside(node: str) -> Iterator[None]:
    """`ip netns exec` would start a second program each time, and copy every mount."""
    join(f"/run/netns/{node}")
    try:
        yield
    finally:
        join("/proc/1/ns/net")


def run(command: list[str], lines: str = "", good: tuple[int, ...] = (0,)) -> str:
    """Returns the command's output, or ends the job with its message."""
    done = subprocess.run(command, input=lines, text=True, capture_output=True, check=False)
    if done.returncode not in good:
        sys.exit(f"lab: `{' '.join(command)}` failed: {done.stderr.strip()}")
    return done.stdout


def progress(text: str) -> None:
    """The lab shows one of these lines every few seconds. A shell's terminal has no such filter."""
    if os.environ["INTERACTIVE"]:
        print(f"{text}\033[K", end="\r", flush=True)
    else:
        print(f"progress: {text}", flush=True)
