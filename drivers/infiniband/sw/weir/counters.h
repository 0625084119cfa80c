/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's counters. Their names are ABI, and are mlx5's wherever mlx5 has one.
 *
 * To add a counter, add it to this enum, name it in counter_descs[] in verbs/stats.c,
 * and describe it in Documentation/counters.md. Count a QP's events with weir_qp_count(),
 * or in net/ with weir_counters_add() on the flow's counters, so that they reach a bound
 * counter set. Count other events with weir_count() on the port.
 */
#ifndef WEIR_COUNTERS_H
#define WEIR_COUNTERS_H

#include "pure.h"

enum weir_counter {
	WEIR_TX_PACKETS,
	WEIR_TX_BYTES,
	WEIR_TX_BATCHES,
	WEIR_TX_DROPPED,
	WEIR_TX_NO_ROUTE,
	WEIR_TX_TOO_BIG,
	WEIR_RX_PACKETS,
	WEIR_RX_BYTES,
	WEIR_RX_BAD_ICRC,
	WEIR_RX_MALFORMED,
	WEIR_RX_NO_QP,
	WEIR_RX_BAD_KEY,
	WEIR_RX_UNEXPECTED,
	WEIR_ICMP_TOO_BIG,
	WEIR_ICMP_IGNORED,
	WEIR_RX_WRITES,
	WEIR_RX_READS,
	WEIR_RX_ATOMICS,
	WEIR_OUT_OF_BUFFER,
	WEIR_FAULT_RNR,
	WEIR_FAULT_DROPPED,
	WEIR_OUT_OF_SEQUENCE,
	WEIR_NOT_HELD,
	WEIR_DUPLICATE_REQUEST,
	WEIR_DUPLICATE_RESPONSE,
	WEIR_SEQUENCE_NAKS,
	WEIR_IMPLIED_NAKS,
	WEIR_RNR_NAKS,
	WEIR_TIMEOUTS,
	WEIR_PROBES,
	WEIR_RETRANSMITTED,
	WEIR_TX_ADVICE,
	WEIR_RX_ADVICE,
	WEIR_ECN_MARKED,
	WEIR_CNP_SENT,
	WEIR_CNP_HANDLED,
	WEIR_CNP_IGNORED,
	WEIR_NR_COUNTERS
};

/* The counters that every QP also keeps for itself, under its lock, for its whole life */
struct weir_totals {
	u64 tx_bytes;
	u64 rx_bytes;
	u64 retransmitted;
	u64 cnp_sent;
	u64 cnp_handled;
};

#endif
