#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Print MAC control frames as scapy builds them. Each line has a name and a frame in hex."""

from scapy.contrib.mac_control import MACControlClassBasedFlowControl, MACControlPause
from scapy.layers.l2 import Dot1Q, Ether

SENDER = "02:00:00:00:00:99"
GROUP = "01:80:c2:00:00:01"


def pfc(header=None, **fields):
    header = header or Ether(src=SENDER, dst=GROUP, type=0x8808)
    return bytes(header / MACControlClassBasedFlowControl(**fields))


longest = {"c3_enabled": 1, "c3_pause_time": 0xFFFF}
frames = {
    # Priority 0 has a pause time too, but its enable bit is clear.
    "p3_20000": pfc(c3_enabled=1, c3_pause_time=20000, c0_pause_time=0xFFFF),
    "p3_2000": pfc(c3_enabled=1, c3_pause_time=2000),
    "p3_longest": pfc(**longest),
    "p3_resume": pfc(c3_enabled=1, c3_pause_time=0),
    "p0_longest": pfc(c0_enabled=1, c0_pause_time=0xFFFF),
    "link_pause": bytes(
        Ether(src=SENDER, dst=GROUP, type=0x8808) / MACControlPause(pause_time=0xFFFF)
    ),
    "bad_header_only": pfc(**longest)[:14],
    "bad_opcode_only": pfc(**longest)[:16],
    "bad_one_byte_short": pfc(**longest)[:33],
    "bad_destination": pfc(Ether(src=SENDER, dst="02:00:00:00:00:01", type=0x8808), **longest),
    "bad_source": pfc(Ether(src=GROUP, dst=GROUP, type=0x8808), **longest),
    "bad_tagged": pfc(Ether(src=SENDER, dst=GROUP) / Dot1Q(vlan=5, type=0x8808), **longest),
}

for name, frame in frames.items():
    print(name, frame.hex())
