/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of packets that came before their turn. The QP is locked. */
#ifndef WEIR_ENGINE_OOO_QUEUE_H
#define WEIR_ENGINE_OOO_QUEUE_H

#include <linux/xarray.h>

#include "mem/account.h"
#include "proto/packet.h"

/* So many are taken out in one run. */
#define WEIR_DEQUEUE_BUDGET	128

/* Bytes in one hold or backlog, and in all of an account's */
#define WEIR_QUEUE_MAX_BYTES	SZ_16M
#define WEIR_ACCOUNT_MAX_BYTES	SZ_64M

struct weir_ooo_queue {
	struct xarray packets;
	struct weir_account *account;	/* pays for them */
	u32 bytes;		/* of memory that they take */
	u32 base_psn;		/* no packet is before this PSN, or a whole window beyond it */
	u32 closed_until;	/* seconds of uptime: see weir_ooo_queue_time_wait() */
};

static inline bool weir_ooo_queue_is_empty(const struct weir_ooo_queue *queue)
{
	return !queue->bytes;
}

void weir_ooo_queue_init(struct weir_ooo_queue *queue, struct weir_account *account);
bool weir_ooo_queue_add(struct weir_ooo_queue *queue, const struct weir_packet *pkt, u32 next_psn);
const struct weir_packet *weir_ooo_queue_find(struct weir_ooo_queue *queue, u32 next_psn);
void weir_ooo_queue_clear(struct weir_ooo_queue *queue);
void weir_ooo_queue_time_wait(struct weir_ooo_queue *queue);

#endif
