// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the DCB APP table into a map from DSCP to priority.
 *
 * The most specific entry decides: one for the DSCP, then one for RoCE's UDP port, then
 * one for the EtherType. Among several for a DSCP, the highest priority wins. Without
 * any of these the service level decides, and after that the table's default.
 */

#include <linux/rtnetlink.h>
#include <net/dcbnl.h>
#include <rdma/ib_verbs.h>

#include "net/priority.h"

/* The priority of the newest matching APP entry, as a mask; 0 if there is none. */
static u8 app_entry_mask(struct net_device *netdev, u8 selector, u16 protocol)
{
	struct dcb_app app = { .selector = selector, .protocol = protocol };

	return dcb_ieee_getapp_mask(netdev, &app);
}

static bool read_family(u8 *map, struct net_device *netdev, u16 ethertype)
{
	u8 any_dscp = app_entry_mask(netdev, IEEE_8021QAZ_APP_SEL_DGRAM, ROCE_V2_UDP_DPORT) ?:
		      app_entry_mask(netdev, IEEE_8021QAZ_APP_SEL_ANY, ROCE_V2_UDP_DPORT) ?:
		      app_entry_mask(netdev, IEEE_8021QAZ_APP_SEL_ETHERTYPE, ethertype);
	u8 fallback = app_entry_mask(netdev, IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0) ?: BIT(0);
	struct dcb_ieee_app_dscp_map by_dscp;
	bool changed = false;
	int dscp;

	dcb_ieee_getapp_dscp_prio_mask_map(netdev, &by_dscp);
	for (dscp = 0; dscp < WEIR_DSCPS; dscp++) {
		u8 prios = by_dscp.map[dscp] ?: any_dscp;
		u8 prio = prios ? __fls(prios) | WEIR_PRIO_BY_APP : __fls(fallback);

		changed |= prio != map[dscp];
		WRITE_ONCE(map[dscp], prio);
	}
	return changed;
}

/* Return true if anything has changed. */
bool weir_priorities_read(struct weir_priorities *map, struct net_device *netdev)
{
	bool changed;

	ASSERT_RTNL();

	/* The table is keyed by ifindex alone, so its entries may be another netdev's. */
	if (!weir_netdev_has_dcb(netdev))
		return false;

	changed = read_family(map->ipv4, netdev, ETH_P_IP);
	return read_family(map->ipv6, netdev, ETH_P_IPV6) || changed;
}
