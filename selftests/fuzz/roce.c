// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a batch: IP and UDP headers, and packets. The parser, the builder,
 * the quick parse and the ICRC must each agree with a plain reading of the format.
 */

#include "input.h"
#include "proto/icrc.h"

#define MAX_PACKETS	4
#define LONGEST		(WEIR_MAX_PACKET_LEN + 64)
#define LRH_LEN		8

/*
 * The extension headers of each opcode, stated apart from the driver's table: a
 * character for each byte, which says what a sender may set in it. '+' is a payload.
 */
#define RETH	"xxxxxxxxxxxxxxxx"
#define WORD	"xxxx"			/* AETH, ImmDt or IETH */
#define DETH	"xxxx0xxx"
#define FETH	"0006"			/* the low six bits */

static const char *const layouts[256] = {
	[0x00] = "+", "+", "+", WORD "+", "+", WORD "+",
	[0x06] = RETH "+", "+", "+", WORD "+", RETH "+", RETH WORD "+",
	[0x0c] = RETH, WORD "+", "+", WORD "+", WORD "+",
	[0x11] = WORD, WORD WORD WORD, RETH WORD WORD WORD, RETH WORD WORD WORD,
	[0x16] = WORD "+", WORD "+",
	[0x1c] = FETH RETH, RETH "+",
	[0x20] = "+", "+", "+", WORD "+", "+", WORD "+",
	[0x26] = RETH "+", "+", "+", WORD "+", RETH "+", RETH WORD "+",
	[0x64] = DETH "+", DETH WORD "+",
	[0x81] = "0000000000000000",
	[0xc0] = "+", "+",
};

struct outer {
	u8 ip[WEIR_IPV6_LEN];
	u8 udp[WEIR_UDP_LEN];
};

static int header_len(const u8 *buf)
{
	return WEIR_BTH_LEN + strcspn(layouts[buf[0]], "+");
}

static int version(const u8 *buf)
{
	return buf[0] >= 0xc0;
}

static int pad_len(const u8 *buf)
{
	return buf[1] >> 4 & 3;
}

/* Negative if no packet looks like this */
static int payload_len(const u8 *buf, int len)
{
	if (len < WEIR_BTH_LEN || len % 4 || !layouts[buf[0]] || (buf[1] & 0x0f) != version(buf))
		return -1;

	len -= header_len(buf) + pad_len(buf) + WEIR_ICRC_LEN;
	return len > (strchr(layouts[buf[0]], '+') ? 4096 : 0) ? -1 : len;
}

/* The bits of a header's byte that mean something to a receiver */
static u8 meaningful(const u8 *buf, int at)
{
	static const u8 bth[] = { 0xff, 0xbf, 0xff, 0xff, 0, 0xff, 0xff, 0xff,
				  0x80, 0xff, 0xff, 0xff };
	char kind = at < WEIR_BTH_LEN ? 0 : layouts[buf[0]][at - WEIR_BTH_LEN];

	if (!kind)
		return bth[at];
	return kind == 'x' ? 0xff : kind == '6' ? 0x3f : 0;
}

/* All that matters survives, and no stale byte of the buffer would reach the wire. */
static void check_rebuilt(const struct weir_packet *pkt, const u8 *buf, int len)
{
	u8 *copy = memset(malloc(len), 0xa5, len);
	int at;

	assert(weir_packet_len(pkt) == len);
	memcpy(weir_packet_build(pkt, copy), pkt->payload, pkt->payload_len);

	for (at = 0; at < header_len(buf); at++) {
		assert(!((copy[at] ^ buf[at]) & meaningful(buf, at)));
		assert(at < WEIR_BTH_LEN || !(copy[at] & ~meaningful(buf, at)));
	}
	assert(!memcmp(copy + at, buf + at, pkt->payload_len));
	for (at += pkt->payload_len; at < len - WEIR_ICRC_LEN; at++)
		assert(!copy[at]);
	free(copy);
}

