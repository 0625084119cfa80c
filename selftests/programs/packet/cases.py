# SPDX-License-Identifier: GPL-2.0
"""How an RC responder treats flawed, repeated and marked packets. Run by packet.sh."""

import argparse
import contextlib
import struct
import time
import traceback

import ksft
import pyverbs.enums as verbs
from peer import (
    ADVICE_MAGIC,
    BUFFER_SIZE,
    FIRST_PSN,
    PEER_QPN,
    READ_RESPONSE_ONLY,
    RESPONDER_ADVICE,
    TIMEOUT,
    Path,
    Peer,
    Skip,
)
from pyverbs.qp import QPAttr
from scapy.contrib.roce import BTH, CNP_OPCODE, cnp
from scapy.layers.inet import UDP
from scapy.packet import Raw

WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST = 0x06, 0x07, 0x08
READ_RESPONSE_MIDDLE = 0x0E
ACKNOWLEDGE = 0x11
ATOMIC_ACKNOWLEDGE = 0x12
RESERVED_OPCODE = 0x1F
NAK_SEQUENCE = 0x60
NAK_INVALID = 0x61
NAK_OPERATIONAL = 0x63
ECT0, CE = 2, 3
CNP_DSCP = 48
QUIET = 0.2

# The offset of one byte of each field, in the IPv4 packet that an ICMP error quotes
QUOTED_ID, QUOTED_DESTINATION, QUOTED_PORT, QUOTED_QPN, QUOTED_PSN = 4, 19, 20, 35, 39

# A case names the counters that it expects to rise; the others must not change.
WATCHED = (
    "rx_icrc_encapsulated",
    "rx_malformed",
    "rx_no_qp",
    "rx_bad_key",
    "rx_unexpected",
    "rx_icmp_too_big",
    "rx_icmp_ignored",
    "out_of_sequence",
    "out_of_sequence_not_held",
    "duplicate_request",
    "np_ecn_marked_roce_packets",
    "np_cnp_sent",
    "rp_cnp_handled",
)

CASES = []
IPV4_CASES = []


def case(function):
    CASES.append(function)
    return function


def ipv4_case(function):
    IPV4_CASES.append(function)
    return function


def expect(what, got, want):
    if got != want:
        raise AssertionError(f"{what} is {got!r}, expected {want!r}")


def weir_only(peer, what):
    if peer.options.type != "weir":
        raise Skip(f"{peer.options.type} has no {what}")


@contextlib.contextmanager
def counting(peer, **rises):
    """The block must raise exactly these counters. rxe's differ, and are not checked."""
    if peer.options.type != "weir":
        yield
        return

    before = peer.counters()
    yield
    deadline = time.monotonic() + TIMEOUT
    while True:
        now = peer.counters()
        risen = {name: now[name] - before[name] for name in WATCHED if now[name] != before[name]}
        if risen.keys() >= rises.keys() or time.monotonic() > deadline:
            break
    expect("the rise of the counters", risen, rises)


def transport_bytes(frame):
    udp = frame[UDP]
    return udp.original[8 : udp.len]


def next_frame(peer):
    frame = peer.receive()
    if frame is None:
        raise AssertionError("no answer")
    expect("the destination", frame.payload.dst, peer.path.peer_ip)
    expect("the destination QP", frame[BTH].dqpn, PEER_QPN)
    expect("the ICRC", transport_bytes(frame)[-4:], frame[BTH].compute_icrc(None))
    return frame


def check_answer(frame, psn, msn, opcode=ACKNOWLEDGE, nak=None):
    """Returns what follows the AETH."""
    aeth = transport_bytes(frame)[12:16]
    expect("the opcode", frame[BTH].opcode, opcode)
    expect("the PSN", frame[BTH].psn - FIRST_PSN, psn)
    # The low bits of an ACK's syndrome are credits, which are optional.
    expect("the syndrome", aeth[0] if nak else aeth[0] & 0xE0, nak or 0)
    if msn is not None:
        expect("the MSN", int.from_bytes(aeth[1:]), msn)
    return transport_bytes(frame)[16:-4]


def expect_silence(peer):
    expect("the answer", peer.receive(QUIET), None)


