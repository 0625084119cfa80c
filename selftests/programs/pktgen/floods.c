// SPDX-License-Identifier: GPL-2.0
/* However much a peer sends, the memory and the log lines that it costs are bounded. */
#include <unistd.h>

#include "cases.h"
#include "log.h"

#define EARLY_BATCH	15
#define MAX_QPS		8
#define OOO_LIFETIME	1.0	/* seconds */

#define SMALL_MTU	1280
#define QUOTE_LEN	96

static struct bytes batch[MAX_BATCH];

/* A batch arrives whole, so the target answers none of its packets until it has them all. */
static void send_batch(struct packet pkt, u32 count, u32 psn_step)
{
	for (u32 i = 0; i < count; i++, pkt.psn += psn_step)
		packet_build(&batch[i], &pkt);
	wire_send(&path, batch, count);
}

void read_flood(long unused)
{
	target_open(IBV_QPT_RC);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		struct packet read = { READ, .length = 2 * MTU };
		u32 allowed = params.rd_atomic;

		target_connect();
		read = to_target(with_rkey(read, KEY_GOOD, 0));

		step("one READ, many times");
		send_batch(read, MAX_BATCH, 0);
		expect_read(0, 1, 0, 2 * MTU);
		expect_rise(DUPLICATE_REQUEST, MAX_BATCH - 1);
		expect_nothing_else();

		step("many READs");
		read.psn += 2;
		send_batch(read, MAX_BATCH, 2);
		for (u32 n = 1; n <= allowed; n++)
			expect_read(2 * n, n + 1, 0, 2 * MTU);
		expect_ack(2 * (allowed + 1), NAK_INVALID, allowed + 1);
		expect_qp_event(&target, IBV_EVENT_QP_REQ_ERR);
		expect_rise(UNEXPECTED, MAX_BATCH - allowed - 1);
		expect_nothing_else();
	}
}

/* PSN 0 is never sent, so all packets are out of order. Returns how many each QP was sent. */
static u32 send_early(const struct packet *firsts, const struct path *paths, int nr_qps, u32 least)
{
	double before = deadline_start(), now;
	u32 sent;

	for (sent = 0; sent < least; sent += EARLY_BATCH, before = now) {
		for (int i = 0; i < nr_qps; i++) {
			struct packet pkt = firsts[i];

			pkt.psn += sent;
			path = paths[i];
			send_batch(pkt, EARLY_BATCH, 1);
		}
		now = deadline_start();
		if (now - before > OOO_LIFETIME / 2)
			skip("the machine stalled, so queued packets may have expired");
	}
	return sent;
}

void early_flood(long nr_qps)
{
	static const struct packet early = { SEND_MIDDLE, .psn = 1, .len = MAX_PAYLOAD };
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	u32 limit = memory / (nr_qps == 1 ? 16 : 8) / MAX_PAYLOAD, sent, queued;
	struct packet firsts[MAX_QPS];
	struct path paths[MAX_QPS];

	if (nr_qps > 1 && !env_long("WEIR_LONG", 0))
		skip("slow: set WEIR_LONG=1");

	for (int i = 0; i < nr_qps; i++) {
		target_open(IBV_QPT_RC);
		params.mtu = IBV_MTU_4096;
		target_connect();
		paths[i] = path;
		firsts[i] = to_target(early);
	}

	sent = nr_qps * send_early(firsts, paths, nr_qps, limit / nr_qps + 1);
	sync_with_target(ignore_packet);
	expect_eq(counter_rise(OUT_OF_SEQUENCE), sent);
	queued = sent - counter_rise(NOT_HELD);
	ksft_print_msg("%u of %u packets are queued\n", queued, sent);
	expect(queued > limit / 2 && queued <= limit);
	expect_memory();
}

static void send_icmp(const u8 *quote, bool too_big)
{
	static const u8 types[BOTH_FAMILIES][2][2] = {
		[IPV4] = { { 3, 3 }, { 3, 4 } },	/* port unreachable, too big */
		[IPV6] = { { 1, 4 }, { 2, 0 } },
	};
	const u8 *type = types[path.family][too_big];
	static struct frame frame;

	frame_build_icmp(&frame, &path, type[0], type[1], too_big * SMALL_MTU, quote, QUOTE_LEN);
	wire_send_frame(&frame);
}

static void send_errors(const u8 *quote)
{
	u8 false_quote[QUOTE_LEN];

	memcpy(false_quote, quote, QUOTE_LEN);
	/* The QP's number */
	false_quote[ip_header_len(&path) + UDP_LEN + 7] ^= 1;

	send_icmp(quote, false);
	send_icmp(quote, true);
	expect_rise(ICMP_TOO_BIG, 1);
	send_icmp(false_quote, true);
	expect_rise(ICMP_IGNORED, 1);
}

static void send_bad_packets(void)
{
	struct packet pkt = to_target((struct packet) { WRITE_ONLY, .length = 8, .len = 8 });

	inject_on(&path, pkt);
	pkt.pkey = 0;
	inject_on(&path, pkt);
	expect_rise(BAD_KEY, 2);
	pkt.qpn = 0;
	inject_on(&path, pkt);
	expect_rise(NO_QP, 1);
	pkt.opcode = 0xff;
	inject_on(&path, pkt);
	expect_rise(MALFORMED, 1);
}

/* A UC QP survives all of these errors, so every round could add lines to the log. */
void log_flood(long unused)
{
	u8 quote[QUOTE_LEN];

	target_open(IBV_QPT_UC);
	params.mtu = IBV_MTU_4096;
	log_watch();
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect_to(DISTANT_PEER, IBV_QPS_RTS);
		post_request(IBV_WR_SEND, 2 * SMALL_MTU);
		wire_receive(true);
		expect_send(&target, SEND_ID, IBV_WC_SUCCESS);
		memcpy(quote, last_rx.frame.at + ETH_HLEN, QUOTE_LEN);

		for (int round = 0; round < 40; round++) {
			send_errors(quote);
			send_bad_packets();
			sync_with_target(ignore_packet);
			post_request(IBV_WR_SEND, 2 * SMALL_MTU);
			expect_send(&target, SEND_ID, IBV_WC_SUCCESS);
			expect_rise(TX_TOO_BIG, 1);
		}
		expect_nothing_else();
	}
	expect_log_limited(2);
}
