/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of packets that wait for a page, and of all behind them. The QP is locked. */
#ifndef WEIR_ENGINE_BACKLOG_H
#define WEIR_ENGINE_BACKLOG_H

#include "engine/hold.h"

struct weir_qp;
struct weir_task;
struct weir_waiting;

struct weir_backlog {
	struct weir_waiting *oldest;
};

/* Return false if a page is still missing. @note is what came with @pkt. */
typedef bool weir_backlog_fn(struct weir_qp *qp, const struct weir_packet *pkt, const void *note,
			     u64 now);

static inline bool weir_backlog_is_empty(const struct weir_backlog *backlog)
{
	return !backlog->oldest;
}

u32 weir_backlog_bytes(const struct weir_backlog *backlog);
bool weir_backlog_add(struct weir_qp *qp, struct weir_backlog *backlog,
		      const struct weir_packet *pkt, const void *note, u32 note_len);
bool weir_backlog_replay(struct weir_task *task, struct weir_backlog *backlog,
			 weir_backlog_fn *take, u64 now);
void weir_backlog_clear(struct weir_qp *qp, struct weir_backlog *backlog);

#endif
