/* SPDX-License-Identifier: GPL-2.0 */
/* The unreliable datagram service, and QP1. The QP is locked. */
#ifndef WEIR_ENGINE_DATAGRAM_H
#define WEIR_ENGINE_DATAGRAM_H

#include "engine/qp.h"

void weir_datagram_send(struct weir_qp *qp, u64 now);
void weir_datagram_input(struct weir_qp *qp, const struct weir_rx *rx,
			 const struct weir_packet *pkt, u64 now);
void weir_datagram_catch_up(struct weir_qp *qp, u64 now);

#endif
