/* SPDX-License-Identifier: GPL-2.0 */
/* The target, which is the QP under test, and its exchanges with the peer that we play. */
#ifndef PKTGEN_TARGET_H
#define PKTGEN_TARGET_H

#include <rdma/ib_user_verbs.h>

#include "counters.h"
#include "memory.h"
#include "wire.h"

#define MTU		1024
#define PEER_QPN	0x00abcd
#define PEER_ADDR	0x1122334455667788ULL	/* where the target's own requests aim */
#define PEER_KEY	0x99aabbcc
#define IMMEDIATE	0x01020304

/* Both directions start here, so that PSNs wrap. The functions below count PSNs from it. */
#define FIRST_PSN	0xfffffe

#define RECV_ID		0x1000
#define SEND_ID		0x2000

extern struct end target;
extern struct path path;	/* from its peer to the target */

/* Connections alternate between IPv4 and IPv6, so a loop of this length covers both. */
#define BOTH_FAMILIES	2

/* How many families to try for each row of a long table: both with WEIR_LONG, else one. */
int nr_families(void);

/* Creates the target, for one case. Its timeout is 0, so it never retransmits by itself. */
void target_open(enum ibv_qp_type type);

/* Replaces the target with a new QP, because a reconnected QP queues no out-of-order packets. */
void target_renew(void);

/* Connects through RESET, resets the memory and calls counters_watch(). */
void target_connect_to(enum host peer, enum ibv_qp_state state);
void target_connect(void);
u8 transport(void);

void post_buffer(u32 len);
/* Posts a request for @len bytes at LOCAL_AT. */
void post_request(enum ibv_wr_opcode op, u32 len);

/* Adds the service to the opcode and FIRST_PSN to the PSN, and fills in the other defaults. */
struct packet to_target(struct packet pkt);
/* Returns @pkt with @key, and with the address of the byte at @offset in the region. */
struct packet with_rkey(struct packet pkt, enum key_kind key, long offset);
/* inject_on() sends @pkt as it is. inject() applies to_target(), and sends on "path". */
void inject_on(const struct path *along, struct packet pkt);
void inject(struct packet pkt);

/* The target's next packet must equal @want in every byte, once the defaults are filled in. */
void expect_packet(struct packet want);
void expect_ack(u32 psn, u8 syndrome, u32 msn);
/* Expects the responses to a READ of @len bytes at @offset. */
void expect_read(u32 psn, u32 msn, u32 offset, u32 len);

/* The next completion must equal @want in every byte, once its id and QP are filled in. */
void expect_cqe(struct ibv_cq *cq, struct ib_uverbs_wc want);
void expect_recv_error(enum ibv_wc_status status);

/*
 * Returns when the target has processed every packet sent so far. @handler is called for
 * each packet that the target sends meanwhile.
 */
void sync_with_target(void (*handler)(void));
void ignore_packet(void);

/* Checks that there is no packet, completion, event, count or write beyond those expected. */
void expect_nothing_else(void);

/* Checks that the QP still works: a SEND with this PSN must be delivered. */
void expect_alive(u32 psn, u32 msn);

/* Fills the memory that the next packets will be built in, so that a byte left unset shows. */
void dirty_pages(void);

#endif
