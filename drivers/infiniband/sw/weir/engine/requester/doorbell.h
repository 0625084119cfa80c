/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether newly posted requests are sent at once or coalesced with later ones. */
#ifndef WEIR_ENGINE_REQUESTER_DOORBELL_H
#define WEIR_ENGINE_REQUESTER_DOORBELL_H

#include <linux/types.h>

struct weir_qp;

/* The QP's lock covers this. */
struct weir_doorbell {
	u64 deadline;		/* when the latest group leaves, if it is not full */
	u32 feedback_seq;	/* changes when a program may have seen a CQE or a request */
	u32 streak;		/* posts since a program waited, or since the last trial */
	u32 last_streak;	/* posts between a program's last two waits */
	u8 posts;		/* in the group that is being gathered */
	u8 size;		/* of a full group */
	bool trial;		/* this group may grow beyond @size */
};

void weir_doorbell_setup(void);
int weir_doorbell_ring(struct weir_qp *qp);
void weir_doorbell_post(struct weir_qp *qp);

#endif
