/* SPDX-License-Identifier: GPL-2.0 */
/* Copies payloads between batches and memory. Callers hold the QP's lock. */
#ifndef WEIR_ENGINE_PAYLOAD_H
#define WEIR_ENGINE_PAYLOAD_H

#include "engine/congestion.h"

int weir_payload_send(struct weir_burst *burst, struct weir_packet *pkt, u32 count,
		      struct weir_cursor *cursor);
u32 weir_payload_place_middles(struct weir_qp *qp, struct weir_rx *rx, u8 opcode, u32 psn,
			       u32 count, struct weir_cursor *cursor, bool *ack_req);

#endif
