# SPDX-License-Identifier: GPL-2.0
"""Run rdma-core's vendor-neutral tests, each in a process of its own, as KTAP.

Usage: run.py TESTS-DIRECTORY SUITE-OPTION...

A test must skip if the file "skips" in this folder lists it, and must not skip otherwise.
"""

import contextlib
import fnmatch
import importlib
import os
import pathlib
import re
import signal
import sys
import tempfile
import types
import unittest

import ksft
from args_parser import parser

VENDOR_MODULES = re.compile(r"test_(mlx5|efa|cuda)")
SECONDS_PER_TEST = 120
PASSED, FAILED, SKIPPED = range(3)


def read_skips():
    """Patterns of test names, each under a comment that gives the reason."""
    skips, reason = {}, None
    for line in pathlib.Path(__file__).with_name("skips").read_text().splitlines():
        if line.startswith("#"):
            reason = line.lstrip("# ")
        elif line:
            skips[line] = reason
    if not os.path.exists("/sys/kernel/mm/hugepages"):
        skips["test_odp.*_huge_*"] = "this kernel has no hugetlb pages"
    return skips


def load_cases(directory):
    # The package's own __init__ would import every vendor's tests too.
    package = sys.modules["tests"] = types.ModuleType("tests")
    package.__path__ = [str(directory)]
    for path in sorted(directory.glob("test_*.py")):
        if VENDOR_MODULES.match(path.name):
            continue
        module = importlib.import_module(f"tests.{path.stem}")
        for suite in unittest.defaultTestLoader.loadTestsFromModule(module):
            yield from (case for case in suite if type(case).__module__ == module.__name__)


def run_in_child(case, log):
    os.setpgid(0, 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    signal.alarm(SECONDS_PER_TEST)
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    for _, text in result.errors + result.failures + result.skipped:
        print(text, flush=True)
    if not result.wasSuccessful():
        os._exit(FAILED)
    os._exit(SKIPPED if result.skipped else PASSED)


def run(case):
    """Returns the outcome and the output. It forks, so that a crash ends only one test."""
    with tempfile.TemporaryFile("w+") as log:
        sys.stdout.flush()
        pid = os.fork()
        if not pid:
            run_in_child(case, log)
        outcome = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        log.seek(0)
        return outcome, log.read()


def report(name, outcome, output, skips):
    reason = next((why for glob, why in skips.items() if fnmatch.fnmatch(name, glob)), None)
    if outcome == SKIPPED and reason:
        ksft.test_result_skip(f"{name} ({reason})")
    elif outcome == PASSED and not reason:
        ksft.test_result_pass(name)
    else:
        for line in output.splitlines()[-25:]:
            ksft.print_msg(line)
        why = {PASSED: "expected to skip", SKIPPED: "not expected to skip"}
        ksft.test_result_fail(f"{name}: {why.get(outcome, f'status {outcome}')}")


def main():
    directory = pathlib.Path(sys.argv.pop(1))
    parser.parse_args()
    cases, skips = list(load_cases(directory)), read_skips()

    ksft.print_header()
    ksft.set_plan(len(cases))
    for case in cases:
        report(case.id().removeprefix("tests."), *run(case), skips)
    ksft.finished()


main()
