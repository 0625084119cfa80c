// SPDX-License-Identifier: GPL-2.0
/* Building and parsing the transport headers, from one table of fields. See packet.h. */

#include <string.h>

#include "packet.h"

#define SOLICITED	0x80	/* in byte 1 */
#define MIGRATED	0x40
#define BECN		0x40	/* in byte 4 */
#define ACK_REQ		0x80	/* in byte 8 */

#define DATA		(BTH | PAYLOAD)

static const u16 operations[OPERATION + 1] = {
	[SEND_FIRST]	= DATA,			[SEND_MIDDLE]	 = DATA,
	[SEND_LAST]	= DATA,			[SEND_LAST_IMM]	 = DATA | IMM,
	[SEND_ONLY]	= DATA,			[SEND_ONLY_IMM]	 = DATA | IMM,
	[WRITE_FIRST]	= DATA | RETH,		[WRITE_MIDDLE]	 = DATA,
	[WRITE_LAST]	= DATA,			[WRITE_LAST_IMM] = DATA | IMM,
	[WRITE_ONLY]	= DATA | RETH,		[WRITE_ONLY_IMM] = DATA | RETH | IMM,
	[READ]		= BTH | RETH,
	[READ_FIRST]	= DATA | AETH,		[READ_MIDDLE]	 = DATA,
	[READ_LAST]	= DATA | AETH,		[READ_ONLY]	 = DATA | AETH,
	[ACK]		= BTH | AETH,		[ATOMIC_ACK]	 = BTH | AETH | ATOMIC_ACK_ETH,
	[COMPARE_SWAP]	= BTH | ATOMIC_ETH,	[FETCH_ADD]	 = BTH | ATOMIC_ETH,
	[SEND_LAST_INV]	= DATA | IMM,		[SEND_ONLY_INV]	 = DATA | IMM,
	[FLUSH]		= BTH | FETH | RETH,	[ATOMIC_WRITE]	 = DATA | RETH,
};

#define FIELD(parts, name, bytes, bits) { parts, offsetof(struct packet, name), bytes, bits }

/* In their order on the wire, from the BTH's third byte on */
static const struct field {
	unsigned int parts;
	size_t offset;
	int bytes;
	int bits;		/* low bits in use; the others are reserved, or flags */
} fields[] = {
	FIELD(BTH, pkey, 2, 16),
	FIELD(BTH, qpn, 4, 24),
	FIELD(BTH, psn, 4, 24),
	FIELD(DETH, qkey, 4, 32),
	FIELD(DETH, src_qpn, 4, 24),
	FIELD(FETH, feth, 4, 6),
	FIELD(RETH | ATOMIC_ETH, addr, 8, 64),
	FIELD(RETH | ATOMIC_ETH, key, 4, 32),
	FIELD(RETH, length, 4, 32),
	FIELD(ATOMIC_ETH, swap, 8, 64),
	FIELD(ATOMIC_ETH, compare, 8, 64),
	FIELD(AETH, syndrome, 1, 7),
	FIELD(AETH, msn, 3, 24),
	FIELD(ATOMIC_ACK_ETH, original, 8, 64),
	FIELD(IMM, imm, 4, 32),
	FIELD(CNP_PAD, swap, 8, 0),
	FIELD(CNP_PAD, compare, 8, 0),
	{}
};

void put_be(u8 *buf, u64 value, int bytes)
{
	for (; bytes--; value >>= 8)
		buf[bytes] = value;
}

u64 get_be(const u8 *buf, int bytes)
{
	u64 value = 0;

	while (bytes--)
		value = value << 8 | *buf++;
	return value;
}

static u64 mask_of(const struct field *field)
{
	return field->bits ? ~0ULL >> (64 - field->bits) : 0;
}

unsigned int parts_of(u8 opcode)
{
	u8 operation = opcode & OPERATION;

	if (opcode == (RC | operation) || (opcode == (UC | operation) && operation < READ))
		return operations[operation];
	if (opcode == (UD | SEND_ONLY) || opcode == (UD | SEND_ONLY_IMM))
		return operations[operation] | DETH;
	if (opcode == RESPONDER_ADVICE || opcode == REQUESTER_ADVICE)
		return DATA;
	return opcode == CNP ? BTH | CNP_PAD : 0;
}

u32 header_len(u8 opcode)
{
	u32 len = 2;

	for (const struct field *field = fields; field->parts; field++)
		if (field->parts & (parts_of(opcode) | BTH))
			len += field->bytes;
	return len;
}

u8 opcode_at(u8 only, u32 index, u32 count)
{
	static const u8 longer[][3] = {
		[SEND_ONLY]	 = { SEND_FIRST, SEND_MIDDLE, SEND_LAST },
		[SEND_ONLY_IMM]	 = { SEND_FIRST, SEND_MIDDLE, SEND_LAST_IMM },
		[SEND_ONLY_INV]	 = { SEND_FIRST, SEND_MIDDLE, SEND_LAST_INV },
		[WRITE_ONLY]	 = { WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST },
		[WRITE_ONLY_IMM] = { WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST_IMM },
		[READ_ONLY]	 = { READ_FIRST, READ_MIDDLE, READ_LAST },
	};

	if (count == 1)
		return only;
	return (only & ~OPERATION) | longer[only & OPERATION][!!index + (index + 1 == count)];
}

void packet_build(struct bytes *bytes, const struct packet *pkt)
{
	u32 pad = -pkt->len & 3;
	u8 *pos = bytes->at + 2;

	for (const struct field *field = fields; field->parts; field++) {
		const u64 *value = (const void *)pkt + field->offset;

		if (!(field->parts & (parts_of(pkt->opcode) | BTH)))
			continue;
		put_be(pos, *value & mask_of(field), field->bytes);
		pos += field->bytes;
	}

	bytes->at[0] = pkt->opcode;
	bytes->at[1] = pkt->solicited * SOLICITED | (pkt->opcode != CNP) * MIGRATED | pad << 4;
	bytes->at[1] |= pkt->opcode >= RESPONDER_ADVICE;
	bytes->at[4] = (pkt->opcode == CNP) * BECN;
	bytes->at[8] = pkt->ack_req * ACK_REQ;

	if (pkt->len)
		memcpy(pos, pkt->data, pkt->len);
	memset(pos + pkt->len, 0, pad);
	bytes->len = pos + pkt->len + pad - bytes->at;
}

struct packet packet_parse(const u8 *buf, u32 len)
{
	struct packet pkt = { buf[0], buf[1] & SOLICITED, buf[8] & ACK_REQ };
	u32 overhead = header_len(pkt.opcode) + (buf[1] >> 4 & 3);
	const u8 *pos = buf + 2;

	if (!parts_of(pkt.opcode) || len < overhead || len > overhead + MAX_PAYLOAD)
		fail("a packet of opcode %#x has %u bytes", pkt.opcode, len);

	for (const struct field *field = fields; field->parts; field++) {
		u64 *value = (void *)&pkt + field->offset;

		if (!(field->parts & parts_of(pkt.opcode)))
			continue;
		*value = get_be(pos, field->bytes) & mask_of(field);
		pos += field->bytes;
	}
	pkt.data = pos;
	pkt.len = parts_of(pkt.opcode) & PAYLOAD ? len - overhead : 0;
	return pkt;
}
