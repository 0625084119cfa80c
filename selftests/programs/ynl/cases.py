# SPDX-License-Identifier: GPL-2.0
"""Drive both families with ynl's library, and hold each spec to its driver. Run by ynl.sh.

The namespace has the devices weir0 and weir1, on the ports dcb0 and dcb1. The one
argument is the netdev at the other end of dcb0's link. The profile "mock" is loaded.
"""

import contextlib
import errno
import json
import os
import re
import socket
import struct
import subprocess
import sys
import traceback
from pathlib import Path

import ksft
import spec
import uapi
from pyynl.lib import NlError, SpecFamily, YnlFamily

TREE = Path(__file__).resolve().parents[3]
KERNEL_SPECS = Path(os.environ["YNL_DIR"]).resolve().parents[2] / "Documentation/netlink"
NEIGHBOUR = sys.argv[1]
NEIGHBOUR_MAC = "02:00:00:00:00:01"
IFINDEX = {name: socket.if_nametoindex(name) for name in ("dcb0", "dcb1")}
PRIO = 3
NOBODY = 65534

# For each setting: a value for ynl, weirctl's words for the same, and what its JSON then has.
# DCQCN's parameters are not listed, because weirctl has the spec's names and units for them.
DEVICE_SETTINGS = {
    "profile": ("connectx", "profile connectx", {"profile": "connectx"}),
    "profile-name": ("mock", "profile mock", {"profile": "mock"}),
    "scale": (200, "scale 200", {"scale": 200}),
    "selective": (0, "selective off", {"selective": False}),
    "spray": (1, "spray on", {"spray": True}),
    "rp-prios": (0x18, "rp 3,4", {"rp": [3, 4]}),
    "np-prios": (0x07, "np 0-2", {"np": [0, 1, 2]}),
    "traffic-class": (104, "traffic-class AF31", {"traffic_class": 104}),
}
PORT_SETTINGS = {
    "rate": (200_000, "rate 200mbit", {"rate_kbps": 200_000}),
    "rx-rate": (1_500_000, "rx-rate 1.5g", {"rx_rate_kbps": 1_500_000}),
    "delay": (55, "delay 55us", {"delay_us": 55}),
    "boundary": (1, "boundary on", {"boundary": True}),
    "roce-rate": (50_000, "roce-rate 50mbit", {"roce_rate_kbps": 50_000}),
    "headroom": (102_400, "headroom 100k", {"headroom_bytes": 102_400}),
    "stall-timeout": (150, "stall-timeout 150ms", {"stall_timeout_ms": 150}),
    "shared-buffer": (1 << 21, "shared-buffer 2m", {"shared_buffer_bytes": 1 << 21}),
    "reserve": (9000, "reserve 9000", {"reserve_bytes": 9000}),
}
PRIO_SETTINGS = {
    "xoff": (204_800, "xoff 200k", {"xoff_bytes": 204_800}),
    "xon": (102_400, "xon 100k", {"xon_bytes": 102_400}),
    "ecn": (0, "ecn off", {"ecn": False}),
    "kmin": (9000, "kmin 9000", {"kmin_bytes": 9000}),
    "kmax": (65_536, "kmax 64k", {"kmax_bytes": 65_536}),
    "pmax": (25, "pmax 25%", {"pmax_percent": 25}),
    "watchdog": ("off", "watchdog off", {"watchdog": "off"}),
    "detect": (300, "detect 300ms", {"detect_ms": 300}),
    "restore": (2000, "restore 2s", {"restore_ms": 2000}),
    "alarm-rate": (77, "alarm-rate 77", {"alarm_rate": 77}),
    "alarm-time": (100, "alarm-time 100ms", {"alarm_time_ms": 100}),
    "pmax-ppm": (5000, "pmax 0.5%", {"pmax_percent": 0.5}),
    "alpha": (250_000, "alpha 1/4", {"alpha": 0.25}),
}

CASES = []


