// SPDX-License-Identifier: GPL-2.0
/* Building and parsing the Ethernet, IP and UDP headers, and the ICRC. See frame.h. */

#include <netinet/in.h>
#include <string.h>

#include "frame.h"

#define HOP_LIMIT	64
#define OPTIONS_LEN	8
#define ICMP_LEN	8
#define DONT_FRAGMENT	0x4000

static u32 crc32(u32 crc, const u8 *buf, u32 len)
{
	static u32 table[256];

	for (u32 byte = table[255] ? 256 : 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	while (len--)
		crc = crc >> 8 ^ table[(u8)crc ^ *buf++];
	return crc;
}

static u16 ones_sum(u32 sum, const u8 *buf, u32 len)
{
	for (u32 i = 0; i < len; i++)
		sum += i % 2 ? buf[i] : buf[i] << 8;
	while (sum >> 16)
		sum = (sum >> 16) + (sum & 0xffff);
	return sum;
}

static u16 pseudo_sum(const struct path *path, const u8 *ip, u8 protocol, u32 len)
{
	return path->family == IPV4 ? ones_sum(protocol + len, ip + 12, 8) :
				      ones_sum(protocol + len, ip + 8, 32);
}

void host_address(u8 address[16], enum family family, enum host host)
{
	static const u8 mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2 };
	static const u8 native[16] = { 0x20, 0x01, 0x0d, 0xb8, 0x00, 0x0a };

	memcpy(address, family == IPV6 ? native : mapped, 16);
	address[15] = host;
}

u32 ip_header_len(const struct path *path)
{
	return (path->family == IPV4 ? 20 : 40) + path->options * OPTIONS_LEN;
}

/* Zeros make valid options in either family. Return where the payload goes. */
static u8 *put_ip(u8 *ip, const struct path *path, u8 protocol, u32 payload_len)
{
	u32 len = ip_header_len(path);
	u8 from[16], to[16];

	host_address(from, path->family, path->from);
	host_address(to, path->family, path->to);
	memset(ip, 0, len);

	if (path->family == IPV4) {
		ip[0] = 0x40 | len / 4;
		ip[1] = path->tos;
		put_be(ip + 2, len + payload_len, 2);
		put_be(ip + 4, path->id, 2);
		put_be(ip + 6, DONT_FRAGMENT, 2);
		ip[8] = HOP_LIMIT;
		ip[9] = protocol;
		memcpy(ip + 12, from + 12, 4);
		memcpy(ip + 16, to + 12, 4);
		put_be(ip + 10, ~ones_sum(0, ip, len), 2);
		return ip + len;
	}

	put_be(ip, 6 << 28 | path->tos << 20 | path->flow_label, 4);
	put_be(ip + 4, len - 40 + payload_len, 2);
	ip[6] = IPPROTO_DSTOPTS;
	ip[path->options ? 40 : 6] = protocol;
	ip[7] = HOP_LIMIT;
	memcpy(ip + 8, from, 16);
	memcpy(ip + 24, to, 16);
	return ip + len;
}

static u8 *put_udp(u8 *ip, const struct path *path, u32 payload_len)
{
	u32 len = UDP_LEN + payload_len;
	u8 *udp = put_ip(ip, path, IPPROTO_UDP, len);

	put_be(udp, path->sport, 2);
	put_be(udp + 2, ROCE_PORT, 2);
	put_be(udp + 4, len, 2);
	put_be(udp + 6, pseudo_sum(path, ip, IPPROTO_UDP, len), 2);
	return udp + UDP_LEN;
}

/* The target has 02:00:00:00:00:01, and all others end in 02. */
static u8 *put_ethernet(struct frame *frame, const struct path *path)
{
	bool outgoing = path->from == TARGET;

	put_be(frame->at, 2ULL << 40 | (outgoing ? 2 : 1), ETH_ALEN);
	put_be(frame->at + ETH_ALEN, 2ULL << 40 | (outgoing ? 1 : 2), ETH_ALEN);
	put_be(frame->at + 2 * ETH_ALEN, path->family == IPV4 ? ETH_P_IP : ETH_P_IPV6, 2);
	return frame->at + ETH_HLEN;
}

