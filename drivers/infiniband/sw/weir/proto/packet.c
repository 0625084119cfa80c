// SPDX-License-Identifier: GPL-2.0
/* Parse and build the transport headers. */

#include "proto/packet.h"
#include "proto/psn.h"

#define BTH_SOLICITED	0x80	/* byte 1 */
#define BTH_MIGRATED	0x40
#define BTH_PAD_SHIFT	4
#define BTH_VERSION	0x0f
#define BTH_BECN	0x40000000	/* word 1 */
#define BTH_ACK_REQ	0x80000000	/* word 2 */

#define FETH_TYPE	0x0f
#define FETH_LEVEL	0x30
#define FETH_LEVEL_SHIFT 4

#define DETH_LEN	8
#define FETH_LEN	4
#define RETH_LEN	16
#define ATOMIC_LEN	28
#define AETH_LEN	4
#define ORIGINAL_LEN	8
#define IMM_LEN		4
#define IETH_LEN	4
#define CNP_LEN		16

#define FIRST		WEIR_IS_FIRST
#define LAST		WEIR_IS_LAST
#define ONLY		(FIRST | LAST)
#define SEND		(WEIR_IS_SEND | WEIR_HAS_PAYLOAD)
#define WRITE_DATA	(WEIR_IS_WRITE | WEIR_HAS_PAYLOAD)
#define QUERY		(WEIR_WANTS_REPLY | ONLY)
#define READ_DATA	(WEIR_IS_RESPONSE | WEIR_HAS_PAYLOAD)

