/* SPDX-License-Identifier: GPL-2.0 */
/* Detects that RC's batches are lost where single packets pass. Callers hold the QP's lock. */
#ifndef WEIR_ENGINE_GSO_CHECK_H
#define WEIR_ENGINE_GSO_CHECK_H

#include "pure.h"

struct weir_task;
struct weir_tx;

/* One batch is watched at a time. */
struct weir_gso_check {
	u32 first_psn;
	u32 second_psn;
	bool watching;
	bool previous_resent;		/* the packet before the batch was retransmitted */
	bool first_resent;		/* @first_psn was retransmitted */
	u8 failures;			/* since a batch last passed */
};

void weir_gso_check_sent(struct weir_task *task, const struct weir_tx *tx);
void weir_gso_check_repeat(struct weir_task *task, struct weir_tx *tx, u32 psn, u32 count);

static inline void weir_gso_check_reset(struct weir_gso_check *check)
{
	*check = (struct weir_gso_check) {};
}

#endif