def case(title, *families):
    """Run the function once for each of the families, with a client of that family."""

    def register(function):
        CASES.extend((f"{family}: {title}", function, family) for family in families)
        return function

    return register


def expect(what, got, wanted):
    if got == wanted:
        return
    if isinstance(got, dict) and isinstance(wanted, dict):
        for key in sorted(got.keys() | wanted.keys()):
            expect(f"{what}: {key}", got.get(key), wanted.get(key))
    raise AssertionError(f"{what}: expected {wanted!r}, got {got!r}")


def expect_part(what, got, wanted):
    expect(what, {key: got.get(key) for key in wanted}, wanted)


def expect_refusal(error, request, *arguments):
    """Return the extended ACK."""
    try:
        request(*arguments)
    except NlError as refusal:
        expect(f"the error for {arguments}", errno.errorcode[refusal.error], error)
        return refusal.nl_msg.extack
    raise AssertionError(f"the kernel accepted {arguments}")


def spec_path(name):
    return str(TREE / f"Documentation/netlink/specs/{name}.yaml")


def open_family(name):
    """The client raises an exception if a reply has an attribute that the spec lacks."""
    return YnlFamily(spec_path(name), schema="", process_unknown=False)


def run(command):
    return subprocess.run(command.split(), check=True, stdout=subprocess.PIPE).stdout


def weirctl_show(words):
    (shown,) = json.loads(run(f"weirctl -j {words}"))
    return shown


def send_frame(netdev, destination, rest):
    addresses = bytes.fromhex((destination + NEIGHBOUR_MAC).replace(":", ""))
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sock:
        sock.sendto(addresses + rest, (netdev, 0))


def send_pause(prio):
    """Pause a priority of dcb0 for as long as one frame can."""
    pause = struct.pack("!11H26x", 0x8808, 0x0101, 1 << prio, *[0xFFFF] * 8)
    send_frame(NEIGHBOUR, "01:80:c2:00:00:01", pause)


@case("the spec meets the kernel's schema, and documents everything", "weir", "swdcb")
def spec_is_valid(ynl):
    SpecFamily(spec_path(ynl.name), schema_path=str(KERNEL_SPECS / f"{ynl.proto}.yaml"))

    items = [*ynl.consts.values(), *ynl.attr_sets.values()]
    items += [entry for enum in uapi.enums(ynl) for entry in enum.entries.values()]
    items += [attr for attrs in ynl.attr_sets.values() for attr in attrs.attrs.values()]
    expect("items without a doc", [item["name"] for item in items if not item.get("doc")], [])


@case("the uapi header has the spec's names and numbers", "weir", "swdcb")
def header_matches_spec(ynl):
    header = TREE / "include" / ynl["uapi-header"]
    expect(header.name, uapi.names_in_header(header), uapi.names_in_spec(ynl))


@case("the kernel has the spec's operations, flags and groups", "weir", "swdcb")
def family_matches_spec(ynl):
    with YnlFamily(str(KERNEL_SPECS / "specs/nlctrl.yaml"), schema="") as controller:
        family = controller.do("getfamily", {"family-name": ynl.name})
    ops = {op["id"]: op["flags"] for entry in family["ops"] for op in entry.values()}
    groups = [group["name"] for entry in family.get("mcast-groups", []) for group in entry.values()]

    expect("the version", family["version"], ynl["version"])
    expect("operations", ops, {op.value: spec.op_flags(op) for op in ynl.ops.values()})
    expect("groups", groups, list(ynl.mcast_groups))


@case("the kernel's policy has the spec's attributes and ranges", "weir", "swdcb")
def policy_matches_spec(ynl):
    accepted = set()
    for op in ynl.ops.values():
        if "do" not in op.modes:
            continue
        names = op["do"]["request"]["attributes"]
        expect(op.name, ynl.get_policy(op.name, "do").to_dict(), spec.policy(op.attr_set, names))
        accepted.update(names)
    expect("writable attributes", accepted, set(spec.writable(ynl.attr_sets[ynl.name])))


