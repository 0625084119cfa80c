/* SPDX-License-Identifier: GPL-2.0 */
/* Congestion control in the engine. The QP is locked. */
#ifndef WEIR_ENGINE_CONGESTION_H
#define WEIR_ENGINE_CONGESTION_H

#include "engine/qp.h"

/* What a task may send in one run: the pacer's grant, or a CPU budget. */
struct weir_burst {
	struct weir_tx tx;
	struct weir_task *task;
	u32 rate;		/* 0 if not paced */
	u32 packets;		/* left */
};

u32 weir_qp_first_window(const struct weir_qp *qp);
u32 weir_qp_rate(struct weir_qp *qp, u64 now);
bool weir_burst_begin(struct weir_burst *burst, struct weir_task *task, u64 now);
int weir_burst_end(struct weir_burst *burst, u64 now);

static inline bool weir_burst_is_spent(const struct weir_burst *burst)
{
	return !burst->packets || burst->tx.bytes >= burst->tx.max_bytes;
}

bool weir_cnp_is_wanted(const struct weir_qp *qp, const struct weir_rx *rx);
void weir_response_marked(struct weir_qp *qp, const struct weir_rx *rx,
			  const struct weir_packet *pkt);
void weir_cnp_send(struct weir_qp *qp, const struct weir_path *path, u32 qpn);
void weir_cnp_input(struct weir_qp *qp, u64 now);

#endif
