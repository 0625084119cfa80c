/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a swdcb port's counters. Only the ethtool ioctl carries driver-specific counters. */
#ifndef WEIRCTL_STATS_H
#define WEIRCTL_STATS_H

#include "weirctl.h"

struct stats {
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
};

/* Returns false if @netdev is gone or is not a port. Call stats_free() in either case. */
bool stats_read(const char *netdev, struct stats *stats);
void stats_free(struct stats *stats);

/* Returns false if there is no counter of that name. */
bool stats_find(const struct stats *stats, const char *name, uint64_t *value);

#endif