def expect_written(peer, psn, **network):
    data = b"good" * 4
    peer.send(peer.write(psn, 16 * psn, data), **network)
    check_answer(next_frame(peer), psn, psn + 1)
    expect("the memory", peer.memory(16 * psn, len(data)), data)


def write_to_be_dropped(peer):
    return peer.write(0, 1024, b"evil" * 4)


def expect_dropped(peer, frame, **rises):
    """The frame has no effect, and the QP still takes the same PSN."""
    with counting(peer, **rises):
        peer.send_frame(frame)
        expect_silence(peer)
    expect_written(peer, 0)
    expect("the memory", peer.memory(1024, 16), bytes(16))


@case
def udp_checksum_present(peer):
    with counting(peer):
        expect_written(peer, 0)


@case
def udp_checksum_zero(peer):
    frame = peer.frame(peer.write(0, 0, b"zero"))
    frame[UDP].chksum = 0
    peer.send_frame(frame)
    check_answer(next_frame(peer), 0, 1)
    expect("the memory", peer.memory(0, 4), b"zero")


@case
def bad_icrc(peer):
    frame = peer.frame(write_to_be_dropped(peer))
    # With no UDP checksum, only the ICRC can notice the flipped payload bit.
    frame[UDP].chksum = 0
    damaged = bytearray(bytes(frame))
    damaged[-5] ^= 1
    expect_dropped(peer, damaged, rx_icrc_encapsulated=1)


@case
def truncated_in_bth(peer):
    weir_only(peer, "defence against this packet, which can crash the kernel")
    runt = Raw(bytes(peer.frame(write_to_be_dropped(peer)))[-48:][:8])
    expect_dropped(peer, peer.frame(runt), rx_malformed=1)


@case
def truncated_in_reth(peer):
    packet = write_to_be_dropped(peer)
    packet[Raw].load = packet[Raw].load[:8]
    expect_dropped(peer, peer.frame(packet), rx_malformed=1)


@case
def unknown_opcode(peer):
    packet = write_to_be_dropped(peer)
    packet.opcode = RESERVED_OPCODE
    expect_dropped(peer, peer.frame(packet), rx_malformed=1)


@case
def unknown_qp(peer):
    packet = write_to_be_dropped(peer)
    packet.dqpn ^= 0x800000
    expect_dropped(peer, peer.frame(packet), rx_no_qp=1)


@case
def wrong_pkey(peer):
    packet = write_to_be_dropped(peer)
    packet.pkey = 0x8123
    expect_dropped(peer, peer.frame(packet), rx_bad_key=1)


@case
def wrong_source_address(peer):
    frame = peer.frame(write_to_be_dropped(peer), source=peer.path.stranger_ip)
    expect_dropped(peer, frame, rx_unexpected=1)


@case
def gap_gets_one_nak(peer):
    peer.disable_selective_recovery()
    expect_written(peer, 0)
    with counting(peer, out_of_sequence=1):
        peer.send(peer.write(2, 1024, b"late"))
        check_answer(next_frame(peer), 1, 1, nak=NAK_SEQUENCE)
    peer.send(peer.write(3, 1024, b"late"))
    expect_silence(peer)
    expect("the memory", peer.memory(1024, 4), bytes(4))

    # Once the gap is closed, the next one is reported again.
    expect_written(peer, 1)
    peer.send(peer.write(5, 1024, b"late"))
    check_answer(next_frame(peer), 2, 2, nak=NAK_SEQUENCE)


@case
def early_requests_are_executed_in_order(peer):
    weir_only(peer, "selective recovery")
    # Build the frames first, because packets in the out-of-order queue expire.
    frames = {
        psn: bytes(peer.frame(peer.write(psn, 0, b"%4d" % psn))) for psn in (0, 1, 2, 3, 4, 5)
    }
    for psn in (2, 1, 5, 4, 0):
        peer.send_frame(frames[psn])
    written = peer.memory(0, 4)
    peer.send_frame(frames[3])

    check_answer(next_frame(peer), 0, 0, nak=NAK_SEQUENCE)
    check_answer(next_frame(peer), 2, 3)
    check_answer(next_frame(peer), 5, 6)
    expect("the memory before the second hole closed", written, b"   2")
    expect("the memory", peer.memory(0, 4), b"   5")


