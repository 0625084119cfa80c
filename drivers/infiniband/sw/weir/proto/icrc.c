// SPDX-License-Identifier: GPL-2.0
/*
 * The ICRC covers each packet's own IP and UDP headers, but the packets of a
 * GSO batch have none yet, or none any more. Segmentation is predictable,
 * though: every packet gets the batch's headers with its own lengths, and the
 * IPv4 ID counts up.
 *
 * A CRC is linear: changing a byte of the input changes the sum by a term that
 * depends only on that change and its place. So the headers are summed once for
 * a batch, and tables give the terms for each packet's ID and for masking its
 * BTH. What is left is one pass over the packet as it lies.
 */

#include "proto/icrc.h"

/* The CRC after the 8 bytes of ones that stand in for InfiniBand's LRH. */
#define ICRC_SEED	0xdebb20e3
#define POLYNOMIAL	0xedb88320

#define IPV4_ID		4	/* the offset of the ID in the IPv4 header */
#define BTH_VARIANT	4	/* the offset of the masked byte with FECN and BECN */

/* The term that each value of a byte adds to the CRC, as of the start of the BTH */
static struct {
	u32 id_high[256];
	u32 id_low[256];
	u32 variant[256];
} terms;

/* Run the CRC backwards: return the value that becomes @crc after @bits zero bits. */
static u32 crc_unwind(u32 crc, unsigned int bits)
{
	while (bits--)
		crc = crc >> 31 ? (crc ^ POLYNOMIAL) << 1 | 1 : crc << 1;
	return crc;
}

/* Call once, when weir_crc32() works. */
void weir_icrc_setup(void)
{
	u8 rest[WEIR_IPV4_LEN + WEIR_UDP_LEN - IPV4_ID] = {};
	unsigned int byte;

	for (byte = 0; byte < 256; byte++) {
		rest[0] = byte;
		terms.id_high[byte] = weir_crc32(0, rest, sizeof(rest));
		terms.id_low[byte] = weir_crc32(0, rest, sizeof(rest) - 1);
		terms.variant[byte] = crc_unwind(byte ^ 0xff, 8 * BTH_VARIANT);
	}
}

/**
 * weir_icrc_init - prepare for the packets of one batch
 * @icrc: the state
 * @ip: its IPv4 header without options, or its IPv6 header
 * @udp: its UDP header
 */
void weir_icrc_init(struct weir_icrc *icrc, const void *ip, const void *udp)
{
	u8 *p = icrc->masked;

	icrc->len = 0;
	if (*(const u8 *)ip >> 4 == 4) {
		icrc->ip_len = WEIR_IPV4_LEN;
		icrc->id_mask = 0xffff;
		icrc->first_id = get_unaligned_be16(ip + IPV4_ID);
		memcpy(p, ip, WEIR_IPV4_LEN);
		p[1] = 0xff;			/* TOS */
		p[8] = 0xff;			/* TTL */
		memset(p + 10, 0xff, 2);	/* checksum */
		p += WEIR_IPV4_LEN;
	} else {
		icrc->ip_len = WEIR_IPV6_LEN;
		icrc->id_mask = 0;
		icrc->first_id = 0;
		memcpy(p, ip, WEIR_IPV6_LEN);
		p[0] |= 0x0f;			/* class and flow label */
		memset(p + 1, 0xff, 3);
		p[7] = 0xff;			/* hop limit */
		p += WEIR_IPV6_LEN;
	}
	memcpy(p, udp, WEIR_UDP_LEN);
	memset(p + 6, 0xff, 2);			/* checksum */
}

static u32 sum_packet(const struct weir_icrc *icrc, unsigned int index, const u8 *buf)
{
	u16 id = (icrc->first_id + index) & icrc->id_mask;

	return ~weir_crc32(icrc->headers ^ terms.id_high[id >> 8] ^ terms.id_low[id & 0xff] ^
			   terms.variant[buf[BTH_VARIANT]], buf, icrc->len - WEIR_ICRC_LEN);
}

/* Compute the ICRC of a packet whose length the cached CRC of the headers is not for. */
static noinline u32 sum_new_length(struct weir_icrc *icrc, unsigned int index, const u8 *buf,
				   unsigned int len)
{
	/* A short first packet is often the only one, so the headers' CRC is not cached. */
	bool alone = !index && len <= WEIR_ICRC_SHORT;
	unsigned int udp_len = WEIR_UDP_LEN + len;
	unsigned int end = icrc->ip_len + WEIR_UDP_LEN;
	u8 *ip = icrc->masked;

	if (icrc->ip_len == WEIR_IPV4_LEN) {
		put_unaligned_be16(WEIR_IPV4_LEN + udp_len, ip + 2);
		put_unaligned_be16(alone ? icrc->first_id : 0, ip + IPV4_ID);
	} else {
		put_unaligned_be16(udp_len, ip + 4);
	}
	put_unaligned_be16(udp_len, ip + icrc->ip_len + 4);

	if (alone) {
		memcpy(ip + end, buf, len);
		ip[end + BTH_VARIANT] = 0xff;
		return ~weir_crc32(ICRC_SEED, ip, end + len - WEIR_ICRC_LEN);
	}

	icrc->headers = weir_crc32(ICRC_SEED, ip, end);
	icrc->len = len;
	return sum_packet(icrc, index, buf);
}

/**
 * weir_icrc_sum - compute one packet's ICRC
 * @icrc: the state
 * @index: the packet's place in the batch, from 0
 * @buf: its UDP payload
 * @len: the length of that, with the ICRC: at least a BTH and an ICRC
 *
 * Return: the ICRC, which goes on the wire least significant byte first.
 */
u32 weir_icrc_sum(struct weir_icrc *icrc, unsigned int index, const u8 *buf,
		  unsigned int len)
{
	if (len != icrc->len)
		return sum_new_length(icrc, index, buf, len);
	return sum_packet(icrc, index, buf);
}
