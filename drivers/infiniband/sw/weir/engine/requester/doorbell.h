/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether newly posted requests are sent at once or coalesced with later ones. */
#ifndef WEIR_ENGINE_REQUESTER_DOORBELL_H
#define WEIR_ENGINE_REQUESTER_DOORBELL_H

#include <linux/types.h>

struct weir_qp;
struct work_struct;

/* The QP's lock covers this, except @last_post and @send_cost, which are only hints. */
struct weir_doorbell {
	u64 last_post;		/* when the last doorbell rang, or finished sending */
	u32 send_cost;		/* ns that it takes to send one short request alone */

	/* For a user's QP */
	u32 feedback_seq;	/* changes when the program may have seen a CQE or a request */
	u8 streak;		/* doorbells in quick succession, without feedback */

	/* For a kernel consumer's QP */
	u8 score;		/* high if delayed posts were recently joined by others */
	u8 undelayed;		/* posts since the last delayed one */
	bool delayed;		/* the last post was delayed */
	u32 sq_started;		/* sq.started at the last post */
};

int weir_doorbell_ring(struct weir_qp *qp);
bool weir_doorbell_may_coalesce(const struct weir_qp *qp);
void weir_doorbell_post(struct weir_qp *qp, bool may_coalesce);
void weir_doorbell_work(struct work_struct *work);

#endif
