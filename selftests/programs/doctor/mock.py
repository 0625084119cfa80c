#!/usr/bin/python3 -S
# SPDX-License-Identifier: GPL-2.0
"""A faulty peer for weirctl doctor.

mock.py ask ADDRESS              sends malformed queries to the listener there
mock.py answer ADDRESS FLAW...   listens there, and answers once with each flaw
mock.py icmp ADDRESS             answers pings there, each after ICMP errors that misquote it
"""

import socket
import struct
import sys

PORT = 4791
QUESTION = b"weirdr\x01\x01"
ANSWER = b"weirdr\x01\x02"
MAPPED = bytes(10) + b"\xff\xff"

# Each flaw replaces the bytes at an offset in a valid answer.
PATCHES = {
    "none": (0, b""),
    "magic": (0, b"HTTP/1"),
    "version": (6, b"\x02"),
    "flags": (8, b"\x81"),
    "mtu": (12, struct.pack("!I", 67)),
    "count": (22, b"\xff\xff"),
    "prio": (24 + 26, b"\x08"),
    "endless": (88, b"x" * 64),
    "shell": (152, b"a;reboot"),
    "escape": (168, b"\x1b[2J"),
    "multicast": (184 + 12, b"\xe0"),
    "prefix": (184 + 16, b"\x81"),
}


def valid_answer(address: str) -> bytes:
    """The answer of a routed host with an MTU of 1500 and one address."""
    fixed = struct.pack("!4B2I2BH", 1, 0, 0xFF, 0xFF, 1500, 0, 0, 0, 1)
    names = struct.pack("64s16s16s", b"weir0", b"eth0", b"eth0")
    first = struct.pack("16sBB16s", MAPPED + socket.inet_aton(address), 120, 1, b"eth0")
    return ANSWER + fixed + b"\xff" * 64 + names + first.ljust(64 * 34, b"\0")


def await_close(connection: socket.socket) -> None:
    connection.settimeout(60)
    try:
        while connection.recv(4096):
            pass
    except ConnectionResetError:
        pass


def answer(address: str, flaws: list[str]) -> None:
    server = socket.create_server((address, PORT))
    print("listening", flush=True)
    for flaw in flaws:
        offset, patch = PATCHES["none" if flaw in ("short", "stall") else flaw]
        data = bytearray(valid_answer(address))
        data[offset : offset + len(patch)] = patch

        with server.accept()[0] as connection:
            assert connection.recv(8, socket.MSG_WAITALL) == QUESTION
            connection.sendall(data[:-1] if flaw in ("short", "stall") else data)
            if flaw != "short":
                await_close(connection)


def ask(address: str) -> None:
    for data in (b"", QUESTION[:7], b"\x1b[2J" * 64, ANSWER, b"weirdr\x02\x01", None):
        with socket.create_connection((address, PORT)) as connection:
            if data is not None:
                connection.sendall(data)
            if data is not None and len(data) < len(QUESTION):
                connection.shutdown(socket.SHUT_WR)
            await_close(connection)


def with_checksum(icmp: bytes) -> bytes:
    total = int.from_bytes(icmp + bytes(len(icmp) % 2), "big") % 0xFFFF
    return icmp[:2] + struct.pack("!H", 0xFFFF - total) + icmp[4:]


def wrong_quotes(ping: bytes) -> list[bytes]:
    """Truncated and altered copies of this ping's IP and ICMP headers."""
    quote = ping[:28]
    return [quote[:length] for length in (0, 1, 19, 20, 27)] + [
        quote[:offset] + bytes([quote[offset] ^ bits]) + quote[offset + 1 :]
        # The version, two header lengths, protocol, destination, ID and sequence
        for offset, bits in ((0, 32), (0, 5), (0, 10), (9, 16), (19, 2), (24, 1), (26, 1))
    ]


def icmp(address: str) -> None:
    raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)
    raw.bind((address, 0))
    print("listening", flush=True)
    while True:
        ping, asker = raw.recvfrom(65535)
        if ping[20] != 8:
            continue
        for quote in wrong_quotes(ping):
            raw.sendto(with_checksum(struct.pack("!BB6x", 3, 1) + quote), asker)
        raw.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, ping[1])
        raw.sendto(with_checksum(bytes(4) + ping[24:]), asker)


if __name__ == "__main__":
    if sys.argv[1] == "answer":
        answer(sys.argv[2], sys.argv[3:])
    else:
        {"ask": ask, "icmp": icmp}[sys.argv[1]](sys.argv[2])
