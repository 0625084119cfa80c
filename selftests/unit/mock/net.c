// SPDX-License-Identifier: GPL-2.0
/* In place of net/: batches are formed and refused by its rules, but have no IP or ICRC. */

#include "mock/mock.h"

#define MAX_BATCH_PACKETS	64
#define STUCK			16
#define OUTER_HEADERS		42

static u8 open_batch[MOCK_MAX_BATCH];

void weir_tx_begin(struct weir_tx *tx, struct weir_port *port, struct weir_flow *flow,
		   const struct weir_path *path)
{
	*tx = (struct weir_tx) {
		.max_bytes	= U32_MAX,
		.mock		= container_of(flow, struct mock, qp.flow),
	};
}

static int send_batch(struct weir_tx *tx)
{
	struct weir_flow *flow = &tx->mock->qp.flow;
	u32 len = tx->filled;
	int err;

	if (!len)
		return 0;

	tx->filled = 0;
	err = world_transmit(tx->mock, open_batch, len, tx->stride);
	if (!err)
		flow->drops = flow->drops * 3 / 4;
	return err;
}

/* Packets of one length, and perhaps a shorter last one */
static bool joins_batch(const struct weir_tx *tx)
{
	return tx->filled && tx->len <= tx->stride && tx->filled % tx->stride == 0 &&
	       tx->filled / tx->stride < MAX_BATCH_PACKETS >> tx->mock->qp.flow.drops &&
	       tx->filled + tx->len <= MOCK_MAX_BATCH;
}

static int make_room(struct weir_tx *tx, u32 psn)
{
	int err = send_batch(tx);

	if (err)
		return err;
	tx->first_psn = psn;
	tx->stride = tx->len;
	return world_route(tx->mock, tx->len);
}

u8 *weir_tx_reserve(struct weir_tx *tx, const struct weir_packet *pkt)
{
	tx->len = weir_packet_len(pkt);
	assert(tx->len <= WEIR_MAX_PACKET_LEN);
	if (!tx->err && !joins_batch(tx))
		tx->err = make_room(tx, pkt->psn);
	return tx->err ? NULL : weir_packet_build(pkt, open_batch + tx->filled);
}

void weir_tx_commit(struct weir_tx *tx)
{
	tx->filled += tx->len;
	tx->bytes += OUTER_HEADERS + tx->len;
}

int weir_tx_end(struct weir_tx *tx)
{
	struct weir_flow *flow = &tx->mock->qp.flow;
	int err = send_batch(tx) ?: tx->err;

	if (err) {
		flow->drops += !weir_flow_is_stuck(flow);
		flow->counters[WEIR_TX_DROPPED]++;
	}
	return err;
}

int weir_tx_one(struct weir_tx *tx, const struct weir_packet *pkt)
{
	if (weir_tx_reserve(tx, pkt))
		weir_tx_commit(tx);
	return weir_tx_end(tx);
}

bool weir_flow_is_stuck(const struct weir_flow *flow)
{
	return flow->drops >= STUCK;
}

u64 weir_flow_backoff(const struct weir_flow *flow)
{
	return 25 * NSEC_PER_USEC << min(flow->drops, 7);
}

struct weir_prio_txq *weir_tx_txq(const struct weir_tx *tx)
{
	return &tx->mock->txq;
}

bool weir_txq_may_send(struct weir_txq_sender *sender, struct weir_prio_txq *txq)
{
	if (!txq->narrow || !weir_txq_blocks_sender(sender))
		return true;

	weir_task_wake_at(container_of(sender, struct weir_task, txq_sender), sender->held_until);
	return false;
}

void weir_rx_advance(struct weir_rx *rx, u32 len)
{
	rx->data += len;
	rx->left -= len;
}

bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt)
{
	struct weir_port *port = &rx->mock->adapter.port;

	while (rx->left) {
		u32 len = min(rx->stride, rx->left);

		/* Members for headers that the opcode lacks are undefined. */
		memset(pkt, 0xa5, sizeof(*pkt));
		weir_rx_advance(rx, len);
		if (!weir_packet_parse(pkt, rx->data - len, len))
			return true;
		weir_count(port, WEIR_RX_MALFORMED);
	}
	return false;
}

u32 weir_rx_middles(const struct weir_rx *rx, u32 mtu)
{
	return rx->stride == WEIR_BTH_LEN + mtu + WEIR_ICRC_LEN ? rx->left / rx->stride : 0;
}

const u8 *weir_rx_peek_middle(struct weir_rx *rx, u8 opcode, u32 qpn, u32 psn, bool *ack_req)
{
	assert(rx->left >= rx->stride);
	if (!weir_packet_is_middle(rx->data, opcode, qpn, psn, ack_req))
		return NULL;
	rx->mock->middle_packets++;
	return rx->data + WEIR_BTH_LEN;
}

struct weir_qp *weir_id_table_find(struct weir_qp **qps, u32 qpn)
{
	return (*qps)->qpn == qpn ? *qps : NULL;
}

void mock_receive(struct mock *mock, const u8 *batch, u32 len, u32 stride, bool marked)
{
	static const struct weir_gid gid;
	struct weir_rx rx = {
		.gid = &gid, .congested = marked, .mock = mock,
		.data = batch, .left = len, .stride = stride, .batch = len > stride,
	};

	weir_adapter_receive(&mock->adapter.port, &rx);
}
