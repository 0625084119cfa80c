/* SPDX-License-Identifier: GPL-2.0 */
/* Whether requests that were just posted leave at once, or wait for company. */
#ifndef WEIR_ENGINE_REQUESTER_DOORBELL_H
#define WEIR_ENGINE_REQUESTER_DOORBELL_H

#include <linux/types.h>

struct weir_qp;
struct work_struct;

/* Under the QP's lock, but for the two hints */
struct weir_doorbell {
	u64 rung_at;		/* a hint */
	u32 cost;		/* likewise: of sending a short request alone, ns */

	/* A user's */
	u32 news;		/* changes when it may have seen something */
	u8 streak;

	/* A kernel consumer's */
	u8 trust;		/* that waiting brings company */
	u8 undelayed;		/* posts since the last that waited */
	bool waiting;
	u32 started;		/* the send queue's index, while a post waits */
};

int weir_doorbell_ring(struct weir_qp *qp);
bool weir_doorbell_may_coalesce(const struct weir_qp *qp);
void weir_doorbell_post(struct weir_qp *qp, bool may_coalesce);
void weir_doorbell_work(struct work_struct *work);

#endif