@case
def an_early_read_is_answered_once(peer):
    weir_only(peer, "selective recovery")
    # Build the frames first, because packets in the out-of-order queue expire.
    requests = (peer.write(0, 0, b"data"), peer.read(1, 4), peer.write(2, 0, b"next"))
    write, read, last = (bytes(peer.frame(request)) for request in requests)
    for frame in (read, write, read, last):
        peer.send_frame(frame)

    check_answer(next_frame(peer), 0, 0, nak=NAK_SEQUENCE)
    check_answer(next_frame(peer), 0, 1)
    expect("the data", check_answer(next_frame(peer), 1, None, READ_RESPONSE_ONLY), b"data")
    check_answer(next_frame(peer), 2, 3)


@case
def early_requests_are_bounded_and_go_stale(peer):
    weir_only(peer, "selective recovery")
    with counting(peer, out_of_sequence=2, out_of_sequence_not_held=1):
        peer.send(peer.write(1, 1024, b"evil"))
        peer.send(peer.write((1 << 14) + 1, 1024, b"evil"))
        check_answer(next_frame(peer), 0, 0, nak=NAK_SEQUENCE)
    time.sleep(1)
    expect_written(peer, 0)
    expect("the memory", peer.memory(1024, 4), bytes(4))


@ipv4_case
def reads_stay_in_order_across_a_hole(peer):
    weir_only(peer, "selective recovery")
    peer.post_read(0, 2048)
    peer.post_read(2048, 4)
    expect("the PSNs asked for", [next_frame(peer)[BTH].psn for _ in range(2)], [0, 2])

    # The first READ may be torn, but the second must not be older than any of it.
    peer.send(peer.response(1, b"old " * 256))
    peer.send(peer.response(2, b"old "))
    peer.send(peer.response(0, b"new " * 256))
    while next_frame(peer)[BTH].psn != 2:
        pass
    peer.send(peer.response(2, b"new "))
    expect("the completions", peer.completions() + peer.completions(), [verbs.IBV_WC_SUCCESS] * 2)
    expect("the memory", [peer.memory(i * 1024, 4) for i in range(3)], [b"new ", b"old ", b"new "])


def next_advice(peer):
    """Returns whether it asks for an answer, the expected PSN, and the blocks."""
    frame = next_frame(peer)
    body = transport_bytes(frame)[12:-4]
    expect("the opcode", frame[BTH].opcode, RESPONDER_ADVICE)
    expect("the header version", frame[BTH].version, 1)
    expect("the magic", body[:3], ADVICE_MAGIC)
    blocks = [(psn - FIRST_PSN, count) for psn, count in struct.iter_unpack("!II", body[16:])]
    return bool(body[3] & 1), frame[BTH].psn - FIRST_PSN, blocks


@case
def advice_names_what_is_held(peer):
    weir_only(peer, "advice")
    peer.takes_advice = True
    # Build the frames first, because packets in the out-of-order queue expire.
    packets = (peer.write(2, 0, b"late"), peer.advice(3), peer.write(5, 0, b"late"))
    for frame in [bytes(peer.frame(packet)) for packet in packets]:
        peer.send_frame(frame)
    expect("the first advice", next_advice(peer), (True, 0, [(2, 1)]))
    check_answer(next_frame(peer), 0, 0, nak=NAK_SEQUENCE)
    expect("the second advice", next_advice(peer), (False, 0, [(5, 1), (2, 1)]))
    expect_silence(peer)


@ipv4_case
def a_peer_that_ignores_advice_soon_gets_none(peer):
    weir_only(peer, "advice")
    with counting(peer, out_of_sequence=20):
        before = peer.counters()["tx_advice"]
        for psn in range(2, 42, 2):
            peer.send(peer.write(psn, 0, b"late"))
    expect("the packets of advice", peer.counters()["tx_advice"] - before, 8)


@ipv4_case
def selective_off_gives_no_advice(peer):
    weir_only(peer, "advice")
    peer.disable_selective_recovery()
    peer.takes_advice = True
    peer.send(peer.advice(0, ADVICE_MAGIC + b"\x01" + bytes(12)))
    peer.send(peer.write(1, 0, b"late"))
    check_answer(next_frame(peer), 0, 0, nak=NAK_SEQUENCE)
    expect_silence(peer)


