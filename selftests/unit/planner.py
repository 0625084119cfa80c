# SPDX-License-Identifier: GPL-2.0
"""What the tests of the scenarios' planner share. Importing it makes `scenario` importable."""

import contextlib
import sys
import tempfile
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
TREE = HERE.parents[1]
sys.path.insert(0, str(TREE / "scripts"))

from scenario.mistake import Mistake  # noqa: E402
from scenario.topology import Scenario  # noqa: E402

US, MS, SECOND = 10**3, 10**6, 10**9
HEAD = "weir-scenario 1\n"
PAIR = HEAD + "switch s t\nhost a s\nhost b s\n"


@contextlib.contextmanager
def among(files):
    """Works in a directory that has these files, given as text or bytes by name."""
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        for name, data in files.items():
            Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
        yield


def runs(text, *options, seed=1, **files):
    """The networks of the scenario `f`, which has these files beside it."""
    with among({"f": text, **files}):
        return list(Scenario(Path("f"), "f", list(options), seed).runs())


def network(text, *options, **more):
    (net,) = runs(text, *options, **more)
    return net


def same(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def near(got, expected, share):
    assert abs(got - expected) <= share * expected, f"got {got}, expected about {expected}"


def refuses(message, text, *options, **files):
    """`message` is how the mistake's message begins."""
    try:
        runs(text, *options, **files)
    except Mistake as mistake:
        same(str(mistake)[: len(message)], message)
    else:
        raise AssertionError(f"accepted, in place of {message!r}")


def main(names):
    """Runs the functions named test_* among a module's globals, and prints KTAP."""
    cases = {name[5:]: case for name, case in names.items() if name.startswith("test_")}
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
    sys.exit(failed)
