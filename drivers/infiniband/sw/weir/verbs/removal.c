// SPDX-License-Identifier: GPL-2.0
/*
 * A device goes only when its kernel consumers have let go. They first finish
 * their I/O and take leave of their peers, and by then no longer heed errors: with
 * a peer that is out of reach, NVMe waits for up to a minute. So such a QP must
 * fail before its consumer hears of the removal.
 *
 * One whose peer answers may still never let go. Built into the kernel, the NVMe
 * host is told after RDMA CM, which waits for it. So in the end every QP fails.
 *
 * One that is connecting must have failed even before RDMA CM hears, which from
 * then on tells it nothing, but waits for it.
 *
 * Not every core tells a driver that a removal begins. But all tell their clients,
 * the newest first. So we are a client, and register again behind each consumer.
 */

#include <linux/async.h>
#include <linux/delay.h>

#include "engine/removal.h"
#include "uabi/provider.h"
#include "verbs/device.h"
#include "verbs/removal.h"

/* For a consumer to take the flushed requests from its CQ */
#define NOTICE_MS	50
/* For it to take leave of a peer that has answered */
#define GRACE		(2 * HZ)
/* For a connection that is being made */
#define CONNECT_TIME	(HZ / 10)
/* For the CM to repeat its request: after 4.6 s, or 66 s once Linux has sent it an MRA */
#define REPEAT_TIME	(75 * HZ)

static void register_again(struct work_struct *work);
static DECLARE_WORK(client_work, register_again);
static ASYNC_DOMAIN_EXCLUSIVE(roll_calls);

/* Belongs to the work item. Without memory, a removal is left to the consumers. */
static struct ib_client *registered;

static int client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.driver_id != WEIR_ABI_DRIVER_ID)
		return -EOPNOTSUPP;

	atomic_inc(&to_weir_device(ibdev)->own_clients);
	return 0;
}

static bool refuse_if_connecting(struct ib_device *ibdev)
{
	struct weir_adapter *adapter = to_weir_adapter(ibdev);

	if (weir_await_connections(adapter, CONNECT_TIME))
		return false;

	ibdev_info(ibdev, "going away; giving up connections that are not yet made\n");
	weir_refuse_connections(adapter);
	return true;
}

static void call_the_roll(struct ib_device *ibdev)
{
	struct weir_adapter *adapter = to_weir_adapter(ibdev);
	bool refused = refuse_if_connecting(ibdev);
	unsigned int failed = weir_roll_call(adapter);

	if (failed) {
		ibdev_info(ibdev, "going away; the peers of %u QPs did not answer\n", failed);
		msleep(NOTICE_MS);
	}

	/* One may have begun to reconnect meanwhile. */
	if (!refused && !refuse_if_connecting(ibdev))
		return;
	if (!weir_await_connections(adapter, REPEAT_TIME))
		ibdev_info(ibdev, "going away; a kernel consumer is still connecting\n");
}

/* Again and again, for a consumer may reconnect. */
static void evict(struct work_struct *work)
{
	struct weir_device *dev = container_of(work, struct weir_device, evict_work.work);
	unsigned int failed = weir_dismiss_all(&dev->adapter);

	if (failed)
		ibdev_info(&dev->ibdev, "going away; %u QPs were not given up in time\n", failed);
	queue_delayed_work(system_long_wq, &dev->evict_work, GRACE);
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	struct weir_device *dev = to_weir_device(ibdev);
	bool last = atomic_dec_and_test(&dev->own_clients);

	/*
	 * When the clients change, a device that stays has the other one, unless
	 * the core is undoing the very first registration.
	 */
	if (current_work() == &client_work && (!last || !registered))
		return;

	WRITE_ONCE(dev->going, true);
	call_the_roll(ibdev);
	queue_delayed_work(system_long_wq, &dev->evict_work, GRACE);
}

void weir_removal_init_device(struct weir_device *dev)
{
	INIT_DELAYED_WORK(&dev->evict_work, evict);
}

/* The consumers have let go, of a device that has gone or only moved. */
void weir_removal_done(struct weir_device *dev)
{
	cancel_delayed_work_sync(&dev->evict_work);
	WRITE_ONCE(dev->going, false);
}

/* They take turns, so that there is never a moment without one. */
static struct ib_client clients[] = {
	{ .name = KBUILD_MODNAME, .add = client_add, .remove = client_remove },
	{ .name = KBUILD_MODNAME, .add = client_add, .remove = client_remove },
};

static void register_again(struct work_struct *work)
{
	struct ib_client *next = &clients[registered == &clients[0]];

	if (ib_register_client(next))
		return;

	/* If nobody came between, the old one will do, and the core's IDs do not grow. */
	if (registered && next->client_id == registered->client_id + 1) {
		ib_unregister_client(next);
		return;
	}
	if (registered)
		ib_unregister_client(registered);
	registered = next;
}

static void call_and_put(void *ibdev, async_cookie_t cookie)
{
	call_the_roll(ibdev);
	ib_device_put(ibdev);
}

/*
 * Before many devices go in turn, which would each take a second to find silent
 * peers. This takes the caller's reference. Then call weir_removal_wait().
 */
void weir_removal_prepare(struct ib_device *ibdev)
{
	async_schedule_domain(call_and_put, ibdev, &roll_calls);
}

void weir_removal_wait(void)
{
	async_synchronize_full_domain(&roll_calls);
}

/*
 * The caller may hold the core's locks. A removal that begins before the work has
 * run is left to that consumer, so the work must not wait behind programs.
 */
void weir_removal_note_consumer(void)
{
	queue_work(system_highpri_wq, &client_work);
}

/* When all devices have gone */
void weir_removal_exit(void)
{
	cancel_work_sync(&client_work);
	if (registered)
		ib_unregister_client(registered);
}
