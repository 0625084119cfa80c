#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""deny_egress.py CGROUP: drops all that the cgroup's sockets send, until it is removed."""

import ctypes
import os
import platform
import struct
import sys

SYS_BPF = {"x86_64": 321, "aarch64": 280}[platform.machine()]
PROG_LOAD, PROG_ATTACH = 5, 8
CGROUP_SKB, INET_EGRESS = 8, 1
RETURN_ZERO = struct.pack("<QQ", 0xB7, 0x95)

libc = ctypes.CDLL(None, use_errno=True)


def bpf(command, attr):
    result = libc.syscall(SYS_BPF, command, attr, len(attr))
    if result < 0:
        sys.exit(f"bpf: {os.strerror(ctypes.get_errno())}")
    return result


code, licence = ctypes.create_string_buffer(RETURN_ZERO), ctypes.create_string_buffer(b"GPL")
program = bpf(
    PROG_LOAD, struct.pack("IIQQ", CGROUP_SKB, 2, ctypes.addressof(code), ctypes.addressof(licence))
)
bpf(PROG_ATTACH, struct.pack("III", os.open(sys.argv[1], os.O_RDONLY), program, INET_EGRESS))
