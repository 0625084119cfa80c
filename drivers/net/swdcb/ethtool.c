// SPDX-License-Identifier: GPL-2.0
/*
 * ethtool: the port's speed, counters and stall timeout. The counters' names are ABI, and
 * are mlx5's where mlx5 has an equivalent.
 */

#include <linux/ethtool.h>

#include "port.h"

struct prio_name {
	const char *prefix;
	const char *suffix;
};

/* Statistics that come from struct swdcb_status, and follow each priority's counters */
enum prio_stat {
	RX_PAUSE_DURATION = SWDCB_NR_PRIO_COUNTERS,
	TX_PAUSE_DURATION,
	RX_HELD,
	TX_QUEUED,
	RX_HELD_PEAK,
	TX_QUEUED_PEAK,
	NR_PRIO_STATS
};

static const struct prio_name prio_names[NR_PRIO_STATS] = {
	[SWDCB_RX_PACKETS]	= { "rx_", "packets" },
	[SWDCB_RX_BYTES]	= { "rx_", "bytes" },
	[SWDCB_RX_PAUSE]	= { "rx_", "pause" },
	[SWDCB_RX_TRANSITION]	= { "rx_", "pause_transition" },
	[SWDCB_RX_MISMATCH]	= { "rx_", "pause_mismatch" },
	[SWDCB_RX_DISCARD]	= { "rx_", "buf_discard" },
	[SWDCB_RX_OVERRUN]	= { "rx_", "overrun" },
	[SWDCB_TX_PACKETS]	= { "tx_", "packets" },
	[SWDCB_TX_BYTES]	= { "tx_", "bytes" },
	[SWDCB_TX_PAUSE]	= { "tx_", "pause" },
	[SWDCB_TX_MARKED]	= { "tx_", "marked" },
	[SWDCB_TX_DISCARD]	= { "tx_", "buf_discard" },
	[SWDCB_TX_STORM_DISCARD] = { "tx_", "storm_discard" },
	[SWDCB_STORMS_DETECTED]	= { "", "storms_detected" },
	[SWDCB_STORMS_RESTORED]	= { "", "storms_restored" },
	[SWDCB_STALLS_DETECTED]	= { "", "stalls_detected" },
	[SWDCB_STALLS_RESTORED]	= { "", "stalls_restored" },
	[SWDCB_RATE_ALARMS]	= { "", "rate_alarms" },
	[SWDCB_TIME_ALARMS]	= { "", "time_alarms" },
	[RX_PAUSE_DURATION]	= { "rx_", "pause_duration" },
	[TX_PAUSE_DURATION]	= { "tx_", "pause_duration" },
	[RX_HELD]		= { "rx_", "held_bytes" },
	[TX_QUEUED]		= { "tx_", "queued_bytes" },
	[RX_HELD_PEAK]		= { "rx_", "held_peak" },
	[TX_QUEUED_PEAK]	= { "tx_", "queued_peak" },
};

static const char *const port_names[SWDCB_NR_COUNTERS] = {
	[SWDCB_RX_PAUSE_FRAMES]		= "rx_pause_ctrl_phy",
	[SWDCB_RX_PAUSE_BOUNDARY]	= "rx_pause_boundary",
	[SWDCB_RX_PAUSE_MALFORMED]	= "rx_pause_malformed",
	[SWDCB_RX_PAUSE_UNSUPPORTED]	= "rx_unsupported_op_phy",
	[SWDCB_RX_OTHER_DISCARD]	= "rx_other_discard",
	[SWDCB_TX_PAUSE_FRAMES]		= "tx_pause_ctrl_phy",
	[SWDCB_TX_OTHER_DISCARD]	= "tx_other_discard",
};

static int swdcb_get_sset_count(struct net_device *dev, int set)
{
	if (set != ETH_SS_STATS)
		return -EOPNOTSUPP;
	return SWDCB_NR_COUNTERS + SWDCB_PRIOS * NR_PRIO_STATS;
}

