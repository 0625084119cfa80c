// SPDX-License-Identifier: GPL-2.0
/*
 * The packets in the middle of a message differ only in their PSNs and data. A
 * train is a run of them, for which keys are checked and the protocol consulted
 * once. It just stops at anything unusual, and leaves that packet to come alone.
 */

#include "engine/payload.h"
#include "net/rx.h"

/*
 * Send up to @count packets like @pkt, with data from @cursor, which is closed.
 * Only the last asks for an ACK, so @pkt->ack_req is cleared if that is not reached.
 * Return how many were sent. If none, return the cursor's error, or 0 for the burst's.
 */
int weir_payload_send(struct weir_burst *burst, struct weir_packet *pkt, u32 count,
		      struct weir_cursor *cursor)
{
	bool ack_req = pkt->ack_req;
	u32 psn = pkt->psn, sent = 0;
	int err;

	do {
		u8 *payload;

		pkt->psn = psn + sent;
		pkt->ack_req = ack_req && sent + 1 == count;
		payload = weir_tx_reserve(&burst->tx, pkt);
		err = payload ? weir_cursor_read(cursor, payload, pkt->payload_len) : 0;
		if (!payload || err) {
			pkt->ack_req = false;
			break;
		}
		weir_tx_commit(&burst->tx);
		burst->packets--;
	} while (++sent < count && !weir_burst_is_spent(burst));

	weir_cursor_close(cursor);
	pkt->psn = psn;
	return sent ?: err;
}

/*
 * Take up to @count of weir_rx_middles(), from @psn on, into @cursor, which is
 * closed. Return how many, and set *@ack_req if any of them asked for an ACK.
 */
u32 weir_payload_place_middles(struct weir_qp *qp, struct weir_rx *rx, u8 opcode, u32 psn, u32 count,
			       struct weir_cursor *cursor, bool *ack_req)
{
	u32 mtu = 1U << qp->mtu_shift, taken;

	for (taken = 0; taken < count; taken++) {
		const u8 *payload;
		bool asks;

		payload = weir_rx_peek_middle(rx, opcode, qp->qpn, psn + taken, &asks);
		if (!payload || weir_cursor_write(cursor, payload, mtu))
			break;
		weir_rx_advance(rx, rx->stride);
		*ack_req |= asks;
	}

	weir_cursor_close(cursor);
	weir_rx_count_for_flow(rx, taken, &qp->flow);
	return taken;
}
