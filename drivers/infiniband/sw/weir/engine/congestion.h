/* SPDX-License-Identifier: GPL-2.0 */
/* Bursts and CNPs: the engine's side of congestion control. Callers hold the QP's lock. */
#ifndef WEIR_ENGINE_CONGESTION_H
#define WEIR_ENGINE_CONGESTION_H

#include "engine/qp.h"

/* A burst is what a task sends in one run. The pacer's grant or a CPU budget limits it. */
struct weir_burst {
	struct weir_tx tx;
	struct weir_task *task;
	struct weir_advisor *advisor;	/* of that half of the QP */
	u32 rate;		/* kb/s, or 0 if not paced */
	u32 packets;		/* how many more may be sent */
	bool sprays;
	const struct weir_reply *reply;	/* if set, its responses say which copy they are */
};

void weir_qp_start_cc(struct weir_qp *qp, u64 now);
u32 weir_qp_rate(struct weir_qp *qp, u64 now);
bool weir_burst_begin(struct weir_burst *burst, struct weir_task *task,
		      struct weir_advisor *advisor, u64 now);
int weir_burst_end(struct weir_burst *burst, u64 now);

static inline bool weir_burst_is_spent(const struct weir_burst *burst)
{
	return !burst->packets || burst->tx.bytes >= burst->tx.max_bytes;
}

bool weir_cnp_is_wanted(const struct weir_qp *qp, const struct weir_rx *rx);
void weir_mark_input(struct weir_qp *qp, const struct weir_rx *rx, const struct weir_packet *pkt,
		     u64 now);
void weir_cnp_send(struct weir_qp *qp, const struct weir_path *path, u32 qpn);
void weir_cnp_input(struct weir_qp *qp, u64 now);

#endif
