# SPDX-License-Identifier: GPL-2.0
"""A QP of the device under test, and a packet socket that stands in for its peer."""

import contextlib
import ipaddress
import json
import os
import re
import select
import socket
import struct
import subprocess
from typing import NamedTuple

import pyverbs.enums as verbs
from pyverbs.addr import GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, SendWR
from scapy.contrib.roce import BTH
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.packet import Raw

ETH_P_ALL = 3
SOL_PACKET, PACKET_VNET_HDR = 263, 15
VNET_NEEDS_CSUM, VNET_GSO_UDP_L4 = 1, 5
ROCE_PORT = 4791
PEER_QPN = 0xABCDE
FIRST_PSN = 0x1000
BUFFER_SIZE = 8192
TIMEOUT = 30

REMOTE_ACCESS = (
    verbs.IBV_ACCESS_REMOTE_WRITE | verbs.IBV_ACCESS_REMOTE_READ | verbs.IBV_ACCESS_REMOTE_ATOMIC
)

WRITE_ONLY = 0x0A
READ = 0x0C
READ_RESPONSE_ONLY = 0x10
FETCH_ADD = 0x14
RESPONDER_ADVICE, REQUESTER_ADVICE = 0xC0, 0xC1
ADVICE_MAGIC = b"wr\x01"


class Skip(Exception):
    pass


class Path(NamedTuple):
    gid_index: str
    device_ip: str
    peer_ip: str
    stranger_ip: str

    @property
    def version(self):
        return ipaddress.ip_address(self.peer_ip).version

    @property
    def peer_gid(self):
        prefix = "::ffff:" if self.version == 4 else ""
        digits = ipaddress.IPv6Address(prefix + self.peer_ip).packed.hex(":", 2)
        return GID(digits)