def check_get(ynl, op_name, key, values, optional=()):
    """Return the replies of a dump, which must have one for each of the key's values."""
    op = ynl.ops[op_name]
    dump = ynl.dump(op_name, {})

    expect("the dump", sorted(reply[key] for reply in dump), sorted(values))
    for reply in dump:
        expect("the reply to a do", ynl.do(op_name, {key: reply[key]}), reply)
        for mode in op.modes:
            wanted = set(op[mode]["reply"]["attributes"])
            expect(f"attributes of a {mode}", {*reply, *optional}, wanted)
    expect_refusal("EINVAL", ynl.dump, op_name, {key: dump[0][key]})
    return dump


@case("do and dump return the spec's attributes", "weir")
def get_devices(ynl):
    for reply in check_get(ynl, "cc-get", "device", ["weir0", "weir1"], optional=["param"]):
        expect("ifindex", reply["ifindex"], IFINDEX[reply["device"].replace("weir", "dcb")])


def by_name(reply):
    return {param["name"]: param for param in reply.get("param", [])}


@case("the profiles are listed, with their parameters", "weir")
def get_profiles(ynl):
    profiles = {reply["profile-name"]: reply for reply in ynl.dump("profile-get", {})}
    wanted = {"name": "unused", "default-value": 15, "min-value": 10, "max-value": 20}

    for name in spec.writable(ynl.consts["profile"].entries):
        expect("a number", profiles[name]["profile"], name)
    expect("mock's number", profiles["mock"]["profile"], "other")
    attributes = ynl.ops["profile-get"]["dump"]["reply"]["attributes"]
    expect("attributes", set(profiles["mock"]), set(attributes))
    expect("a parameter", by_name(profiles["mock"])["unused"], wanted)
    listed = [profile["profile"] for profile in json.loads(run("weirctl -j cc list"))]
    expect("weirctl's list", listed, list(profiles))
    expect_refusal("EINVAL", ynl.dump, "profile-get", {"profile-name": "mock"})


@case("a profile that is not DCQCN has its own parameters, and not DCQCN's", "weir")
def other_profile(ynl):
    key = {"device": "weir0"}
    before = ynl.do("cc-get", key)
    only_dcqcn = {name for name in before if name.startswith("rp-")} - {"rp-prios"} | {"scale"}

    ynl.do("cc-set", key | {"param": [{"name": "unused", "value": 11}], "profile-name": "mock"})
    try:
        reply = ynl.do("cc-get", key)
        expect_part("the profile", reply, {"profile": "other", "profile-name": "mock"})
        expect("absent", set(before) - set(reply), only_dcqcn)
        expect("a parameter", set(by_name(reply)["unused"]), set(ynl.attr_sets["param"]))
        expect("weirctl", weirctl_show("cc show dev weir0")["params"]["unused"], 11)

        for name in only_dcqcn:
            extack = expect_refusal("EINVAL", ynl.do, "cc-set", key | {name: before[name]})
            expect("the attribute blamed", extack["bad-attr"], f".{name}")
        for name in set(spec.writable(ynl.attr_sets["weir"])) - only_dcqcn:
            if name not in ("profile", "profile-name", "param"):
                ynl.do("cc-set", key | {name: before[name]})

        run("weirctl cc set dev weir0 param unused 12")
        expect("ynl", by_name(ynl.do("cc-get", key))["unused"]["value"], 12)
    finally:
        ynl.do("cc-set", key | {"profile": before["profile"]})
    expect("the settings, put back", ynl.do("cc-get", key), before)


