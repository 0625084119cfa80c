// SPDX-License-Identifier: GPL-2.0
/*
 * The packets in the middle of a message differ only in their PSNs and data. For a run of
 * middle packets, the keys are checked and the protocol is consulted only once. A run
 * stops at anything unusual, and that packet then takes the path of a single packet.
 */

#include "engine/payload.h"
#include "net/rx.h"

/*
 * Send up to @count packets like @pkt with data from @cursor, and close @cursor. Only the
 * last packet asks for an ACK, so @pkt->ack_req is cleared if that one is not sent.
 *
 * Return how many were sent. If none was, return the cursor's error, or 0 if the burst
 * failed.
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
		if (burst->reply)
			weir_packet_set_copy(pkt, payload,
					     weir_digests_check(burst->reply, pkt, payload));
		weir_tx_commit(&burst->tx);
		burst->packets--;
	} while (++sent < count && !weir_burst_is_spent(burst));

	weir_cursor_close(cursor);
	pkt->psn = psn;
	return sent ?: err;
}

/*
 * Copy up to @count middle packets of @rx, from @psn on, to @cursor, and close @cursor.
 * Return how many were placed, and set *@ack_req if any of them asked for an ACK.
 */
u32 weir_payload_place_middles(struct weir_qp *qp, struct weir_rx *rx, u8 opcode, u32 psn,
			       u32 count, struct weir_cursor *cursor, bool *ack_req)
{
	u32 mtu = 1U << qp->mtu_shift, placed;

	for (placed = 0; placed < count; placed++) {
		const u8 *payload;
		bool wants_ack;

		payload = weir_rx_peek_middle(rx, opcode, qp->qpn, psn + placed, &wants_ack);
		if (!payload || weir_cursor_write(cursor, payload, mtu))
			break;
		weir_rx_advance(rx, rx->stride);
		*ack_req |= wants_ack;
	}

	weir_cursor_close(cursor);
	weir_rx_count_for_flow(rx, placed, &qp->flow);
	return placed;
}
