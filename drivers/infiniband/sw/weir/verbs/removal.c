// SPDX-License-Identifier: GPL-2.0
/*
 * Removing a device. The core waits until every kernel consumer has let go, and a
 * consumer may wait for a peer that will never answer. So a device that is going
 * acts as an unplugged NIC does: it fails its QPs, lets no new QP start, and raises
 * IB_EVENT_DEVICE_FATAL.
 *
 * That must happen before the consumers hear of the removal. Once the NVMe host is
 * deleting a controller it ignores failed QPs, and waits for its commands to time
 * out. The core does not call a driver first, but it does call its clients, from
 * the newest to the oldest. So weir is a client, and keeps itself the newest.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rcupdate_wait.h>

#include "engine/cq.h"
#include "engine/qp.h"
#include "uabi/provider.h"
#include "verbs/removal.h"

/* After this much silence, an initiator's commands are taken to be complete or lost. */
#define QUIET_MS	100
#define DRAIN_TIMEOUT	(2 * HZ)
/* A consumer that polls its CQ only while it expects a completion never sees the flush. */
#define FLUSH_TIMEOUT	(HZ / 10)
/* The CM repeats a REQ after 4.6 s, or after 66 s if a Linux peer has sent an MRA. */
#define CM_TIMEOUT	(75 * HZ)
#define POLL_MS		10

static bool is_kernel_rc(const struct weir_qp *qp)
{
	return qp->mem_ctx.kernel && weir_qp_is_reliable(qp);
}

/*
 * Could this be an SRP initiator? On RoCE only initiators register memory for their
 * commands. Among them, the NVMe host keeps its MRs in the QP's pool.
 */
static bool may_be_srp(const struct weir_qp *qp)
{
	return is_kernel_rc(qp) && READ_ONCE(to_weir_pd(qp->ibqp->pd)->has_fast_mrs) &&
	       list_empty(&qp->ibqp->rdma_mrs);
}

static u32 is_connected(struct weir_qp *qp)
{
	return weir_qp_can_send(qp) && is_kernel_rc(qp);
}

static u32 srp_epsn(struct weir_qp *qp)
{
	return is_connected(qp) && may_be_srp(qp) ? qp->resp.proto.epsn : 0;
}

/* RDMA CM keeps a QP in INIT until the peer has answered. */
static u32 is_connecting(struct weir_qp *qp)
{
	return qp->state == IB_QPS_INIT && is_kernel_rc(qp);
}

/*
 * Returns 1 if a kernel consumer has lost a connection. QP1 keeps working, so that
 * the CM can tell the peers. A QP that is connecting is left to wait_for_cm().
 */
static u32 fail_qp(struct weir_qp *qp)
{
	if (qp->state == IB_QPS_RESET || qp->type == IB_QPT_GSI || is_connecting(qp))
		return 0;

	weir_qp_set_state(qp, IB_QPS_ERR);
	return is_kernel_rc(qp);
}

static u32 count_unpolled(struct weir_qp *qp)
{
	unsigned long flags;
	u32 count;

	if (qp->state != IB_QPS_ERR || !is_kernel_rc(qp))
		return 0;

	spin_lock_irqsave(&qp->rq.cq->lock, flags);
	count = weir_ring_count(&qp->rq.cq->ring);
	spin_unlock_irqrestore(&qp->rq.cq->lock, flags);
	return count;
}

/* Calls @fn for each QP, with the QP locked, and returns the sum of the results. */
static u32 sum_over_qps(struct weir_device *dev, u32 (*fn)(struct weir_qp *qp))
{
	struct weir_qp *qp;
	unsigned long qpn;
	u32 sum = 0;

	rcu_read_lock();
	xa_for_each(&dev->adapter.qps.objects, qpn, qp) {
		weir_qp_lock(qp);
		sum += fn(qp);
		weir_qp_unlock(qp);
		cond_resched_rcu();
	}
	rcu_read_unlock();
	return sum;
}

static void wait_for_none(struct weir_device *dev, u32 (*fn)(struct weir_qp *qp),
			  unsigned long timeout)
{
	unsigned long deadline = jiffies + timeout;

	do
		msleep(POLL_MS);
	while (sum_over_qps(dev, fn) && time_before(jiffies, deadline));
}