@ipv4_case
def bad_advice_is_counted(peer):
    weir_only(peer, "advice")
    for body in (ADVICE_MAGIC + bytes(5), b"xr\x01" + bytes(13), ADVICE_MAGIC + bytes(85)):
        expect_dropped(peer, peer.frame(peer.advice(0, body)), rx_malformed=1)
    expect_dropped(peer, peer.frame(peer.advice(1 << 20)), rx_unexpected=1)


@ipv4_case
def a_repeated_read_says_whether_it_has_changed(peer):
    weir_only(peer, "advice")

    def which_copy(psn):
        peer.send(peer.read(psn, 4))
        bth = next_frame(peer)[BTH]
        return (None, "first", "changed", "same")[2 * bth.solicited + bth.ackreq]

    peer.send(peer.advice(0))
    # The device keeps digests only once it has seen a repeat.
    expect("the first READ", [which_copy(0), which_copy(0)], ["first", "changed"])
    expect("the second READ", [which_copy(1), which_copy(1)], ["first", "same"])
    peer.mr.write(b"new!", 4)
    expect("its repeat after a change", which_copy(1), "changed")
    peer.mr.write(bytes(4), 4)
    expect("its repeat after a change back", which_copy(1), "changed")


def block(psn):
    return b"%4d" % psn * 256


def begin_write(peer, packets):
    """Sends the first packet of a WRITE, and returns five middle packets for it."""
    weir_only(peer, "batches")
    reth = struct.pack("!QII", peer.mr.buf, peer.mr.rkey, packets * 1024)
    peer.send(peer.request(WRITE_FIRST, 0, reth + block(0)))
    check_answer(next_frame(peer), 0, 0)
    return [peer.request(WRITE_MIDDLE, psn, block(psn)) for psn in range(1, 6)]


def expect_blocks(peer, count):
    want = b"".join(map(block, range(count))).ljust(BUFFER_SIZE, b"\0")
    expect("the memory is right", peer.memory(0, BUFFER_SIZE) == want, True)


@case
def batch_gets_one_ack(peer, id_step=1):
    batch = [*begin_write(peer, 7), peer.request(WRITE_LAST, 6, block(6))]
    peer.send_batch(batch, id_step)
    check_answer(next_frame(peer), 6, 1)
    expect_blocks(peer, 7)


@ipv4_case
def batch_may_have_one_id_throughout(peer):
    batch_gets_one_ack(peer, id_step=0)


def expect_batch_to_stop(peer, flaw, damage=None, **rises):
    """The batch's third packet has the flaw, and only the two before it may be executed."""
    batch = begin_write(peer, 7)
    for field, value in flaw.items():
        setattr(batch[2], field, value)
    with counting(peer, **rises):
        peer.send_batch(batch[:3], damage=damage)
        check_answer(next_frame(peer), 2, 0)
    expect_blocks(peer, 3)


@case
def batch_with_a_bad_icrc(peer):
    expect_batch_to_stop(peer, {}, damage=2, rx_icrc_encapsulated=1)


@case
def batch_with_a_duplicate(peer):
    expect_batch_to_stop(peer, {"psn": FIRST_PSN + 2}, duplicate_request=1)


@case
def batch_with_a_packet_for_another_qp(peer):
    expect_batch_to_stop(peer, {"dqpn": peer.qp.qp_num ^ 0x8000}, rx_no_qp=1)


@case
def batch_cannot_write_beyond_its_message(peer):
    peer.send_batch(begin_write(peer, 4))
    check_answer(next_frame(peer), 3, 0, nak=NAK_INVALID)
    expect_blocks(peer, 3)


@ipv4_case
def batch_cannot_answer_more_than_was_read(peer):
    weir_only(peer, "batches")
    peer.post_read(0, 4096)
    next_frame(peer)
    peer.send_batch(
        [peer.request(READ_RESPONSE_MIDDLE, psn - FIRST_PSN, block(psn)) for psn in range(6)]
    )
    expect("the completions", peer.completions(), [verbs.IBV_WC_SUCCESS])
    expect_blocks(peer, 4)


