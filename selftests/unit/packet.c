// SPDX-License-Identifier: GPL-2.0
/*
 * Headers and the ICRC. WEIR_FRAMES may name a file of captured Ethernet
 * frames, one "name hex ..." a line; names that begin with v1_ are RoCE v1.
 */

#include <kselftest_harness.h>
#include <net/ethernet.h>

#include "proto/icrc.h"
#include "proto/psn.h"

static const struct weir_packet sample = {
	.solicited = true, .ack_req = true, .syndrome = 0x61, .pkey = 0xffff,
	.qpn = 0x123456, .psn = 0xfedcba, .msn = 0x0a0b0c, .qkey = 0x11223344,
	.src_qpn = 0x654321, .imm = 0xdeadbeef, .rkey = 0x55667788,
	.length = 0x01020304, .addr = 0x1020304050607080, .swap_add = 1ULL << 60,
	.compare = 1ULL << 50, .original = 1ULL << 40,
};

TEST(every_opcode_survives_build_and_parse)
{
	int known = 0;

	for (int i = 0; i < 256 * 4; i++) {
		struct weir_packet in = sample, out = {};
		u8 first[64] = {}, second[64] = {};
		unsigned int len;

		in.opcode = i / 4;
		if (!weir_packet_flags(&in))
			continue;
		known++;
		in.payload_len = weir_packet_flags(&in) & WEIR_HAS_PAYLOAD ? i % 4 : 0;
		len = weir_packet_len(&in);

		weir_packet_build(&in, first);
		ASSERT_EQ(0, weir_packet_parse(&out, first, len));
		EXPECT_EQ(in.payload_len, out.payload_len);
		EXPECT_EQ(in.psn, out.psn);
		weir_packet_build(&out, second);
		EXPECT_EQ(0, memcmp(first, second, sizeof(first)));
		EXPECT_EQ(-EPROTO, weir_packet_parse(&out, first,
						     weir_opcodes[in.opcode].header_len));
	}
	EXPECT_GE(known, 40 * 4);
}

TEST(write_with_immediate_has_the_standard_layout)
{
	static const u8 wire[] = {
		0x0b, 0xf0, 0xff, 0xff, 0x00, 0x12, 0x34, 0x56, 0x80, 0xfe, 0xdc, 0xba,
		0x10, 0x20, 0x30, 0x40, 0x50, 0x60, 0x70, 0x80, 0x55, 0x66, 0x77, 0x88,
		0x01, 0x02, 0x03, 0x04, 0xde, 0xad, 0xbe, 0xef, 0x5a, 0x00, 0x00, 0x00,
	};
	struct weir_packet pkt = sample;
	u8 buf[sizeof(wire)];

	memset(buf, 0xaa, sizeof(buf));
	pkt.opcode = WEIR_OP_WRITE_ONLY_IMM;
	pkt.payload_len = 1;
	*weir_packet_build(&pkt, buf) = 0x5a;
	EXPECT_EQ(0, memcmp(buf, wire, sizeof(wire)));
}

TEST(malformed_packets_are_refused)
{
	static u8 buf[WEIR_MAX_PACKET_LEN];
	struct weir_packet pkt;

	buf[0] = WEIR_OP_SEND_ONLY;
	EXPECT_EQ(0, weir_packet_parse(&pkt, buf, 16));
	EXPECT_EQ(0, weir_packet_parse(&pkt, buf, 16 + 4096));
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 16 + 4100));
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 18));
	buf[1] = 0x10;		/* pad without payload */
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 16));
	buf[1] = 0x01;		/* version */
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 16));
	buf[1] = 0;
	buf[0] = WEIR_OP_ACK;	/* with a payload */
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 24));
	buf[0] = 0x1f;
	EXPECT_NE(0, weir_packet_parse(&pkt, buf, 16));
}

TEST(psns_expand_across_the_wrap)
{
	EXPECT_EQ(0x1000002, weir_psn_expand(2, 0xfffffe));
	EXPECT_EQ(0xfffffe, weir_psn_expand(0xfffffe, 0x1000002));
	EXPECT_EQ(1, weir_psn_expand(1, 0xffffffff));
	EXPECT_EQ(1, weir_psn_count(0, 10));
	EXPECT_EQ(1, weir_psn_count(1024, 10));
	EXPECT_EQ(2, weir_psn_count(1025, 10));
	EXPECT_EQ(0x800000, weir_psn_count(WEIR_MAX_MESSAGE, 8));
}

/* As the standard defines it: one pass over the packet, with its own headers masked */
static u32 plain_icrc(const u8 *headers, bool ipv4, u16 index, const u8 *buf, unsigned int len)
{
	static const u8 mask4[28] = { [1] = 255, [8] = 255, [10] = 255, 255, [26] = 255, 255 };
	static const u8 mask6[48] = { 15, 255, 255, 255, [7] = 255, [46] = 255, 255 };
	unsigned int end = ipv4 ? sizeof(mask4) : sizeof(mask6);
	u8 whole[8 + sizeof(mask6) + WEIR_MAX_PACKET_LEN], *ip = whole + 8;

	memset(whole, 255, 8);
	for (unsigned int i = 0; i < end; i++)
		ip[i] = headers[i] | (ipv4 ? mask4 : mask6)[i];
	put_unaligned_be16(8 + len, ip + end - 4);
	put_unaligned_be16(ipv4 ? end + len : 8 + len, ip + (ipv4 ? 2 : 4));
	if (ipv4)
		put_unaligned_be16(get_unaligned_be16(ip + 4) + index, ip + 4);
	memcpy(ip + end, buf, len);
	ip[end + 4] = 255;
	return ~weir_crc32(~0, whole, 8 + end + len - WEIR_ICRC_LEN);
}

