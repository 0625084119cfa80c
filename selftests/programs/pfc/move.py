#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""move.py NETDEV NAMESPACE-FILE INDEX

Moves a netdev to another namespace and gives it a new ifindex, which ip cannot ask for.
"""

import os
import socket
import struct
import sys

RTM_SETLINK = 19
REQUEST_WITH_ACK = 5
IFLA_NET_NS_FD = 28
IFLA_NEW_IFINDEX = 49

body = struct.pack("4xi8x", socket.if_nametoindex(sys.argv[1]))
body += struct.pack("HHi", 8, IFLA_NET_NS_FD, os.open(sys.argv[2], os.O_RDONLY))
body += struct.pack("HHi", 8, IFLA_NEW_IFINDEX, int(sys.argv[3]))

with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as route:
    route.send(struct.pack("IHH8x", 16 + len(body), RTM_SETLINK, REQUEST_WITH_ACK) + body)
    (error,) = struct.unpack_from("i", route.recv(4096), 16)
sys.exit(os.strerror(-error) if error else 0)
