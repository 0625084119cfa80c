// SPDX-License-Identifier: GPL-2.0
/*
 * A device goes only when its kernel consumers have let go. They first finish
 * their I/O and take leave of their peers, and by then no longer heed errors: with
 * a peer that is out of reach, NVMe waits for up to a minute. So such a QP must
 * fail before its consumer hears of the removal.
 *
 * Not every core tells a driver that a removal begins. But all tell their clients,
 * the newest first. So we are a client, and register again behind each consumer.
 */

#include <linux/delay.h>

#include "engine/roll_call.h"
#include "mem/abi.h"
#include "verbs/device.h"
#include "verbs/removal.h"

/* For a consumer to take the flushed requests from its CQ */
#define NOTICE_MS	50

static void register_again(struct work_struct *work);
static DECLARE_WORK(client_work, register_again);

static int client_add(struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == WEIR_ABI_DRIVER_ID ? 0 : -EOPNOTSUPP;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	unsigned int failed;

	if (current_work() == &client_work)
		return;

	failed = weir_roll_call(to_weir_adapter(ibdev));
	if (failed) {
		ibdev_info(ibdev, "going away; the peers of %u QPs did not answer\n", failed);
		msleep(NOTICE_MS);
	}
}

static struct ib_client client = {
	.name	= KBUILD_MODNAME,
	.add	= client_add,
	.remove	= client_remove,
};

/* Belongs to the work item. Without memory, removals are just slower. */
static bool registered;

static void register_again(struct work_struct *work)
{
	if (registered)
		ib_unregister_client(&client);
	registered = !ib_register_client(&client);
}

/* The caller may hold the core's locks. */
void weir_removal_note_consumer(void)
{
	queue_work(system_long_wq, &client_work);
}

/* When all devices have gone */
void weir_removal_exit(void)
{
	cancel_work_sync(&client_work);
	if (registered)
		ib_unregister_client(&client);
}