@case
def duplicate_write_is_only_acknowledged(peer):
    expect_written(peer, 0)
    with counting(peer, duplicate_request=1):
        peer.send(write_to_be_dropped(peer))
        check_answer(next_frame(peer), 0, 1)
    expect("the memory", peer.memory(1024, 16), bytes(16))
    expect_written(peer, 1)


@case
def duplicate_atomic_gets_its_first_answer(peer):
    with counting(peer, duplicate_request=2):
        for psn in (0, 1, 0, 1):
            peer.send(peer.fetch_add(psn, 0, 5))
            fetched = check_answer(next_frame(peer), psn, None, ATOMIC_ACKNOWLEDGE)
            expect("the value fetched", int.from_bytes(fetched), 5 * psn)
    expect("the counter", peer.memory(0, 8), struct.pack("=Q", 10))


@case
def ect_brings_no_cnp(peer):
    with counting(peer):
        expect_written(peer, 0, ecn=ECT0)
        expect_silence(peer)


@case
def ce_brings_a_cnp(peer):
    weir_only(peer, "congestion control")
    with counting(peer, np_ecn_marked_roce_packets=1, np_cnp_sent=1):
        peer.send(peer.write(0, 0, b"slow"), ecn=CE)
        frames = {frame[BTH].opcode: frame for frame in (next_frame(peer), next_frame(peer))}
        expect_silence(peer)
    expect("the opcodes", set(frames), {ACKNOWLEDGE, CNP_OPCODE})
    check_answer(frames[ACKNOWLEDGE], 0, 1)
    expect("the memory", peer.memory(0, 4), b"slow")

    notice = frames[CNP_OPCODE]
    header = struct.pack("!BBHII", CNP_OPCODE, 0, 0xFFFF, 0x40 << 24 | PEER_QPN, 0)
    expect("the CNP", transport_bytes(notice)[:-4], header + bytes(16))
    traffic_class = notice.payload.tos if peer.path.version == 4 else notice.payload.tc
    expect("its DSCP", traffic_class >> 2, CNP_DSCP)


@case
def cnp_is_handled(peer):
    weir_only(peer, "congestion control")
    frame = peer.frame(cnp(peer.qp.qp_num), ecn=ECT0)
    # As ConnectX sends it.
    frame[UDP].sport = 0
    frame[UDP].chksum = 0
    expect_dropped(peer, frame, rp_cnp_handled=1)


@case
def marked_cnp_brings_no_cnp(peer):
    weir_only(peer, "congestion control")
    peer.send(cnp(peer.qp.qp_num), ecn=CE)
    expect_silence(peer)
    expect_written(peer, 0)


def quote_of(frame, flip=None):
    """The frame's IPv4, UDP and BTH headers, with one bit changed in the byte at `flip`."""
    quote = bytearray(bytes(frame.payload)[:40])
    if flip is not None:
        quote[flip] ^= 0x40
    return quote


@ipv4_case
def too_big_must_quote_a_request_in_flight(peer):
    weir_only(peer, "handler for ICMP errors")
    peer.callback(peer.route, "flush", "cache")
    peer.post_send(1024)
    acknowledged = next_frame(peer)
    peer.send(peer.request(ACKNOWLEDGE, -FIRST_PSN, struct.pack("!I", 0x1F000001)))
    peer.post_send(1024)
    frame = next_frame(peer)

    with counting(peer, rx_icmp_ignored=7):
        peer.send_too_big(quote_of(acknowledged), 1000)
        for byte in (QUOTED_DESTINATION, QUOTED_PORT, QUOTED_QPN, QUOTED_PSN):
            peer.send_too_big(quote_of(frame, byte), 1000)
        for mtu in (0, len(frame.payload)):
            peer.send_too_big(quote_of(frame), mtu)
        expect_silence(peer)
    expect("the completions", peer.completions(), [verbs.IBV_WC_SUCCESS])
    peer.post_send(1024)
    next_frame(peer)

    with counting(peer, rx_icmp_too_big=1):
        peer.send_too_big(quote_of(frame), 1000)
    expect("the completion", peer.completions(), [verbs.IBV_WC_LOC_QP_OP_ERR])


