// SPDX-License-Identifier: GPL-2.0
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "stats.h"

/*
 * The ioctl takes no buffer size, and between two calls the name may pass to a netdev
 * with more counters. The buffers are therefore large enough for any netdev. Their unused
 * pages are never touched.
 */
#define MAX_STATS	BIT(18)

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

bool stats_read(const char *netdev, struct stats *stats)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	bool found;

	stats->names = malloc(sizeof(*stats->names) + MAX_STATS * ETH_GSTRING_LEN);
	stats->values = malloc(sizeof(*stats->values) + MAX_STATS * sizeof(*stats->values->data));
	if (!stats->names || !stats->values || fd < 0)
		err(EXIT_REFUSED, "%s: cannot read its counters", netdev);

	found = fetch_stats(fd, netdev, stats->names, stats->values);
	close(fd);
	return found;
}

void stats_free(struct stats *stats)
{
	free(stats->values);
	free(stats->names);
}

bool stats_find(const struct stats *stats, const char *name, uint64_t *value)
{
	const char *names = (const char *)stats->names->data;

	for (size_t i = 0; i < stats->names->len; i++) {
		if (!strncmp(names + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN)) {
			*value = stats->values->data[i];
			return true;
		}
	}
	return false;
}
