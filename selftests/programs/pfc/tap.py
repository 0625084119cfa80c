#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""tap.py TAP HEX

Acts as the far end of a tap: sends the frame HEX, then checks that an ARP request is answered.
"""

import fcntl
import os
import select
import socket
import struct
import sys

TUNSETIFF = 0x400454CA
IFF_TAP_NO_PI = 0x1002
MAC = bytes.fromhex("020000000099")
ARP = bytes.fromhex("0806000108000604")
REQUEST, REPLY = b"\0\1", b"\0\2"

tap = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", sys.argv[1].encode(), IFF_TAP_NO_PI))
os.write(tap, bytes.fromhex(sys.argv[2]))

ours, theirs = socket.inet_aton("198.18.1.2"), socket.inet_aton("198.18.1.1")
for _ in range(100):
    os.write(tap, b"\xff" * 6 + MAC + ARP + REQUEST + MAC + ours + bytes(6) + theirs)
    if select.select([tap], [], [], 0.1)[0] and os.read(tap, 2048)[12:22] == ARP + REPLY:
        sys.exit(0)
sys.exit("no answer")
