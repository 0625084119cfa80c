/* SPDX-License-Identifier: GPL-2.0 */
/* One transmit queue, which the test can pause. */
#ifndef MOCK_NET_PRIO_TXQ_H
#define MOCK_NET_PRIO_TXQ_H

#include "pure.h"

struct weir_prio_txq {
	u64 paused_until;
	bool narrow;		/* no sender is admitted while packets are queued */
};

struct weir_txq_sender {
	u64 held_until;
};

bool weir_txq_may_send(struct weir_txq_sender *sender, struct weir_prio_txq *txq);

#define weir_txq_burst_limit(...)		SZ_64K
#define weir_txq_burst_done(sender, txq, ...)	((sender)->held_until = (txq)->paused_until)
#define weir_txq_blocks_sender(sender)		(ktime_get_ns() < (sender)->held_until)

#endif
