/* SPDX-License-Identifier: GPL-2.0 */
/* An adapter is the engine's view of a device: the state that a NIC would hold. */
#ifndef WEIR_ENGINE_ADAPTER_H
#define WEIR_ENGINE_ADAPTER_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "id_table.h"
#include "mem/account.h"
#include "net/path.h"

#define WEIR_PORT	1
#define WEIR_GSI_QPN	1

struct weir_qp;

struct weir_adapter {
	struct ib_device *ibdev;
	struct weir_port port;
	struct weir_id_table qps;
	struct weir_id_table keys;
	struct weir_id_table ahs;
	struct weir_account account;	/* shared by kernel consumers */

	struct list_head node;		/* in the list of all adapters; see qpn.c */
	u64 gsi_serial;			/* orders the adapters by the age of their QP1 */

	spinlock_t icmp_lock;		/* for writers; inside a QP's lock */
	DECLARE_HASHTABLE(icmp_hash, 10);	/* connected QPs; see too_big.c */

	struct mutex groups_lock;	/* multicast groups and their members */
	struct list_head groups;
	unsigned int nr_groups;
};

/* An address handle. A user's work requests name it by its number in @ahs. */
struct weir_ah {
	struct weir_path path;
	const struct ib_pd *pd;
	u32 id;
	struct rcu_head rcu;
};

void weir_adapter_receive(struct weir_port *port, struct weir_rx *rx);

/* qpn.c */
void weir_qpn_add_adapter(struct weir_adapter *adapter);
void weir_qpn_del_adapter(struct weir_adapter *adapter);
int weir_qpn_assign(struct weir_qp *qp);
struct weir_qp *weir_qpn_find_shared(const struct weir_rx *rx, u32 qpn);
bool weir_too_big_input_shared(struct weir_port *port, const struct weir_too_big *report);

/* Find the QP for a packet of @rx, on @adapter or on another device with the same GID. */
static inline struct weir_qp *weir_qpn_find(struct weir_adapter *adapter,
					    const struct weir_rx *rx, u32 qpn)
{
	struct weir_qp *qp = weir_id_table_find(&adapter->qps, qpn);

	return likely(qp && qpn != WEIR_GSI_QPN) ? qp : weir_qpn_find_shared(rx, qpn);
}

#endif
