/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of packets that came before their turn. The QP is locked. */
#ifndef WEIR_ENGINE_HOLD_H
#define WEIR_ENGINE_HOLD_H

#include <linux/xarray.h>

#include "mem/account.h"
#include "proto/packet.h"

/* So many are taken out in one run. */
#define WEIR_HOLD_BUDGET	128

/* Bytes in one hold or backlog, and in all of an account's */
#define WEIR_HOLD_MAX_BYTES	SZ_16M
#define WEIR_HOLD_MAX_ACCOUNT	SZ_64M

struct weir_hold {
	struct xarray packets;
	u32 bytes;
	union {
		u32 turn;		/* none is before this PSN, or a whole window beyond */
		u32 closed_until;	/* while there is none: see weir_hold_time_wait() */
	};
};

static inline bool weir_hold_is_empty(const struct weir_hold *hold)
{
	return !hold->bytes;
}

void weir_hold_init(struct weir_hold *hold, struct weir_account *account);
bool weir_hold_put(struct weir_hold *hold, struct weir_account *account,
		   const struct weir_packet *pkt, u32 turn);
const struct weir_packet *weir_hold_find(struct weir_hold *hold, struct weir_account *account,
					 u32 turn);
void weir_hold_clear(struct weir_hold *hold, struct weir_account *account);
void weir_hold_time_wait(struct weir_hold *hold);

#endif
