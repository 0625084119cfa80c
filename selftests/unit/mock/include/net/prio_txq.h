/* SPDX-License-Identifier: GPL-2.0 */
/* One transmit queue, which the test can pause. */
#ifndef MOCK_NET_PRIO_TXQ_H
#define MOCK_NET_PRIO_TXQ_H

#include "pure.h"

struct weir_prio_txq {
	u64 paused_until;
	bool narrow;		/* it admits nobody while it holds anything */
};

struct weir_txq_sender {
	u64 held_until;
};

bool weir_txq_may_send(struct weir_txq_sender *user, struct weir_prio_txq *lane);

#define weir_txq_burst_limit(...)		SZ_64K
#define weir_txq_burst_done(user, lane, ...)	((user)->held_until = (lane)->paused_until)
#define weir_txq_blocks_sender(user)		(ktime_get_ns() < (user)->held_until)

#endif
