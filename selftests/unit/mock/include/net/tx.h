/* SPDX-License-Identifier: GPL-2.0 */
/* Batches have no IP header or ICRC, and go to world_transmit(). */
#ifndef MOCK_NET_TX_H
#define MOCK_NET_TX_H

#include "net/path.h"
#include "net/prio_txq.h"
#include "proto/packet.h"

struct weir_flow {
	u64 *counters;
	struct weir_totals totals;
	u8 drops;
};

struct weir_tx {
	u32 bytes;
	u32 max_bytes;
	int err;
	u32 first_psn;
	bool reliable;
	bool offloaded;

	struct mock *mock;
	u32 stride;		/* of the open batch, or 0 */
	u32 filled;
	u32 len;		/* of the packet last reserved */
};

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port, struct weir_flow *flow,
		   const struct weir_path *path);
u8 *weir_tx_reserve(struct weir_tx *tx, const struct weir_packet *pkt);
void weir_tx_commit(struct weir_tx *tx);
int weir_tx_end(struct weir_tx *tx);
int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt);
struct weir_prio_txq *weir_tx_txq(const struct weir_tx *tx);
bool weir_flow_is_stuck(const struct weir_flow *flow);
u64 weir_flow_backoff(const struct weir_flow *flow);

#define weir_tx_seal_batch(...)		((void)0)
#define weir_tx_vary_port(tx, bits)	((void)(tx), (void)(bits))
#define weir_tx_set_class(...)		((void)0)
#define weir_tx_set_priority(...)	((void)0)

#endif
