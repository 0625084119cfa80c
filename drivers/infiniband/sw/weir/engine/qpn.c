// SPDX-License-Identifier: GPL-2.0
/*
 * Assigns QP numbers, and finds the device that a packet is for.
 *
 * The RDMA core gives a device the addresses of its netdev and of all netdevs stacked on
 * that one. With links on a NIC and on its macvlan, or on a bridge and on its port, two
 * devices hold one GID, and a program may use either. So QP numbers are unique across all
 * devices, and a packet's QP number identifies its device.
 *
 * QP1 is the exception, since every device has one. A connection request must reach the
 * device to which RDMA CM has bound the listener. Among the devices that hold the address
 * and that the listener's namespace may use, that is the first that RDMA CM was told of.
 * The core announces a device to the MAD layer and to RDMA CM together, so it is the
 * device with the oldest QP1. Other CM messages name their connection, and may arrive
 * through any device.
 */

#include <linux/sched/mm.h>

#include "engine/qp.h"
#include "engine/too_big.h"
#include "net/rx.h"
#include "net/too_big.h"

/* Protects the list and the count, and keeps a free number free until it is taken. */
static DEFINE_MUTEX(qpn_lock);
static LIST_HEAD(adapters);
static u64 nr_gsi_qps;

void weir_qpn_add_adapter(struct weir_adapter *adapter)
{
	mutex_lock(&qpn_lock);
	list_add(&adapter->node, &adapters);
	mutex_unlock(&qpn_lock);
}

void weir_qpn_del_adapter(struct weir_adapter *adapter)
{
	mutex_lock(&qpn_lock);
	list_del(&adapter->node);
	mutex_unlock(&qpn_lock);
}

static bool qpn_is_taken(u32 qpn)
{
	struct weir_adapter *adapter;

	lockdep_assert_held(&qpn_lock);

	list_for_each_entry(adapter, &adapters, node)
		if (xa_load(&adapter->qps.objects, qpn))
			return true;
	return false;
}

/* Move the table's next number on to one that no device has. */
static int skip_taken_qpns(struct weir_id_table *qps)
{
	u32 tried;

	for (tried = qps->range.min; tried <= qps->range.max; tried++, qps->next++) {
		if (qps->next > qps->range.max)
			qps->next = qps->range.min;
		if (!qpn_is_taken(qps->next))
			return 0;
		cond_resched();
	}
	return -ENOMEM;
}

/* Give @qp its number, by which packets find it from now on. */
int weir_qpn_assign(struct weir_qp *qp)
{
	struct weir_adapter *adapter = qp->adapter;
	unsigned int noio;
	int err;

	/* Reclaim under this lock must not wait for storage that needs a new QP. */
	noio = memalloc_noio_save();
	mutex_lock(&qpn_lock);
	if (qp->type == IB_QPT_GSI) {
		WRITE_ONCE(adapter->gsi_serial, ++nr_gsi_qps);
		err = weir_id_table_add_at(&adapter->qps, qp, WEIR_GSI_QPN);
	} else {
		err = skip_taken_qpns(&adapter->qps) ?: weir_id_table_add(&adapter->qps, qp);
	}
	mutex_unlock(&qpn_lock);
	memalloc_noio_restore(noio);
	return err;
}

/*
 * Would RDMA CM choose @gsi's device over @other's? RCU protects a QP and its device but
 * not its struct ib_qp, so the device is reached through the adapter.
 */
static bool cm_prefers_gsi(const struct weir_qp *gsi, const struct weir_qp *other,
			   const struct net *net)
{
	bool usable = rdma_dev_access_netns(gsi->adapter->ibdev, net);

	if (usable != rdma_dev_access_netns(other->adapter->ibdev, net))
		return usable;
	return READ_ONCE(gsi->adapter->gsi_serial) < READ_ONCE(other->adapter->gsi_serial);
}

/* Find the QP for a packet of @rx among all devices that hold its GID. Call under RCU. */
struct weir_qp *weir_qpn_find_shared(const struct weir_rx *rx, u32 qpn)
{
	const struct weir_gid *gid = NULL;
	struct weir_qp *best = NULL;

	while ((gid = weir_gid_next_holder(&rx->gid->source, gid))) {
		struct weir_adapter *adapter = container_of(gid->port, struct weir_adapter, port);
		struct weir_qp *qp = weir_id_table_find(&adapter->qps, qpn);

		if (qp && qpn != WEIR_GSI_QPN)
			return qp;
		if (qp && (!best || cm_prefers_gsi(qp, best, rx->net)))
			best = qp;
	}
	return best;
}

/* An ICMP error does not quote our own QP number, so try each device that holds the GID. */
bool weir_too_big_input_shared(struct weir_port *port, const struct weir_too_big *report)
{
	const struct weir_gid *gid = NULL;

	while ((gid = weir_gid_next_holder(&report->gid->source, gid)))
		if (weir_too_big_input(gid->port, report))
			return true;
	return false;
}