@case("do and dump return the spec's attributes", "swdcb")
def get_ports(ynl):
    # Only a port with a shared buffer returns every attribute.
    for ifindex in IFINDEX.values():
        ynl.do("set", {"ifindex": ifindex, "shared-buffer": 1 << 20})
    for reply in check_get(ynl, "get", "ifindex", IFINDEX.values()):
        shown = weirctl_show(f"port show dev {reply['ifname']}")
        expect("ifindex", reply["ifindex"], shown["ifindex"])
        expect("speed", reply["speed"], shown["speed_kbps"])
        expect("headroom", reply["headroom"], shown["headroom_bytes"])
        expect("priorities", [prio["index"] for prio in reply["prio"]], list(range(8)))
        for prio, prio_shown in zip(reply["prio"], shown["prios"], strict=True):
            expect("attributes of a priority", set(prio), set(ynl.attr_sets["prio"]))
            expect("buffer", prio["buffer"], prio_shown["buffer_bytes"])

    for ifindex in IFINDEX.values():
        ynl.do("set", {"ifindex": ifindex, "shared-buffer": 0, "clear-peaks": True})
        absent = set(ynl.ops["get"]["do"]["reply"]["attributes"])
        absent -= set(ynl.do("get", {"ifindex": ifindex}))
        expect("absent without a shared buffer", absent, {"shared-used", "shared-peak"})


def check_settings(settings, ynl_get, ynl_set, weirctl_get, weirctl_set):
    """Set each setting with each client, read it with the other, and put it back."""
    for name, (value, words, shown) in settings.items():
        before = ynl_get()
        if before[name] == value:
            raise AssertionError(f"{name} is {value} already, so setting it would show nothing")

        ynl_set({name: value})
        expect_part(f"weirctl, after ynl set {name}", weirctl_get(), shown)
        ynl_set({name: before[name]})
        expect(f"{name}, put back", ynl_get()[name], before[name])

        run(f"{weirctl_set} {words}")
        expect(f"{name}, after weirctl set it", ynl_get()[name], value)
        ynl_set({name: before[name]})


@case("what ynl sets weirctl shows, and the reverse", "weir")
def set_device(ynl):
    key = {"device": "weir0"}
    attrs = ynl.attr_sets["weir"]
    present = ynl.do("cc-get", key)

    settings = dict(DEVICE_SETTINGS)
    for name in spec.writable(attrs):
        if name.startswith(("rp-", "np-")) and name not in settings:
            least, most = spec.limits(attrs[name])
            value = least if present[name] == most else most
            keyword = name.replace("-", "_")
            settings[name] = (value, f"{keyword} {value}", {keyword: value})
    expect("DEVICE_SETTINGS", {*settings, *key, "param"}, set(spec.writable(attrs)))

    check_settings(
        settings,
        lambda: ynl.do("cc-get", key),
        lambda values: ynl.do("cc-set", key | values),
        lambda: weirctl_show("cc show dev weir0"),
        "weirctl cc set dev weir0",
    )


@case("what ynl sets on a port weirctl shows, and the reverse", "swdcb")
def set_port(ynl):
    key = {"ifindex": IFINDEX["dcb0"]}
    writable = spec.writable(ynl.attr_sets["swdcb"])

    expect("PORT_SETTINGS", {*PORT_SETTINGS, *key, "prio", "clear-peaks"}, set(writable))
    check_settings(
        PORT_SETTINGS,
        lambda: ynl.do("get", key),
        lambda values: ynl.do("set", key | values),
        lambda: weirctl_show("port show dev dcb0"),
        "weirctl port set dev dcb0",
    )


@case("what ynl sets on a priority weirctl shows, and the reverse", "swdcb")
def set_prio(ynl):
    key = {"ifindex": IFINDEX["dcb0"]}
    writable = spec.writable(ynl.attr_sets["prio"])

    expect("PRIO_SETTINGS", {*PRIO_SETTINGS, "index"}, set(writable))
    check_settings(
        PRIO_SETTINGS,
        lambda: ynl.do("get", key)["prio"][PRIO],
        lambda values: ynl.do("set", key | {"prio": [{"index": PRIO} | values]}),
        lambda: weirctl_show("port show dev dcb0")["prios"][PRIO],
        f"weirctl port set dev dcb0 prio {PRIO}",
    )


