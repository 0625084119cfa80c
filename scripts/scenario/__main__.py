# SPDX-License-Identifier: GPL-2.0
"""scenario plan|report DIRECTORY LABEL [OPTION=VALUE...]

Both read DIRECTORY/topology, which messages call LABEL. `plan` prints the guest's job.
`report` reads the guest's files in DIRECTORY, and writes the user's to DIRECTORY/report.
"""

import sys
from pathlib import Path

from . import job, results, settings, tables, topology
from .network import Network, Port
from .settings import COMMAND_LINE, Mistake


def capture_port(net: Network, choice: str) -> Port | None:
    if choice == "off":
        return None
    if choice == "on":
        return net.uplink(net.flows[0].sink)
    if choice.count(":") != 1:
        raise Mistake(COMMAND_LINE, f"PCAP is {choice!r}; it must be on, off or NODE:NEIGHBOUR")
    node, peer = choice.split(":")
    if (node, peer) not in net.ports:
        raise Mistake(COMMAND_LINE, f"PCAP is {choice!r}, but no link joins {node} and {peer}")
    return net.ports[node, peer]


def load(path: Path, label: str, arguments: list[str]) -> topology.Scenario:
    overrides = {}
    for argument in arguments:
        name, _, text = argument.partition("=")
        if name.lower() not in (*settings.OPTIONS, "pcap"):
            raise settings.unknown(COMMAND_LINE, "option", name, [*settings.OPTIONS, "pcap"])
        overrides[name.lower()] = text
    capture = overrides.pop("pcap", "off")
    scenario = topology.parse(path.read_text("utf-8-sig", "replace"), label, overrides)
    for net in scenario.runs:
        net.capture = capture_port(net, capture)
    return scenario


def report(scenario: topology.Scenario, directory: Path) -> None:
    # Imported late, because importing matplotlib takes longer than all of `plan`.
    from . import plot

    runs = [results.read(net, directory, n) for n, net in enumerate(scenario.runs, 1)]
    out = directory / "report"
    out.mkdir(exist_ok=True)
    text = tables.text(scenario.title, runs)
    print(f"\n{text}")
    (out / "summary.txt").write_text(text)
    tables.write_csv(runs, out)
    plot.draw(scenario.title, runs, out / "plot.png")


def main(arguments: list[str]) -> None:
    if len(arguments) < 3 or arguments[0] not in ("plan", "report"):
        sys.exit(__doc__)
    action, directory, label, *options = arguments
    try:
        scenario = load(Path(directory, "topology"), label, options)
    except Mistake as mistake:
        sys.exit(str(mistake))
    if action == "plan":
        print(job.script(scenario.runs))
    else:
        report(scenario, Path(directory))


if __name__ == "__main__":
    main(sys.argv[1:])
