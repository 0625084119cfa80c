/* SPDX-License-Identifier: GPL-2.0 */
/* Batches come from mock_receive(). */
#ifndef MOCK_NET_RX_H
#define MOCK_NET_RX_H

#include "net/path.h"
#include "proto/packet.h"

struct weir_rx {
	const struct weir_gid *gid;
	struct in6_addr saddr;
	bool congested;
	bool connected;

	struct mock *mock;
	const u8 *data;
	u32 left;
	u32 stride;
	bool batch;
};

bool weir_rx_next(struct weir_rx *rx, struct weir_packet *pkt);
const u8 *weir_rx_peek_middle(struct weir_rx *rx, u8 opcode, u32 qpn, u32 psn, bool *ack_req);
void weir_rx_advance(struct weir_rx *rx, u32 len);
u32 weir_rx_middles(const struct weir_rx *rx, u32 mtu);

#define weir_rx_is_batch(rx)		((rx)->batch)
#define weir_rx_count_for_flow(...)	((void)0)

#endif