@ipv4_case
def too_big_with_a_short_quote_lowers_the_route(peer):
    weir_only(peer, "handler for ICMP errors")
    peer.callback(peer.route, "flush", "cache")
    peer.post_send(800)
    frame = next_frame(peer)
    with counting(peer, rx_icmp_ignored=1, rx_icmp_too_big=1):
        peer.send_too_big(quote_of(frame, QUOTED_ID)[:28], 700)
        peer.send_too_big(quote_of(frame)[:28], 700)

    peer.post_send(600)
    next_frame(peer)
    peer.post_send(800)
    expect_silence(peer)


@ipv4_case
def too_big_refuses_a_read(peer):
    weir_only(peer, "handler for ICMP errors")
    peer.callback(peer.route, "flush", "cache")
    peer.send(peer.read(0, 600))
    frame = next_frame(peer)
    with counting(peer, rx_icmp_ignored=1, rx_icmp_too_big=1):
        peer.send_too_big(quote_of(frame, QUOTED_PSN), 600)
        peer.send_too_big(quote_of(frame), 600)
        check_answer(next_frame(peer), 0, 1, nak=NAK_OPERATIONAL)
    # The ICMP error may be stale, so a peer that did get the response can carry on.
    expect_written(peer, 1)


def traffic(counters):
    names = ("rx_write_requests", "rx_packets", "rx_bytes", "tx_packets", "tx_bytes")
    return [counters[name] for name in names]


def writes(count):
    """What expect_written() adds to traffic()."""
    return [count, count, 48 * count, count, 20 * count]


def expect_port(peer, before, count):
    rises = [new - old for new, old in zip(traffic(peer.counters()), before, strict=True)]
    expect("the rise of the port's counters", rises, writes(count))


@ipv4_case
def bound_counters_count_once(peer):
    weir_only(peer, "counters for QPs")
    before = traffic(peer.counters())
    expect_written(peer, 0)
    peer.statistic("qp bind", "lqpn", peer.qp.qp_num)
    expect_written(peer, 1)
    expect_written(peer, 2)
    (bound,) = peer.statistic("qp show")
    expect("the QP's counters", traffic(bound), writes(2))
    expect_port(peer, before, 3)

    peer.statistic("qp unbind", "cntn", bound["cntn"])
    expect_written(peer, 3)
    expect_port(peer, before, 4)


@ipv4_case
def automatic_counters_outlast_a_reset(peer):
    weir_only(peer, "counters for QPs")
    before = traffic(peer.counters())
    peer.statistic("qp set", "auto", "type", "on")
    peer.callback(peer.statistic, "qp set", "auto", "off")
    for _ in range(2):
        peer.qp.modify(QPAttr(qp_state=verbs.IBV_QPS_RESET), verbs.IBV_QP_STATE)
        peer.connect()
        expect_written(peer, 0)
    with Peer(peer.options, peer.path) as other:
        expect_written(other, 0)
    (bound,) = peer.statistic("qp show")
    expect("the QPs' counters", traffic(bound), writes(3))

    peer.qp.close()
    expect("the sets", peer.statistic("qp show"), [])
    expect_port(peer, before, 3)


def run(function, options, path):
    name = f"IPv{path.version} {function.__name__}"
    try:
        with Peer(options, path) as peer:
            function(peer)
    except Skip as reason:
        ksft.test_result_skip(f"{name}: {reason}")
    except Exception:
        for line in traceback.format_exc().splitlines():
            ksft.print_msg(line)
        ksft.test_result_fail(name)
    else:
        ksft.test_result_pass(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", required=True, help="the driver: weir or rxe")
    parser.add_argument("--device", required=True, help="the RDMA device under test")
    parser.add_argument("--netns", required=True, help="its namespace")
    parser.add_argument("--mac", required=True, help="its Ethernet address")
    parser.add_argument("--netdev", required=True, help="the other end of its link")
    parser.add_argument("--path", required=True, action="append", nargs=4, metavar=Path._fields)
    options = parser.parse_args()

    runs = [
        (function, path)
        for path in map(Path._make, options.path)
        for function in CASES + (IPV4_CASES if path.version == 4 else [])
    ]
    ksft.print_header()
    ksft.set_plan(len(runs))
    for function, path in runs:
        run(function, options, path)
    ksft.finished()


if __name__ == "__main__":
    main()
