#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Print "good" or "bad" for each frame of a capture: does scapy compute the same ICRC?"""

import sys

from scapy.contrib.roce import BTH
from scapy.layers.inet import UDP
from scapy.utils import PcapReader


def icrc_is_good(frame):
    if BTH not in frame:
        return False
    udp = frame[UDP]
    on_the_wire = udp.original[: udp.len][-4:]
    return frame[BTH].compute_icrc(None) == on_the_wire


def main():
    with PcapReader(sys.argv[1]) as frames:
        for frame in frames:
            print("good" if icrc_is_good(frame) else "bad")


if __name__ == "__main__":
    main()