/* For a QP of a device that is going. ib_drain_qp() must be able to post its WRITE. */
bool weir_removal_refuses(const struct weir_qp *qp, const struct ib_send_wr *wr)
{
	if (qp->type == IB_QPT_GSI)
		return READ_ONCE(to_weir_device(qp->ibqp->device)->gsi_refuses_sends);
	return may_be_srp(qp) && wr->opcode != IB_WR_RDMA_WRITE;
}

/*
 * Some commands outlive the failure of their QP, and hold the device until their own
 * timers fire: all of SRP's, and those with which the NVMe host sets up a controller.
 * By now SRP can post nothing new and NVMe can start no queue, so wait for the responses
 * that are on their way.
 */
static void wait_for_responses(struct weir_device *dev)
{
	unsigned long deadline = jiffies + DRAIN_TIMEOUT;
	u32 before;

	if (!sum_over_qps(dev, is_connected))
		return;

	do {
		before = sum_over_qps(dev, srp_epsn);
		msleep(QUIET_MS);
	} while (sum_over_qps(dev, srp_epsn) != before && time_before(jiffies, deadline));
}

/*
 * Once RDMA CM has heard of the removal, it no longer reports how a connection attempt
 * ends. The NVMe host would wait for that report for ever, and RDMA CM for the host.
 * So the attempt must end first. The CM ignores a REQ that is flushed, but gives up
 * when it cannot post the next one.
 */
static void wait_for_cm(struct weir_device *dev)
{
	if (!sum_over_qps(dev, is_connecting))
		return;

	ibdev_info(&dev->ibdev, "going away; giving up connections that are not yet made\n");
	WRITE_ONCE(dev->gsi_refuses_sends, true);
	wait_for_none(dev, is_connecting, CM_TIMEOUT);
	WRITE_ONCE(dev->gsi_refuses_sends, false);
}

static void unplug_device(struct weir_device *dev)
{
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL };
	u32 connections;

	/* weir_modify_qp() reads this under the QP's lock, so no QP starts behind fail_qp(). */
	WRITE_ONCE(dev->going, true);
	wait_for_responses(dev);
	connections = sum_over_qps(dev, fail_qp);
	ib_dispatch_event(&event);
	/* A consumer learns of the failure from its flushed receives. */
	if (connections)
		wait_for_none(dev, count_unpolled, FLUSH_TIMEOUT);
	wait_for_cm(dev);
}

static void renew_client(struct work_struct *work);
static DECLARE_WORK(renew_work, renew_client);

static int weir_client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.driver_id != WEIR_ABI_DRIVER_ID)
		return -EOPNOTSUPP;

	atomic_inc(&to_weir_device(ibdev)->own_clients);
	return 0;
}

static void weir_client_remove(struct ib_device *ibdev, void *data)
{
	struct weir_device *dev = to_weir_device(ibdev);
	bool last = atomic_dec_and_test(&dev->own_clients);

	/* renew_client() leaves each device a client, unless that device is going. */
	if ((last || current_work() != &renew_work) && !weir_device_is_going(ibdev))
		unplug_device(dev);
}

/* One is registered before the other is unregistered, so that no removal is missed. */
static struct ib_client clients[] = {
	{ .name = KBUILD_MODNAME, .add = weir_client_add, .remove = weir_client_remove },
	{ .name = KBUILD_MODNAME, .add = weir_client_add, .remove = weir_client_remove },
};

static unsigned int registered;		/* an index into clients[]; renew_work owns it */

static void renew_client(struct work_struct *work)
{
	if (ib_register_client(&clients[!registered]))
		return;

	ib_unregister_client(&clients[registered]);
	registered = !registered;
}

/*
 * A consumer registers its client when its module loads. Renewing ours takes the core's
 * locks, whose holder may be waiting for this very module, so a work item does it.
 */
static int weir_removal_module_event(struct notifier_block *nb, unsigned long state, void *module)
{
	if (state == MODULE_STATE_LIVE)
		queue_work(system_highpri_wq, &renew_work);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = weir_removal_module_event,
};

/* The notifier also reports this module, which covers a consumer that loads meanwhile. */
int weir_removal_init(void)
{
	int err = ib_register_client(&clients[registered]);

	if (err)
		return err;

	/* This fails only for a block that is registered already. */
	register_module_notifier(&module_notifier);
	return 0;
}

/* All devices must have gone. */
void weir_removal_exit(void)
{
	unregister_module_notifier(&module_notifier);
	cancel_work_sync(&renew_work);
	ib_unregister_client(&clients[registered]);
}