/* The ICRC is computed with ones in place of the LRH, and of fields that may change in transit. */
static u32 icrc(const struct path *path, const struct bytes *packet)
{
	u32 bth_len = packet->len < BTH_LEN ? packet->len : BTH_LEN;
	u8 masked[128], *ip = masked + 8;
	u8 *bth = put_udp(ip, path, packet->len + ICRC_LEN);

	memset(masked, 0xff, 8);
	if (path->family == IPV4) {
		ip[1] = 0xff;
		ip[8] = 0xff;
		put_be(ip + 10, 0xffff, 2);
	} else {
		put_be(ip, 0x6fffffff, 4);
		ip[7] = 0xff;
	}
	put_be(bth - 2, 0xffff, 2);
	memcpy(bth, packet->at, bth_len);
	bth[4] = 0xff;

	return ~crc32(crc32(~0U, masked, bth + bth_len - masked),
		      packet->at + bth_len, packet->len - bth_len);
}

void frame_build(struct frame *frame, const struct path *path, const struct bytes *packets,
		 u32 count)
{
	struct path own = *path;
	u32 len = 0;
	u8 *pos;

	for (u32 i = 0; i < count; i++)
		len += packets[i].len + ICRC_LEN;
	expect(len < sizeof(frame->at) - 128);

	pos = put_udp(put_ethernet(frame, path), path, len);
	for (u32 i = 0; i < count; i++, own.id++) {
		pos = mempcpy(pos, packets[i].at, packets[i].len);
		put_be(pos, __builtin_bswap32(icrc(&own, &packets[i])), ICRC_LEN);
		pos += ICRC_LEN;
	}
	frame->len = pos - frame->at;
}

void frame_finish(struct frame *frame, const struct path *path)
{
	u8 *udp = frame->at + ETH_HLEN + ip_header_len(path);
	u16 check = ~ones_sum(0, udp, frame->at + frame->len - udp);

	put_be(udp + 6, check ?: 0xffff, 2);
}

void frame_build_icmp(struct frame *frame, const struct path *path, u8 type, u8 code, u32 info,
		      const u8 *quote, u32 len)
{
	u8 protocol = path->family == IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	u8 *ip = put_ethernet(frame, path);
	u8 *icmp = put_ip(ip, path, protocol, ICMP_LEN + len);
	u16 sum = path->family == IPV4 ? 0 : pseudo_sum(path, ip, protocol, ICMP_LEN + len);

	put_be(icmp, (u64)type << 56 | (u64)code << 48 | info, ICMP_LEN);
	memcpy(icmp + ICMP_LEN, quote, len);
	put_be(icmp + 2, ~ones_sum(sum, icmp, ICMP_LEN + len), 2);
	frame->len = icmp + ICMP_LEN + len - frame->at;
}

bool frame_parse(const struct frame *frame, struct path *path)
{
	u16 type = get_be(frame->at + 2 * ETH_ALEN, 2);
	const u8 *ip = frame->at + ETH_HLEN, *udp;

	*path = (struct path) { .from = TARGET };
	if (type == ETH_P_IP && ip[9] == IPPROTO_UDP) {
		path->family = IPV4;
		path->to = ip[19];
		path->id = get_be(ip + 4, 2);
	} else if (type == ETH_P_IPV6 && ip[6] == IPPROTO_UDP) {
		path->family = IPV6;
		path->to = ip[39];
		path->flow_label = get_be(ip, 4) & 0xfffff;
	} else {
		return false;
	}

	udp = ip + ip_header_len(path);
	path->sport = get_be(udp, 2);
	return get_be(udp + 2, 2) == ROCE_PORT;
}
