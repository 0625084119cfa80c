/* SPDX-License-Identifier: GPL-2.0 */
/* The transport headers, written from the standard. No code is shared with the driver. */
#ifndef PKTGEN_PACKET_H
#define PKTGEN_PACKET_H

#include "harness.h"

#define BTH_LEN		12
#define MAX_PAYLOAD	4096
#define DEFAULT_PKEY	0xffff

#define ADVICE_MAGIC	0x77720100	/* the first word of its payload, less the flags */

enum opcode {
	SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_LAST_IMM, SEND_ONLY, SEND_ONLY_IMM,
	WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_LAST_IMM, WRITE_ONLY, WRITE_ONLY_IMM,
	READ, READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY,
	ACK, ATOMIC_ACK, COMPARE_SWAP, FETCH_ADD,
	SEND_LAST_INV = 0x16, SEND_ONLY_INV,
	FLUSH = 0x1c, ATOMIC_WRITE,

	OPERATION = 0x1f,
	RC = 0x00, UC = 0x20, UD = 0x60,
	CNP = 0x81,
	RESPONDER_ADVICE = 0xc0, REQUESTER_ADVICE,
};

enum syndrome {
	ACKED = 0x1f,		/* without credits */
	NAK_RNR = 0x20,
	NAK_SEQUENCE = 0x60, NAK_INVALID, NAK_ACCESS, NAK_OPERATIONAL,
};

/* What a packet consists of */
enum part {
	BTH		= 1 << 0,
	DETH		= 1 << 1,
	FETH		= 1 << 2,
	RETH		= 1 << 3,
	ATOMIC_ETH	= 1 << 4,
	AETH		= 1 << 5,
	ATOMIC_ACK_ETH	= 1 << 6,
	IMM		= 1 << 7,	/* or an IETH */
	CNP_PAD		= 1 << 8,
	PAYLOAD		= 1 << 9,
};

struct packet {
	u8 opcode;
	bool solicited;
	bool ack_req;
	u64 pkey, qpn, psn;
	u64 qkey, src_qpn;
	u64 feth;
	u64 addr, key, length;
	u64 swap, compare;
	u64 syndrome, msn;
	u64 original;
	u64 imm;
	u32 len;		/* of the payload */
	const u8 *data;
};

/* A packet's bytes, from the BTH to the pad. There is room for a packet that is too long. */
struct bytes {
	u32 len;
	u8 at[MAX_PAYLOAD + 64];
};

/* Returns a mask of enum part, or 0 if the opcode is reserved. */
unsigned int parts_of(u8 opcode);
u32 header_len(u8 opcode);

/* Returns the opcode of packet @index of @count. A one-packet message would have @only. */
u8 opcode_at(u8 only, u32 index, u32 count);

void packet_build(struct bytes *bytes, const struct packet *pkt);
/* Ignores reserved bits, so rebuilding the packet reveals any that were set. */
struct packet packet_parse(const u8 *buf, u32 len);

void put_be(u8 *buf, u64 value, int bytes);
u64 get_be(const u8 *buf, int bytes);

#endif