TEST(each_packet_of_a_batch_gets_the_icrc_of_its_own_headers)
{
	weir_icrc_setup();
	for (int batch = 0; batch < 2000; batch++) {
		unsigned int len = 16 + 4 * (lrand48() % 60);
		bool ipv4 = batch % 4;
		u8 frame[48 + 256], *buf = frame + 48;
		struct weir_icrc icrc;

		for (size_t i = 0; i < sizeof(frame); i++)
			frame[i] = lrand48();
		frame[0] = ipv4 ? 0x45 : 0x60 | (frame[0] & 15);
		if (batch % 8 == 1)
			put_unaligned_be16(0xfffe, frame + 4);

		weir_icrc_init(&icrc, frame, frame + (ipv4 ? WEIR_IPV4_LEN : WEIR_IPV6_LEN));
		for (int i = 0; i < 6; i++) {
			/* A short last one, and a second look at it */
			int index = i % 5;

			len = i == 4 ? 16 : len;
			buf[4] = lrand48();
			ASSERT_EQ(plain_icrc(frame, ipv4, index, buf, len),
				  weir_icrc_sum(&icrc, index, buf, len));
		}
	}
}

TEST(a_middle_packet_is_known_only_if_the_parser_would_agree)
{
	struct weir_packet want = sample, got;
	static u8 buf[WEIR_BTH_LEN + 256 + WEIR_ICRC_LEN];
	int known = 0;

	want.opcode = WEIR_OP_WRITE_MIDDLE;
	want.solicited = false;
	want.payload_len = 256;
	for (int bit = 0; bit < 8 * WEIR_BTH_LEN; bit++) {
		bool ack_req;

		weir_packet_build(&want, buf);
		buf[bit / 8] ^= BIT(bit % 8);
		if (!weir_packet_is_middle(buf, want.opcode, want.qpn, 0x7000000 + want.psn,
					   &ack_req))
			continue;
		known++;
		ASSERT_EQ(0, weir_packet_parse(&got, buf, sizeof(buf)));
		EXPECT_TRUE(got.opcode == want.opcode && got.pkey == want.pkey &&
			    got.qpn == want.qpn && got.psn == want.psn &&
			    got.payload_len == 256 && got.ack_req == ack_req);
	}
	/* MigReq, AckReq and the reserved bits beside that */
	EXPECT_EQ(9, known);
}

static bool icrc_holds(const u8 *ip, const u8 *udp, unsigned int len)
{
	const u8 *bth = udp + WEIR_UDP_LEN;
	struct weir_icrc icrc;
	u32 sent;

	memcpy(&sent, bth + len - WEIR_ICRC_LEN, sizeof(sent));
	weir_icrc_setup();
	weir_icrc_init(&icrc, ip, udp);
	return weir_icrc_sum(&icrc, 0, bth, len) == le32toh(sent);
}

static void check_frame(struct __test_metadata *_metadata, const char *name, u8 *frame)
{
	u8 *ip = frame + ETHER_HDR_LEN, *udp, *bth, rebuilt[64];
	struct weir_packet pkt;
	unsigned int len;

	if (get_unaligned_be16(ip - 2) == ETHERTYPE_VLAN)
		ip += 4;
	udp = ip + (*ip >> 4 == 4 ? WEIR_IPV4_LEN : WEIR_IPV6_LEN);
	bth = udp + WEIR_UDP_LEN;
	len = get_unaligned_be16(udp + 4) - WEIR_UDP_LEN;

	EXPECT_TRUE(icrc_holds(ip, udp, len))
		TH_LOG("%s", name);
	ASSERT_EQ(0, weir_packet_parse(&pkt, bth, len))
		TH_LOG("%s", name);

	/* What a NIC sent as an ACK or a CNP is just what we would send. */
	if (!strncmp(name, "hw_", 3) && !pkt.payload_len) {
		weir_packet_build(&pkt, rebuilt);
		EXPECT_EQ(0, memcmp(rebuilt, bth, len - WEIR_ICRC_LEN));
	}

	ip[1] ^= 0x03;		/* ECN, or the flow label */
	EXPECT_TRUE(icrc_holds(ip, udp, len));
	bth[11] ^= 1;
	EXPECT_FALSE(icrc_holds(ip, udp, len));
}

TEST(captured_frames_parse)
{
	const char *path = getenv("WEIR_FRAMES");
	char line[4096], name[64], hex[4096];
	int frames = 0;
	FILE *file;

	if (!path)
		SKIP(return, "WEIR_FRAMES names no file of captured frames");
	file = fopen(path, "r");
	ASSERT_NE(NULL, file);

	while (fgets(line, sizeof(line), file)) {
		u8 frame[sizeof(hex) / 2] = {};

		if (sscanf(line, "%63s %4095s", name, hex) != 2 || *name == '#' ||
		    !strncmp(name, "v1_", 3))
			continue;
		for (size_t i = 0; i < strlen(hex) / 2; i++) {
			char digits[3] = { hex[2 * i], hex[2 * i + 1] };

			frame[i] = strtoul(digits, NULL, 16);
		}
		check_frame(_metadata, name, frame);
		frames++;
	}
	fclose(file);
	EXPECT_GT(frames, 0);
}

TEST_HARNESS_MAIN