/* An opcode's flags, with none, one or two extension headers */
#define OP0(flags)	{ (flags), WEIR_BTH_LEN }
#define OP1(flags, a)	{ (flags) | WEIR_HAS_##a, WEIR_BTH_LEN + a##_LEN }
#define OP2(flags, a, b) \
	{ (flags) | WEIR_HAS_##a | WEIR_HAS_##b, WEIR_BTH_LEN + a##_LEN + b##_LEN }

#define UC(op)		(WEIR_TRANSPORT_UC | WEIR_OP_##op)
#define UD(op)		(WEIR_TRANSPORT_UD | WEIR_OP_##op)

const struct weir_opcode_info weir_opcodes[256] = {
	[WEIR_OP_SEND_FIRST]	 = OP0(SEND | FIRST),
	[WEIR_OP_SEND_MIDDLE]	 = OP0(SEND),
	[WEIR_OP_SEND_LAST]	 = OP0(SEND | LAST),
	[WEIR_OP_SEND_LAST_IMM]	 = OP1(SEND | LAST, IMM),
	[WEIR_OP_SEND_LAST_INV]	 = OP1(SEND | LAST, IETH),
	[WEIR_OP_SEND_ONLY]	 = OP0(SEND | ONLY),
	[WEIR_OP_SEND_ONLY_IMM]	 = OP1(SEND | ONLY, IMM),
	[WEIR_OP_SEND_ONLY_INV]	 = OP1(SEND | ONLY, IETH),
	[WEIR_OP_WRITE_FIRST]	 = OP1(WRITE_DATA | FIRST, RETH),
	[WEIR_OP_WRITE_MIDDLE]	 = OP0(WRITE_DATA),
	[WEIR_OP_WRITE_LAST]	 = OP0(WRITE_DATA | LAST),
	[WEIR_OP_WRITE_LAST_IMM] = OP1(WRITE_DATA | LAST, IMM),
	[WEIR_OP_WRITE_ONLY]	 = OP1(WRITE_DATA | ONLY, RETH),
	[WEIR_OP_WRITE_ONLY_IMM] = OP2(WRITE_DATA | ONLY, RETH, IMM),
	[WEIR_OP_READ]		 = OP1(QUERY, RETH),
	[WEIR_OP_READ_FIRST]	 = OP1(READ_DATA | FIRST, AETH),
	[WEIR_OP_READ_MIDDLE]	 = OP0(READ_DATA),
	[WEIR_OP_READ_LAST]	 = OP1(READ_DATA | LAST, AETH),
	[WEIR_OP_READ_ONLY]	 = OP1(READ_DATA | ONLY, AETH),
	[WEIR_OP_ACK]		 = OP1(WEIR_IS_RESPONSE | ONLY, AETH),
	[WEIR_OP_ATOMIC_ACK]	 = OP2(WEIR_IS_RESPONSE | ONLY, AETH, ORIGINAL),
	[WEIR_OP_COMPARE_SWAP]	 = OP1(QUERY, ATOMIC),
	[WEIR_OP_FETCH_ADD]	 = OP1(QUERY, ATOMIC),
	[WEIR_OP_FLUSH]		 = OP2(QUERY, FETH, RETH),
	[WEIR_OP_ATOMIC_WRITE]	 = OP1(QUERY | WEIR_HAS_PAYLOAD, RETH),

	[UC(SEND_FIRST)]	 = OP0(SEND | FIRST),
	[UC(SEND_MIDDLE)]	 = OP0(SEND),
	[UC(SEND_LAST)]		 = OP0(SEND | LAST),
	[UC(SEND_LAST_IMM)]	 = OP1(SEND | LAST, IMM),
	[UC(SEND_ONLY)]		 = OP0(SEND | ONLY),
	[UC(SEND_ONLY_IMM)]	 = OP1(SEND | ONLY, IMM),
	[UC(WRITE_FIRST)]	 = OP1(WRITE_DATA | FIRST, RETH),
	[UC(WRITE_MIDDLE)]	 = OP0(WRITE_DATA),
	[UC(WRITE_LAST)]	 = OP0(WRITE_DATA | LAST),
	[UC(WRITE_LAST_IMM)]	 = OP1(WRITE_DATA | LAST, IMM),
	[UC(WRITE_ONLY)]	 = OP1(WRITE_DATA | ONLY, RETH),
	[UC(WRITE_ONLY_IMM)]	 = OP2(WRITE_DATA | ONLY, RETH, IMM),

	[UD(SEND_ONLY)]		 = OP1(SEND | ONLY, DETH),
	[UD(SEND_ONLY_IMM)]	 = OP2(SEND | ONLY, DETH, IMM),

	[WEIR_OP_CNP]		 = { WEIR_IS_CNP, WEIR_BTH_LEN + CNP_LEN },

	[WEIR_OP_RESPONDER_ADVICE] = OP0(WEIR_IS_ADVICE | WEIR_HAS_PAYLOAD),
	[WEIR_OP_REQUESTER_ADVICE] = OP0(WEIR_IS_ADVICE | WEIR_HAS_PAYLOAD),
};

/*
 * Advice has a header version of its own. Every receiver must drop such a packet silently,
 * and so even one that mishandles unknown opcodes comes to no harm.
 */
static u8 header_version(const struct weir_opcode_info *info)
{
	return !!(info->flags & WEIR_IS_ADVICE);
}

/**
 * weir_opcode_in_message - the RC opcode for one packet of a message
 * @only: the opcode that the message would have if it were a single packet
 * @first: this is its first packet
 * @last: this is its last packet
 */
u8 weir_opcode_in_message(u8 only, bool first, bool last)
{
	unsigned int flags = weir_opcodes[only].flags;
	u8 base;

	if (first && last)
		return only;

	if (flags & WEIR_IS_SEND)
		base = WEIR_OP_SEND_FIRST;
	else if (flags & WEIR_IS_WRITE)
		base = WEIR_OP_WRITE_FIRST;
	else
		base = WEIR_OP_READ_FIRST;

	/* Each family runs: first, middle, last, last with immediate. */
	if (!last)
		return first ? base : base + 1;
	if (flags & WEIR_HAS_IETH)
		return WEIR_OP_SEND_LAST_INV;
	return flags & WEIR_HAS_IMM ? base + 3 : base + 2;
}

static void parse_extensions(struct weir_packet *pkt, unsigned int flags,
			     const u8 *p)
{
	if (flags & WEIR_HAS_DETH) {
		pkt->qkey = get_unaligned_be32(p);
		pkt->src_qpn = get_unaligned_be32(p + 4) & WEIR_QPN_MASK;
		p += DETH_LEN;
	}
	if (flags & WEIR_HAS_FETH) {
		u32 feth = get_unaligned_be32(p);

		pkt->flush_type = feth & FETH_TYPE;
		pkt->flush_level = (feth & FETH_LEVEL) >> FETH_LEVEL_SHIFT;
		p += FETH_LEN;
	}
	if (flags & WEIR_HAS_RETH) {
		pkt->addr = get_unaligned_be64(p);
		pkt->rkey = get_unaligned_be32(p + 8);
		pkt->length = get_unaligned_be32(p + 12);
		p += RETH_LEN;
	}
	if (flags & WEIR_HAS_ATOMIC) {
		pkt->addr = get_unaligned_be64(p);
		pkt->rkey = get_unaligned_be32(p + 8);
		pkt->swap_add = get_unaligned_be64(p + 12);
		pkt->compare = get_unaligned_be64(p + 20);
	}
	if (flags & WEIR_HAS_AETH) {
		pkt->syndrome = p[0];
		pkt->msn = get_unaligned_be32(p) & WEIR_PSN_MASK;
		p += AETH_LEN;
	}
	if (flags & WEIR_HAS_ORIGINAL)
		pkt->original = get_unaligned_be64(p);
	if (flags & (WEIR_HAS_IMM | WEIR_HAS_IETH))
		pkt->imm = get_unaligned_be32(p);
}

/**
 * weir_packet_parse - check a packet's shape and read its headers
 * @pkt: the result, which points into @buf
 * @buf: the UDP payload, untrusted
 * @len: its length, with the ICRC, which is not checked here
 *
 * Return: 0, or -EPROTO if no valid packet looks like this.
 */
int weir_packet_parse(struct weir_packet *pkt, const u8 *buf, unsigned int len)
{
	const struct weir_opcode_info *info;
	unsigned int overhead;
	u32 word;
	u8 bits;

	if (len < WEIR_BTH_LEN + WEIR_ICRC_LEN || len % 4)
		return -EPROTO;

	pkt->opcode = buf[0];
	bits = buf[1];
	info = &weir_opcodes[pkt->opcode];
	overhead = info->header_len + ((bits >> BTH_PAD_SHIFT) & 3) +
		   WEIR_ICRC_LEN;
	if (!info->flags || (bits & BTH_VERSION) != header_version(info) || len < overhead)
		return -EPROTO;

	pkt->payload = buf + info->header_len;
	pkt->payload_len = len - overhead;
	if (pkt->payload_len >
	    (info->flags & WEIR_HAS_PAYLOAD ? WEIR_MAX_MTU : 0))
		return -EPROTO;

	pkt->solicited = bits & BTH_SOLICITED;
	pkt->pkey = get_unaligned_be16(buf + 2);
	pkt->qpn = get_unaligned_be32(buf + 4) & WEIR_QPN_MASK;
	word = get_unaligned_be32(buf + 8);
	pkt->ack_req = word & BTH_ACK_REQ;
	pkt->psn = word & WEIR_PSN_MASK;
	if (info->header_len > WEIR_BTH_LEN)
		parse_extensions(pkt, info->flags, buf + WEIR_BTH_LEN);
	return 0;
}

/**
 * weir_packet_is_middle - check quickly that a packet is the expected middle packet
 * @buf: a BTH, untrusted
 * @opcode: the expected opcode, which must have no extension headers
 * @qpn: the expected destination QP
 * @psn: the expected PSN, of which the low 24 bits are compared
 * @ack_req: set to the packet's AckReq bit
 *
 * Return: true if the packet matches, and has no pad and the default P_Key.
 */
bool weir_packet_is_middle(const u8 *buf, u8 opcode, u32 qpn, u32 psn, bool *ack_req)
{
	u32 word = get_unaligned_be32(buf + 8);

	*ack_req = word & BTH_ACK_REQ;
	return (get_unaligned_be64(buf) & ~((u64)BTH_MIGRATED << 48)) ==
	       ((u64)opcode << 56 | (u64)WEIR_DEFAULT_PKEY << 32 | qpn) &&
	       !((word ^ psn) & WEIR_PSN_MASK);
}

static void build_extensions(const struct weir_packet *pkt, unsigned int flags, u8 *p)
{
	if (flags & WEIR_HAS_DETH) {
		put_unaligned_be32(pkt->qkey, p);
		put_unaligned_be32(pkt->src_qpn & WEIR_QPN_MASK, p + 4);
		p += DETH_LEN;
	}
	if (flags & WEIR_HAS_FETH) {
		put_unaligned_be32((pkt->flush_type & FETH_TYPE) |
				   ((pkt->flush_level << FETH_LEVEL_SHIFT) & FETH_LEVEL), p);
		p += FETH_LEN;
	}
	if (flags & WEIR_HAS_RETH) {
		put_unaligned_be64(pkt->addr, p);
		put_unaligned_be32(pkt->rkey, p + 8);
		put_unaligned_be32(pkt->length, p + 12);
		p += RETH_LEN;
	}
	if (flags & WEIR_HAS_ATOMIC) {
		put_unaligned_be64(pkt->addr, p);
		put_unaligned_be32(pkt->rkey, p + 8);
		put_unaligned_be64(pkt->swap_add, p + 12);
		put_unaligned_be64(pkt->compare, p + 20);
	}
	if (flags & WEIR_HAS_AETH) {
		put_unaligned_be32((u32)pkt->syndrome << 24 |
				   (pkt->msn & WEIR_PSN_MASK), p);
		p += AETH_LEN;
	}
	if (flags & WEIR_HAS_ORIGINAL)
		put_unaligned_be64(pkt->original, p);
	if (flags & (WEIR_HAS_IMM | WEIR_HAS_IETH))
		put_unaligned_be32(pkt->imm, p);
	if (flags & WEIR_IS_CNP)
		memset(p, 0, CNP_LEN);
}

/**
 * weir_packet_build - write a packet's headers and pad
 * @pkt: the packet
 * @buf: room for weir_packet_len() bytes
 *
 * Return: where the caller is to put the payload.
 */
u8 *weir_packet_build(const struct weir_packet *pkt, u8 *buf)
{
	const struct weir_opcode_info *info = &weir_opcodes[pkt->opcode];
	unsigned int pad = -pkt->payload_len & 3;
	bool cnp = info->flags & WEIR_IS_CNP;
	u8 *payload = buf + info->header_len;

	/* As NICs do: MigReq on all but a CNP, which has BECN instead. */
	buf[0] = pkt->opcode;
	buf[1] = (pkt->solicited ? BTH_SOLICITED : 0) |
		 (cnp ? 0 : BTH_MIGRATED) | pad << BTH_PAD_SHIFT | header_version(info);
	put_unaligned_be16(pkt->pkey, buf + 2);
	put_unaligned_be32((cnp ? BTH_BECN : 0) | (pkt->qpn & WEIR_QPN_MASK),
			   buf + 4);
	put_unaligned_be32((pkt->ack_req ? BTH_ACK_REQ : 0) |
			   (pkt->psn & WEIR_PSN_MASK), buf + 8);
	/* Zero the whole last word. The caller then writes the payload over all but the pad. */
	if (pad)
		put_unaligned_be32(0, payload + (pkt->payload_len & ~3));
	if (info->header_len > WEIR_BTH_LEN)
		build_extensions(pkt, info->flags, buf + WEIR_BTH_LEN);
	return payload;
}

/* Mark the response that was built from @pkt, and has its payload at @payload. */
void weir_packet_set_copy(const struct weir_packet *pkt, u8 *payload, enum weir_copy copy)
{
	u8 *bth = payload - weir_opcodes[pkt->opcode].header_len;

	bth[1] |= copy & 2 ? BTH_SOLICITED : 0;
	bth[8] |= copy & 1 ? BTH_ACK_REQ >> 24 : 0;
}
