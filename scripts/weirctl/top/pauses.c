// SPDX-License-Identifier: GPL-2.0
/* Reads a swdcb port's pause counters. Only the ethtool ioctl carries driver-specific counters. */
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "top/sample.h"

/*
 * The ioctl takes no buffer size, and between two calls the name may pass to a netdev
 * with more counters. The buffers are therefore large enough for any netdev. Their unused
 * pages are never touched.
 */
#define MAX_STATS	BIT(18)

static const struct {
	const char *direction;
	const char *what;
} names[NR_PAUSE_COUNTERS] = {
	[TX_PAUSE]	= { "tx", "pause" },
	[RX_PAUSE]	= { "rx", "pause" },
	[TX_PAUSE_US]	= { "tx", "pause_duration" },
	[RX_PAUSE_US]	= { "rx", "pause_duration" },
};

static bool ethtool_ioctl(int fd, const char *netdev, void *request)
{
	struct ifreq ifr = { .ifr_data = request };

	snprintf(ifr.ifr_name, sizeof(ifr.ifr_name), "%s", netdev);
	return !ioctl(fd, SIOCETHTOOL, &ifr);
}

static bool fetch_stats(int fd, const char *netdev, struct ethtool_gstrings *strings,
			struct ethtool_stats *stats)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	if (!ethtool_ioctl(fd, netdev, &info) || strncmp(info.driver, "swdcb", sizeof(info.driver)))
		return false;

	strings->cmd = ETHTOOL_GSTRINGS;
	strings->string_set = ETH_SS_STATS;
	strings->len = info.n_stats;
	stats->cmd = ETHTOOL_GSTATS;
	stats->n_stats = info.n_stats;
	return ethtool_ioctl(fd, netdev, strings) && ethtool_ioctl(fd, netdev, stats) &&
	       strings->len == stats->n_stats;
}

static bool find_stat(const struct ethtool_gstrings *strings, const struct ethtool_stats *stats,
		      int prio, enum pause_counter counter, uint64_t *value)
{
	char name[ETH_GSTRING_LEN];

	snprintf(name, sizeof(name), "%s_prio%d_%s", names[counter].direction, prio,
		 names[counter].what);
	for (size_t i = 0; i < strings->len; i++) {
		if (!strncmp((const char *)strings->data + i * sizeof(name), name, sizeof(name))) {
			*value = stats->data[i];
			return true;
		}
	}
	return false;
}

bool pauses_read(const char *netdev, uint64_t totals[NR_PRIOS][NR_PAUSE_COUNTERS])
{
	struct ethtool_gstrings *strings = malloc(sizeof(*strings) + MAX_STATS * ETH_GSTRING_LEN);
	struct ethtool_stats *stats = malloc(sizeof(*stats) + MAX_STATS * sizeof(*stats->data));
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	bool found;

	if (!strings || !stats || fd < 0)
		err(EXIT_REFUSED, "%s: cannot read its counters", netdev);

	found = fetch_stats(fd, netdev, strings, stats);
	for (int prio = 0; found && prio < NR_PRIOS; prio++)
		for (int i = 0; found && i < NR_PAUSE_COUNTERS; i++)
			found = find_stat(strings, stats, prio, i, &totals[prio][i]);
	close(fd);
	free(stats);
	free(strings);
	return found;
}
