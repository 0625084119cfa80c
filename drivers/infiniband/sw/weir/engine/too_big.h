/* SPDX-License-Identifier: GPL-2.0 */
/* Matches ICMP "packet too big" errors to connected QPs. */
#ifndef WEIR_ENGINE_TOO_BIG_H
#define WEIR_ENGINE_TOO_BIG_H

#include <linux/types.h>

struct weir_port;
struct weir_qp;
struct weir_too_big;

/* How an ICMP error finds a connected QP. The QP's lock covers it. */
struct weir_too_big_state {
	struct hlist_node node;	/* in the adapter's icmp_hash */
	u32 key;		/* hash of the peer's address and our UDP port; 0 if unhashed */
	bool logged;		/* an error has been logged for this connection */
};

void weir_too_big_track(struct weir_qp *qp);
bool weir_too_big_input(struct weir_port *port, const struct weir_too_big *report);

#endif