@case("derived has a bit for each threshold that follows the buffer", "swdcb")
def derived_thresholds(ynl):
    key = {"ifindex": IFINDEX["dcb1"]}
    bit = {name: 1 << attr.value for name, attr in ynl.attr_sets["prio"].items()}
    others = bit["xon"] | bit["kmin"] | bit["kmax"]

    ynl.do("set", key | {"prio": [{"index": PRIO, "xoff": 200_000}]})
    expect("derived", ynl.do("get", key)["prio"][PRIO]["derived"], others)
    ynl.do("set", key | {"prio": [{"index": PRIO, "xoff": 0}]})
    prio = ynl.do("get", key)["prio"][PRIO]
    expect_part("xoff 0", prio, {"derived": others | bit["xoff"], "xoff": prio["buffer"] * 7 // 10})


@case("derived has a bit for a headroom that follows the link", "swdcb")
def derived_headroom(ynl):
    key = {"ifindex": IFINDEX["dcb1"]}
    bit = 1 << ynl.attr_sets["swdcb"]["headroom"].value
    usual = ynl.do("get", key)["headroom"]

    ynl.do("set", key | {"headroom": usual})
    expect("derived", ynl.do("get", key)["derived"], 0)
    ynl.do("set", key | {"headroom": 0})
    expect_part("headroom 0", ynl.do("get", key), {"derived": bit, "headroom": usual})


def check_unprivileged(ynl, get, change, key, values):
    before = ynl.do(get, key)
    os.seteuid(NOBODY)
    try:
        expect_refusal("EPERM", ynl.do, change, key | values)
        expect("the settings", ynl.do(get, key), before)
    finally:
        os.seteuid(0)


@case("a refusal has the manual's error, and changes nothing", "weir")
def device_refusals(ynl):
    key, good = {"device": "weir1"}, {"scale": 7}
    before = ynl.do("cc-get", key)

    extack = expect_refusal("ERANGE", ynl.do, "cc-set", key | good | {"rp-gd": 12})
    expect("the attribute blamed", extack["bad-attr"], ".rp-gd")
    expect_refusal("EINVAL", ynl.do, "cc-set", key | good | {"ifindex": 1})
    expect_refusal("EINVAL", ynl.do, "cc-set", good)
    expect_refusal("ERANGE", ynl.do, "cc-set", key | good | {"profile": "other"})
    expect_refusal("ENOENT", ynl.do, "cc-set", key | good | {"profile-name": "none"})
    expect_refusal("ENODEV", ynl.do, "cc-set", {"device": "weir-none"} | good)
    check_unprivileged(ynl, "cc-get", "cc-set", key, good)
    expect("the settings", ynl.do("cc-get", key), before)


@case("a refusal has the manual's error, and changes nothing", "swdcb")
def port_refusals(ynl):
    key, good = {"ifindex": IFINDEX["dcb1"]}, {"delay": 7}
    before = ynl.do("get", key)

    def set_on_prio(values):
        ynl.do("set", key | good | {"prio": [{"index": PRIO} | values]})

    extack = expect_refusal("ERANGE", set_on_prio, {"detect": 0})
    expect("the attribute blamed", extack["bad-attr"], ".prio.detect")
    expect_refusal("EINVAL", set_on_prio, {"pfc": 1})
    extack = expect_refusal("EINVAL", set_on_prio, {"xoff": 9000, "xon": 9000})
    expect("the reason", extack["msg"], "XON must be below XOFF")
    expect_refusal("EINVAL", ynl.do, "set", good)
    expect_refusal("ENODEV", ynl.do, "set", {"ifindex": socket.if_nametoindex("lo")} | good)
    check_unprivileged(ynl, "get", "set", key, good)
    expect("the settings", ynl.do("get", key), before)


@case("each kind of event reaches the multicast group", "swdcb")
def events(ynl):
    key = {"ifindex": IFINDEX["dcb0"]}
    common = key | {"ifname": "dcb0", "event-dir": "rx", "event-mac": NEIGHBOUR_MAC}
    lossy = PRIO + 1
    awaited = set(ynl.consts["event"].entries)

    ynl.ntf_subscribe(ynl.ntfs["event"]["mcgrp"])
    run(f"dcb app add dev dcb0 default-prio {PRIO}")
    run(f"weirctl qos set dev dcb0 pfc {PRIO}")
    # At this rate, one frame pauses for a second.
    settings = {"index": PRIO, "alarm-rate": 1, "alarm-time": 100, "watchdog": "alert"}
    ynl.do("set", key | {"rate": 32_000, "prio": [settings]})
    for prio in PRIO, PRIO, lossy:
        send_pause(prio)
    # The watchdog fires only if a packet waits.
    send_frame("dcb0", NEIGHBOUR_MAC, struct.pack("!H46x", 0x88B5))

    for notification in ynl.poll_ntf(duration=10):
        event = notification["msg"]
        kind = event["event"]
        expect("attributes", set(event), set(ynl.ntfs["event"]["event"]["attributes"]))
        expect_part(kind, event, common | {"event-prio": lossy if kind == "mismatch" else PRIO})
        if kind == "storm":
            prio = ynl.do("get", key)["prio"][PRIO]
            expect_part("in a storm", prio, {"pfc": 1, "state": {"paused", "storm"}})
        awaited.discard(kind)
        if not awaited:
            break
    expect("events that never came", awaited, set())


def start_example(heading):
    """Start the sh block of a section of the manual, after the block that defines ynl."""
    page = (TREE / "Documentation/netlink.md").read_text()
    block = r"```sh\n(.*?)```"
    setup = re.search(block, page, flags=re.DOTALL)[1]
    example = re.search(rf"# {heading}\n.*?{block}", page, flags=re.DOTALL)[1]
    command = ["bash", "-eo", "pipefail", "-c", setup + example]
    return subprocess.Popen(command, cwd=TREE, stdout=subprocess.PIPE)


def example_output(process):
    """Return the last line that the example printed, which is JSON."""
    output, _ = process.communicate()
    expect("the example's exit status", process.returncode, 0)
    return json.loads(output.splitlines()[-1])


@case("the manual's example", "weir")
def device_example(ynl):
    wanted = {"profile": "paper", "rp-ai-rate": 20}
    expect("its output", example_output(start_example("A weir device")), wanted)
    expect_part("weir0", ynl.do("cc-get", {"device": "weir0"}), wanted)


@case("the manual's example of profiles", "weir")
def profile_example(ynl):
    printed = example_output(start_example("Profiles"))
    expect("mock's first parameter", printed["mock"][0]["name"], "window_1024ths")
    expect_part("weir0", ynl.do("cc-get", {"device": "weir0"}), {"profile": "connectx"})


@case("the manual's example", "swdcb")
def port_example(ynl):
    printed = example_output(start_example("A swdcb port"))
    expect("its output", printed[0], {"ifname": "dcb0", "rate": 200_000})
    prio = ynl.do("get", {"ifindex": IFINDEX["dcb0"]})["prio"][3]
    expect_part("dcb0", prio, {"watchdog": "forward", "detect": 100})


@case("the manual's example of events", "swdcb")
def event_example(_):
    process = start_example("Events")
    # A mismatch is reported in every second, so the example may subscribe at any time.
    while process.poll() is None:
        send_pause(5)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(timeout=0.5)
    wanted = {"ifname": "dcb0", "event": "mismatch", "event-prio": 5}
    expect_part("its output", example_output(process)["msg"], wanted)


def main():
    ksft.print_header()
    ksft.set_plan(len(CASES))
    for title, function, family in CASES:
        try:
            with open_family(family) as ynl:
                function(ynl)
        except Exception:
            for line in traceback.format_exc().splitlines()[-60:]:
                ksft.print_msg(line)
            ksft.test_result_fail(title)
        else:
            ksft.test_result_pass(title)
    ksft.finished()


if __name__ == "__main__":
    main()
