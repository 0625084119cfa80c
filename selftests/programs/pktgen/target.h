/* SPDX-License-Identifier: GPL-2.0 */
/* The QP under test, and its dealings with the peer that we play. */
#ifndef FORGE_TARGET_H
#define FORGE_TARGET_H

#include <rdma/ib_user_verbs.h>

#include "counters.h"
#include "memory.h"
#include "wire.h"

#define MTU		1024
#define PEER_QPN	0x00abcd
#define PEER_ADDR	0x1122334455667788ULL	/* where the target's own requests aim */
#define PEER_KEY	0x99aabbcc
#define IMMEDIATE	0x01020304

/* Both ways start here, so as to wrap. All PSNs below count from it. */
#define FIRST_PSN	0xfffffe

#define RECV_ID		0x1000
#define SEND_ID		0x2000

extern struct end target;
extern struct path path;	/* from its peer to the target */

/* Each connection is of the other family. So a case that loops on this meets both. */
#define BOTH_FAMILIES	2

/* For long tables, whose rows get one family each unless there is time for both */
int families(void);

/* Lasts for one case. It has no timers, so it sends nothing unasked. */
void target_open(enum ibv_qp_type type);

/* Replaces it. One that has been connected before holds no early packets. */
void target_renew(void);

/* Through RESET, with fresh memory. The counters are watched from here on. */
void target_connect_to(enum host peer, enum ibv_qp_state state);
void target_connect(void);
u8 transport(void);

void post_buffer(u32 len);
/* Of @len bytes at LOCAL_AT */
void post_request(enum ibv_wr_opcode op, u32 len);

/* Adds the transport, the QP, FIRST_PSN and what else @pkt leaves to default. */
struct packet to_target(struct packet pkt);
/* Has @pkt name the byte at @offset of the region. */
struct packet aimed(struct packet pkt, enum key_kind key, long offset);
void forge_on(const struct path *along, struct packet pkt);
void forge(struct packet pkt);

/* The next packet is this in every byte, but for what to_target() would add. */
void expect_packet(struct packet want);
void expect_ack(u32 psn, u8 syndrome, u32 msn);
/* The responses to a READ of @len bytes at @offset */
void expect_read(u32 psn, u32 msn, u32 offset, u32 len);

/* The next completion is this in every byte, but for the QP's number. */
void expect_cqe(struct ibv_cq *cq, struct ib_uverbs_wc want);
void expect_recv_error(enum ibv_wc_status status);

/* Returns when the target has dealt with all that was forged. @take sees its packets. */
void fence(void (*take)(void));
void ignore_packet(void);

/* No packet, completion, event, count or change of memory but those expected so far */
void expect_nothing_else(void);

/* A SEND with this PSN is delivered. */
void expect_alive(u32 psn, u32 msn);

/* Leaves no zeros in the pages that the next packets are built in. */
void dirty_pages(void);

#endif
