// SPDX-License-Identifier: GPL-2.0
/* weir: RoCE v2 with DCQCN on any Ethernet device. */

#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "cc/registry.h"
#include "clock_cost.h"
#include "compat/compat.h"
#include "engine/congestion.h"
#include "engine/qp.h"
#include "link.h"
#include "mem/mr.h"
#include "mem/odp/quota.h"
#include "net/crc.h"
#include "net/pages.h"
#include "net/rx.h"
#include "net/socket.h"
#include "netlink.h"
#include "rxe_exclusion.h"

/* A paced burst costs a timer and a trip through the stack, which this many readings outweigh. */
#define BURST_CLOCK_READINGS	5000

static int __init weir_init(void)
{
	int err;

	err = weir_rxe_exclusion_init();
	if (err)
		return err;

	weir_burst_time = max_t(u32, clock_cost(BURST_CLOCK_READINGS, WEIR_MAX_BURST_TIME),
				WEIR_MIN_BURST_TIME);
	weir_doorbell_setup();
	weir_mr_init();
	weir_crc_init();
	weir_icrc_setup();
	err = bh_wq_init();
	if (err)
		goto err_crc;
	err = weir_task_wq_init();
	if (err)
		goto err_bh_wq;
	err = weir_qp_cache_init();
	if (err)
		goto err_wq;
	err = weir_odp_quota_init();
	if (err)
		goto err_cache;
	err = weir_rx_init();
	if (err)
		goto err_odp;
	err = weir_socket_init();
	if (err)
		goto err_rx;
	err = weir_cc_registry_init();
	if (err)
		goto err_socket;
	err = weir_netlink_init();
	if (err)
		goto err_registry;
	err = weir_link_init();
	if (err)
		goto err_netlink;
	return 0;

err_netlink:
	weir_netlink_exit();
err_registry:
	weir_cc_registry_exit();
err_socket:
	weir_socket_exit();
err_rx:
	weir_rx_exit();
err_odp:
	weir_odp_quota_exit();
err_cache:
	weir_qp_cache_exit();
err_wq:
	weir_task_wq_exit();
err_bh_wq:
	bh_wq_exit();
err_crc:
	weir_crc_exit();
	weir_rxe_exclusion_exit();
	return err;
}

static void __exit weir_exit(void)
{
	weir_link_exit();
	weir_netlink_exit();
	weir_cc_registry_exit();
	weir_socket_exit();
	weir_pages_exit();
	weir_rx_exit();
	weir_odp_quota_exit();
	weir_qp_cache_exit();
	weir_task_wq_exit();
	bh_wq_exit();
	weir_crc_exit();
	weir_rxe_exclusion_exit();
}

module_init(weir_init);
module_exit(weir_exit);

MODULE_DESCRIPTION("RoCE v2 with DCQCN on any Ethernet device");
MODULE_VERSION(WEIR_VERSION);
MODULE_LICENSE("GPL");
MODULE_ALIAS_RDMA_LINK("weir");