class Peer(contextlib.ExitStack):
    """One connection. PSNs given to its methods count from FIRST_PSN."""

    def __init__(self, options, path):
        super().__init__()
        self.options = options
        self.path = path
        self.takes_advice = False

        self.socket = self.enter_context(
            socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
        )
        self.socket.bind((options.netdev, 0))

        context = self.enter_context(Context(name=options.device))
        pd = PD(context)
        self.cq = cq = CQ(context, 16)
        self.mr = MR(pd, BUFFER_SIZE, verbs.IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)
        self.mr.write(bytes(BUFFER_SIZE), BUFFER_SIZE)
        cap = QPCap(max_send_wr=4)
        self.qp = QP(pd, QPInitAttr(qp_type=verbs.IBV_QPT_RC, scq=cq, rcq=cq, cap=cap))
        self.connect()

    def connect(self):
        route = GlobalRoute(
            dgid=self.path.peer_gid, sgid_index=int(self.path.gid_index), hop_limit=64
        )
        attr = QPAttr(port_num=1, path_mtu=verbs.IBV_MTU_1024)
        attr.ah_attr = AHAttr(port_num=1, is_global=1, gr=route)
        attr.qp_access_flags = REMOTE_ACCESS
        attr.dest_qp_num = PEER_QPN
        attr.rq_psn = FIRST_PSN
        attr.timeout = 0
        attr.retry_cnt = 7
        attr.max_dest_rd_atomic = 4
        attr.max_rd_atomic = 4
        self.qp.to_rts(attr)

    def disable_selective_recovery(self):
        """The device queues no out-of-order packets, for as long as this connection lasts."""
        command = ["weirctl", "cc", "set", "dev", self.options.device, "selective"]
        if self.options.type == "weir":
            subprocess.check_call([*command, "off"])
            self.callback(subprocess.check_call, [*command, "on"])

    def statistic(self, verb, *arguments):
        link = ["link", f"{self.options.device}/1"]
        command = ["rdma", "-j", "statistic", *verb.split(), *link, *map(str, arguments)]
        return json.loads(subprocess.check_output(command).strip() or "[]")

    def counters(self):
        return self.statistic("show")[0]

    def route(self, *arguments):
        subprocess.check_call(["ip", "-n", self.options.netns, "route", *arguments])

    def post_send(self, length):
        self.qp.post_send(SendWR(num_sge=1, sg=[SGE(self.mr.buf, length, self.mr.lkey)]))

    def post_read(self, offset, length):
        sge = SGE(self.mr.buf + offset, length, self.mr.lkey)
        self.qp.post_send(SendWR(opcode=verbs.IBV_WR_RDMA_READ, num_sge=1, sg=[sge]))

    def completions(self):
        return [wc.status for wc in self.cq.poll()[1]]

    def memory(self, offset, length):
        return self.mr.read(length, offset)

    def frame(self, transport, ecn=0, source=None):
        addresses = {"src": source or self.path.peer_ip, "dst": self.path.device_ip}
        if self.path.version == 4:
            network = IP(flags="DF", tos=ecn, **addresses)
        else:
            network = IPv6(tc=ecn, **addresses)
        link = Ether(src=self.socket.getsockname()[4].hex(":"), dst=self.options.mac)
        return link / network / UDP(sport=0xC123, dport=ROCE_PORT) / transport

    def request(self, opcode, psn, body):
        return BTH(opcode=opcode, dqpn=self.qp.qp_num, psn=FIRST_PSN + psn, ackreq=1) / Raw(body)

    def write(self, psn, offset, data):
        reth = struct.pack("!QII", self.mr.buf + offset, self.mr.rkey, len(data))
        return self.request(WRITE_ONLY, psn, reth + data)

    def read(self, psn, length):
        return self.request(READ, psn, struct.pack("!QII", self.mr.buf, self.mr.rkey, length))

    def response(self, psn, data):
        """A response to the device's own READ, whose PSNs start at 0."""
        return self.request(READ_RESPONSE_ONLY, psn - FIRST_PSN, bytes(4) + data)

    def fetch_add(self, psn, offset, addend):
        header = struct.pack("!QIQQ", self.mr.buf + offset, self.mr.rkey, addend, 0)
        return self.request(FETCH_ADD, psn, header)

    def advice(self, psn, body=ADVICE_MAGIC + bytes(13)):
        """A requester's. By default it says nothing but that it listens."""
        header = {"dqpn": self.qp.qp_num, "psn": FIRST_PSN + psn}
        return BTH(opcode=REQUESTER_ADVICE, version=1, **header) / Raw(body)

    def send_frame(self, frame):
        self.socket.send(bytes(frame))

    def send(self, transport, **network):
        self.send_frame(self.frame(transport, **network))

    def send_batch(self, transports, id_step=1, damage=None):
        """One GSO skb. The packet at index `damage` has a bit flipped, so its ICRC is wrong."""
        if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [6, 2]:
            raise Skip("this kernel's packet sockets take no UDP batch")
        udp = len(self.frame(Raw())) - len(UDP())
        payloads = []
        for index, transport in enumerate(transports):
            frame = self.frame(transport)
            if self.path.version == 4:
                frame[IP].id += index * id_step
            payloads.append(bytearray(bytes(frame)[udp + 8 :]))
        if damage is not None:
            payloads[damage][-5] ^= 1

        whole = self.frame(Raw(b"".join(payloads)))
        header = struct.pack(
            "=BBHHHH", VNET_NEEDS_CSUM, VNET_GSO_UDP_L4, udp + 8, len(payloads[0]), udp, 6
        )
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as batches:
            batches.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
            batches.bind((self.options.netdev, 0))
            batches.send(header + bytes(whole))

    def send_too_big(self, quote, mtu):
        """Sends ICMP's "fragmentation needed", as an IPv4 router would."""
        frame = self.frame(Raw())
        frame[IP].remove_payload()
        self.send_frame(frame / ICMP(type=3, code=4, nexthopmtu=mtu) / Raw(bytes(quote)))

    def receive(self, timeout=TIMEOUT):
        """The device's next RoCE frame, or None. A standard peer discards advice."""
        while select.select([self.socket], [], [], timeout)[0]:
            frame = Ether(self.socket.recv(65536))
            if frame.src != self.options.mac or BTH not in frame:
                continue
            if self.takes_advice or frame[BTH].opcode < RESPONDER_ADVICE:
                return frame
        return None