/* The quick parse may take only what the parser would read in the same way. */
static void check_quick_parse(const struct weir_packet *pkt, const u8 *buf)
{
	bool plain = pkt->pkey == WEIR_DEFAULT_PKEY && !pad_len(buf) && !pkt->solicited &&
		     !buf[4] && !version(buf);
	bool asks;

	assert(!weir_packet_is_middle(buf, pkt->opcode ^ 1, pkt->qpn, pkt->psn, &asks));
	assert(!weir_packet_is_middle(buf, pkt->opcode, pkt->qpn ^ 1, pkt->psn, &asks));
	assert(!weir_packet_is_middle(buf, pkt->opcode, pkt->qpn, pkt->psn + 1, &asks));
	assert(weir_packet_is_middle(buf, pkt->opcode, pkt->qpn, pkt->psn, &asks) == plain);
	assert(!plain || asks == pkt->ack_req);
}

/* In one pass, over the headers that this packet of the batch would have on a wire */
static u32 plain_icrc(const struct outer *outer, int index, const u8 *buf, int len)
{
	u8 all[LRH_LEN + sizeof(*outer) + LONGEST], *ip = all + LRH_LEN, *udp, *bth;

	memset(all, 0xff, LRH_LEN);
	memcpy(ip, outer->ip, sizeof(outer->ip));
	if (ip[0] >> 4 == 4) {
		udp = ip + WEIR_IPV4_LEN;
		put_be(WEIR_IPV4_LEN + WEIR_UDP_LEN + len, ip + 2, 2);
		put_be(get_be(ip + 4, 2) + index, ip + 4, 2);
		ip[1] = 0xff;
		ip[8] = 0xff;
		put_be(0xffff, ip + 10, 2);
	} else {
		udp = ip + WEIR_IPV6_LEN;
		put_be(get_be(ip, 4) | 0x0fffffff, ip, 4);
		put_be(WEIR_UDP_LEN + len, ip + 4, 2);
		ip[7] = 0xff;
	}
	memcpy(udp, outer->udp, WEIR_UDP_LEN);
	put_be((WEIR_UDP_LEN + len) << 16 | 0xffff, udp + 4, 4);
	bth = memcpy(udp + WEIR_UDP_LEN, buf, len);
	bth[4] = 0xff;
	return ~weir_crc32(~0U, all, bth + len - WEIR_ICRC_LEN - all);
}

/* Return true if it is well formed. */
static bool check_packet(const u8 *buf, int len)
{
	int expected = payload_len(buf, len);
	struct weir_packet pkt;

	memset(&pkt, 0x5a, sizeof(pkt));
	assert(weir_packet_parse(&pkt, buf, len) == (expected < 0 ? -EPROTO : 0));
	if (expected < 0)
		return false;

	assert(pkt.payload == buf + header_len(buf) && pkt.payload_len == expected);
	assert(pkt.qpn == get_be(buf + 5, 3) && pkt.psn == get_be(buf + 9, 3));
	check_rebuilt(&pkt, buf, len);
	check_quick_parse(&pkt, buf);
	return true;
}

int set_up(int *argc, char ***argv)
{
	weir_icrc_setup();
	return 0;
}

int try_input(const u8 *data, size_t size)
{
	struct input in = { data, size };
	struct weir_icrc icrc;
	struct outer outer;

	take_bytes(&in, &outer, sizeof(outer));
	weir_icrc_init(&icrc, outer.ip, outer.udp);

	/* Each packet has a length of its own, so that a short input can give long ones. */
	for (int index = 0; index < MAX_PACKETS && in.left; index++) {
		int len = take(&in, 2) % LONGEST, given = min_t(int, take(&in, 1), len);
		u8 *buf = calloc(1, len);

		take_bytes(&in, buf, given);
		if (check_packet(buf, len))
			assert(weir_icrc_sum(&icrc, index, buf, len) ==
			       plain_icrc(&outer, index, buf, len));
		free(buf);
	}
	return 0;
}
