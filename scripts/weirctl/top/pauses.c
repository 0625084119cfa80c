// SPDX-License-Identifier: GPL-2.0
/* Reads a swdcb port's pause counters. */
#include <linux/ethtool.h>
#include <stdio.h>

#include "stats.h"
#include "top/sample.h"

static const struct {
	const char *direction;
	const char *what;
} names[NR_PAUSE_COUNTERS] = {
	[TX_PAUSE]	= { "tx", "pause" },
	[RX_PAUSE]	= { "rx", "pause" },
	[TX_PAUSE_US]	= { "tx", "pause_duration" },
	[RX_PAUSE_US]	= { "rx", "pause_duration" },
};

static bool find_stat(const struct stats *stats, int prio, enum pause_counter counter,
		      uint64_t *value)
{
	char name[ETH_GSTRING_LEN];

	snprintf(name, sizeof(name), "%s_prio%d_%s", names[counter].direction, prio,
		 names[counter].what);
	return stats_find(stats, name, value);
}

bool pauses_read(const char *netdev, uint64_t totals[NR_PRIOS][NR_PAUSE_COUNTERS])
{
	struct stats stats;
	bool found = stats_read(netdev, &stats);

	for (int prio = 0; found && prio < NR_PRIOS; prio++)
		for (int i = 0; found && i < NR_PAUSE_COUNTERS; i++)
			found = find_stat(&stats, prio, i, &totals[prio][i]);
	stats_free(&stats);
	return found;
}
