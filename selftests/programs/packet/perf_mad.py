# SPDX-License-Identifier: GPL-2.0
"""Ask a port for its counters by a MAD. Print the answer's status, and its data in hex.

Usage: perf_mad.py NETDEV SOURCE DESTINATION DESTINATION-MAC
"""

import socket
import struct
import sys

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.packet import Raw

ETH_P_IP = 0x0800
ROCE_PORT = 4791
UD_SEND_ONLY = 0x64
GSI_QPN, GSI_QKEY = 1, 0x80010000
PERF_CLASS, GET, PORT_COUNTERS_EXT = 4, 1, 0x1D
MAD_SIZE, MAD_HEADER_SIZE, ICRC_SIZE = 256, 24, 4
TIMEOUT = 30


def main(netdev, source, destination, mac):
    deth = struct.pack("!II", GSI_QKEY, GSI_QPN)
    mad = struct.pack("!BBBBHHQH", 1, PERF_CLASS, 1, GET, 0, 0, 1, PORT_COUNTERS_EXT)

    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
        wire.bind((netdev, ETH_P_IP))
        wire.settimeout(TIMEOUT)
        request = (
            Ether(src=wire.getsockname()[4].hex(":"), dst=mac)
            / IP(src=source, dst=destination, flags="DF")
            / UDP(sport=0xC000, dport=ROCE_PORT)
            / BTH(opcode=UD_SEND_ONLY, dqpn=GSI_QPN)
            / Raw(deth + mad.ljust(MAD_SIZE, b"\0"))
        )
        wire.send(bytes(request))
        while BTH not in Ether(frame := wire.recv(2048)):
            pass

    answer = frame[-MAD_SIZE - ICRC_SIZE : -ICRC_SIZE]
    print(int.from_bytes(answer[4:6], "big"), answer[MAD_HEADER_SIZE:].hex())


if __name__ == "__main__":
    main(*sys.argv[1:])