static void swdcb_get_strings(struct net_device *dev, u32 set, u8 *data)
{
	int prio, i;

	if (set != ETH_SS_STATS)
		return;

	for (i = 0; i < SWDCB_NR_COUNTERS; i++)
		ethtool_puts(&data, port_names[i]);
	for (prio = 0; prio < SWDCB_PRIOS; prio++)
		for (i = 0; i < NR_PRIO_STATS; i++)
			ethtool_sprintf(&data, "%sprio%d_%s", prio_names[i].prefix,
					prio, prio_names[i].suffix);
}

static void swdcb_get_ethtool_stats(struct net_device *dev,
				    struct ethtool_stats *stats, u64 *data)
{
	struct swdcb_port *port = netdev_priv(dev);
	int prio, i;

	for (i = 0; i < SWDCB_NR_COUNTERS; i++)
		*data++ = swdcb_port_counter(port, i);

	for (prio = 0; prio < SWDCB_PRIOS; prio++, data += NR_PRIO_STATS) {
		struct swdcb_status status = swdcb_prio_status(port, prio);

		for (i = 0; i < SWDCB_NR_PRIO_COUNTERS; i++)
			data[i] = swdcb_prio_counter(port, prio, i);
		data[RX_PAUSE_DURATION] = div_u64(status.paused, NSEC_PER_USEC);
		data[TX_PAUSE_DURATION] = div_u64(status.pausing, NSEC_PER_USEC);
		data[RX_HELD] = status.held;
		data[TX_QUEUED] = status.queued;
		data[RX_HELD_PEAK] = status.held_peak;
		data[TX_QUEUED_PEAK] = status.queued_peak;
	}
}

static int swdcb_get_link_ksettings(struct net_device *dev,
				    struct ethtool_link_ksettings *settings)
{
	const struct swdcb_port *port = netdev_priv(dev);

	rcu_read_lock();
	settings->base.speed = max(rcu_dereference(port->config)->speed / 1000, 1U);
	rcu_read_unlock();
	settings->base.duplex = DUPLEX_FULL;
	settings->base.port = PORT_OTHER;
	settings->base.autoneg = AUTONEG_DISABLE;
	return 0;
}

/* These flags are for whole-link PAUSE, which a port neither sends nor obeys. */
static void swdcb_get_pauseparam(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	pause->autoneg = AUTONEG_DISABLE;
	pause->rx_pause = false;
	pause->tx_pause = false;
}

/* As with mlx5, PFC frames count as pause frames. */
static void swdcb_get_pause_stats(struct net_device *dev, struct ethtool_pause_stats *stats)
{
	stats->tx_pause_frames = swdcb_port_counter(netdev_priv(dev), SWDCB_TX_PAUSE_FRAMES);
	stats->rx_pause_frames = swdcb_port_counter(netdev_priv(dev), SWDCB_RX_PAUSE_FRAMES);
}

static_assert(SWDCB_STALL_OFF == PFC_STORM_PREVENTION_DISABLE);
static_assert(SWDCB_STALL_AUTO == PFC_STORM_PREVENTION_AUTO);

static int swdcb_get_tunable(struct net_device *dev, const struct ethtool_tunable *tunable,
			     void *value)
{
	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EOPNOTSUPP;

	*(u16 *)value = swdcb_config(netdev_priv(dev))->stall_timeout;
	return 0;
}

static int swdcb_set_tunable(struct net_device *dev, const struct ethtool_tunable *tunable,
			     const void *value)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config;

	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EOPNOTSUPP;
	config = swdcb_port_copy_config(port);
	if (!config)
		return -ENOMEM;

	config->stall_timeout = *(const u16 *)value;
	return swdcb_port_commit_config(port, config, NULL);
}

static void swdcb_get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
}

const struct ethtool_ops swdcb_ethtool_ops = {
	.get_drvinfo		= swdcb_get_drvinfo,
	.get_link		= ethtool_op_get_link,
	.get_link_ksettings	= swdcb_get_link_ksettings,
	.get_pauseparam		= swdcb_get_pauseparam,
	.get_pause_stats	= swdcb_get_pause_stats,
	.get_tunable		= swdcb_get_tunable,
	.set_tunable		= swdcb_set_tunable,
	.get_sset_count		= swdcb_get_sset_count,
	.get_strings		= swdcb_get_strings,
	.get_ethtool_stats	= swdcb_get_ethtool_stats,
};
