/* SPDX-License-Identifier: GPL-2.0 */
/* The transport headers: everything between the UDP header and the ICRC. */
#ifndef WEIR_PROTO_PACKET_H
#define WEIR_PROTO_PACKET_H

#include "pure.h"

#define WEIR_BTH_LEN		12
#define WEIR_ICRC_LEN		4
#define WEIR_MAX_HEADER_LEN	40	/* BTH and AtomicETH */
#define WEIR_MAX_MTU		4096
#define WEIR_MAX_PACKET_LEN	(WEIR_MAX_HEADER_LEN + WEIR_MAX_MTU + \
				 WEIR_ICRC_LEN)
#define WEIR_MAX_MESSAGE	0x80000000U
#define WEIR_QPN_MASK		0xffffffU
#define WEIR_DEFAULT_PKEY	0xffff

/* An opcode is a transport in the top three bits and an operation below. */
enum weir_opcode {
	WEIR_TRANSPORT_RC	= 0x00,
	WEIR_TRANSPORT_UC	= 0x20,
	WEIR_TRANSPORT_UD	= 0x60,
	WEIR_TRANSPORT_MASK	= 0xe0,

	WEIR_OP_SEND_FIRST	= 0x00,
	WEIR_OP_SEND_MIDDLE	= 0x01,
	WEIR_OP_SEND_LAST	= 0x02,
	WEIR_OP_SEND_LAST_IMM	= 0x03,
	WEIR_OP_SEND_ONLY	= 0x04,
	WEIR_OP_SEND_ONLY_IMM	= 0x05,
	WEIR_OP_WRITE_FIRST	= 0x06,
	WEIR_OP_WRITE_MIDDLE	= 0x07,
	WEIR_OP_WRITE_LAST	= 0x08,
	WEIR_OP_WRITE_LAST_IMM	= 0x09,
	WEIR_OP_WRITE_ONLY	= 0x0a,
	WEIR_OP_WRITE_ONLY_IMM	= 0x0b,
	WEIR_OP_READ		= 0x0c,
	WEIR_OP_READ_FIRST	= 0x0d,
	WEIR_OP_READ_MIDDLE	= 0x0e,
	WEIR_OP_READ_LAST	= 0x0f,
	WEIR_OP_READ_ONLY	= 0x10,
	WEIR_OP_ACK		= 0x11,
	WEIR_OP_ATOMIC_ACK	= 0x12,
	WEIR_OP_COMPARE_SWAP	= 0x13,
	WEIR_OP_FETCH_ADD	= 0x14,
	WEIR_OP_SEND_LAST_INV	= 0x16,
	WEIR_OP_SEND_ONLY_INV	= 0x17,
	WEIR_OP_FLUSH		= 0x1c,
	WEIR_OP_ATOMIC_WRITE	= 0x1d,

	WEIR_OP_CNP		= 0x81,

	/* A manufacturer's opcodes; see advice.h. */
	WEIR_OP_RESPONDER_ADVICE = 0xc0,
	WEIR_OP_REQUESTER_ADVICE = 0xc1,
};

enum weir_opcode_flags {
	/* Extension headers, in their order on the wire */
	WEIR_HAS_DETH		= BIT(0),
	WEIR_HAS_FETH		= BIT(1),
	WEIR_HAS_RETH		= BIT(2),
	WEIR_HAS_ATOMIC		= BIT(3),
	WEIR_HAS_AETH		= BIT(4),
	WEIR_HAS_ORIGINAL	= BIT(5),
	WEIR_HAS_IMM		= BIT(6),
	WEIR_HAS_IETH		= BIT(7),
	WEIR_HAS_PAYLOAD	= BIT(8),

	/* Place in the message */
	WEIR_IS_FIRST		= BIT(9),
	WEIR_IS_LAST		= BIT(10),

	/* The kind of packet: exactly one of these is set */
	WEIR_IS_SEND		= BIT(11),
	WEIR_IS_WRITE		= BIT(12),
	WEIR_WANTS_REPLY	= BIT(13),	/* READ, atomic or flush: an ACK is not enough */
	WEIR_IS_RESPONSE	= BIT(14),
	WEIR_IS_CNP		= BIT(15),
	WEIR_IS_ADVICE		= BIT(16),
};

/* An AETH syndrome is a kind in the top bits and a code below. */
enum weir_syndrome {
	WEIR_AETH_ACK		= 0x00,
	WEIR_AETH_RNR		= 0x20,
	WEIR_AETH_NAK		= 0x60,
	WEIR_AETH_KIND		= 0xe0,
	WEIR_AETH_CODE		= 0x1f,

	WEIR_ACK_NO_CREDITS	= 0x1f,
	WEIR_NAK_SEQUENCE	= 0x60,
	WEIR_NAK_INVALID	= 0x61,
	WEIR_NAK_ACCESS		= 0x62,
	WEIR_NAK_OPERATIONAL	= 0x63,
};

/*
 * Between weirs, a READ response says which copy it is. Bit 0 is its AckReq and bit 1 its
 * Solicited Event, which responses have no other use for.
 */
enum weir_copy {
	WEIR_COPY_UNKNOWN,
	WEIR_COPY_FIRST,
	WEIR_COPY_CHANGED,	/* a repeat, whose data may differ from an earlier copy's */
	WEIR_COPY_UNCHANGED,	/* a repeat, and all copies have had the same data */
};

/* A packet in host order. Only the headers that its opcode has are defined. */
struct weir_packet {
	u8 opcode;
	bool solicited;
	bool ack_req;
	u8 syndrome;		/* AETH */
	u8 flush_type;		/* FETH */
	u8 flush_level;		/* FETH */
	u16 pkey;
	u32 qpn;
	u32 psn;		/* only the low 24 bits are sent */
	u32 msn;		/* AETH */
	u32 qkey;		/* DETH */
	u32 src_qpn;		/* DETH */
	u32 imm;		/* ImmDt, or the IETH's key */
	u32 rkey;		/* RETH, AtomicETH */
	u32 length;		/* RETH */
	u32 payload_len;
	u64 addr;		/* RETH, AtomicETH */
	u64 swap_add;		/* AtomicETH */
	u64 compare;		/* AtomicETH */
	u64 original;		/* AtomicAckETH */
	const u8 *payload;	/* set by the parser */
};

struct weir_opcode_info {
	u32 flags:24;		/* 0 if the opcode is unknown */
	u32 header_len:8;
};

extern const struct weir_opcode_info weir_opcodes[256];

static inline unsigned int weir_packet_flags(const struct weir_packet *pkt)
{
	return weir_opcodes[pkt->opcode].flags;
}

static inline enum weir_copy weir_packet_copy(const struct weir_packet *pkt)
{
	return pkt->solicited << 1 | pkt->ack_req;
}

/* The length of the UDP payload: headers, data, pad and ICRC. */
static inline unsigned int weir_packet_len(const struct weir_packet *pkt)
{
	return weir_opcodes[pkt->opcode].header_len +
	       ((pkt->payload_len + 3) & ~3U) + WEIR_ICRC_LEN;
}

int weir_packet_parse(struct weir_packet *pkt, const u8 *buf, unsigned int len);
bool weir_packet_is_middle(const u8 *buf, u8 opcode, u32 qpn, u32 psn, bool *ack_req);
u8 *weir_packet_build(const struct weir_packet *pkt, u8 *buf);
void weir_packet_set_copy(const struct weir_packet *pkt, u8 *payload, enum weir_copy copy);
u8 weir_opcode_in_message(u8 only, bool first, bool last);

#endif
