// SPDX-License-Identifier: GPL-2.0
/* Counters of `ethtool -S`, read from any namespace at the cost of one ioctl. */

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "flows.h"

#define MAX_COUNTERS	16

/* The counters of one netdev, from one -c option */
struct counter_set {
	const char *namespace;
	const char *netdev;
	int socket;
	struct ethtool_stats *stats;
	const char *names[MAX_COUNTERS];
	int indices[MAX_COUNTERS];
	int count;
};

static struct counter_set *sets;
static int nr_sets;

static int socket_in(const char *namespace)
{
	int fd;

	netns_enter(namespace);
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0)
		err(EXIT_TROUBLE, "a socket in %s", namespace);
	netns_leave();
	return fd;
}

static void ethtool_ioctl(const struct counter_set *set, void *command)
{
	struct ifreq request = { .ifr_data = command };

	snprintf(request.ifr_name, IFNAMSIZ, "%s", set->netdev);
	if (ioctl(set->socket, SIOCETHTOOL, &request))
		err(EXIT_TROUBLE, "%s in %s", set->netdev, set->namespace);
}

static int find_name(const struct ethtool_gstrings *strings, const char *name)
{
	for (uint32_t i = 0; i < strings->len; i++)
		if (!strncmp((const char *)strings->data + i * ETH_GSTRING_LEN, name,
			     ETH_GSTRING_LEN))
			return i;
	errx(EXIT_TROUBLE, "there is no counter %s", name);
}

void counters_add(char *spec)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_gstrings *strings;
	struct counter_set set = {};

	set.namespace = strsep(&spec, "/");
	set.netdev = strsep(&spec, "/");
	if (!spec)
		errx(EXIT_TROUBLE, "-c takes NAMESPACE/NETDEV/NAME,...");
	set.socket = socket_in(set.namespace);

	ethtool_ioctl(&set, &info);
	strings = or_die(calloc(1, sizeof(*strings) + info.n_stats * ETH_GSTRING_LEN), "calloc");
	strings->cmd = ETHTOOL_GSTRINGS;
	strings->string_set = ETH_SS_STATS;
	strings->len = info.n_stats;
	ethtool_ioctl(&set, strings);
	for (; spec; set.count++) {
		if (set.count == MAX_COUNTERS)
			errx(EXIT_TROUBLE, "one -c takes at most %d counters", MAX_COUNTERS);
		set.names[set.count] = strsep(&spec, ",");
		set.indices[set.count] = find_name(strings, set.names[set.count]);
	}
	free(strings);

	set.stats = or_die(calloc(1, sizeof(*set.stats) + info.n_stats * sizeof(uint64_t)),
			   "calloc");
	set.stats->cmd = ETHTOOL_GSTATS;
	set.stats->n_stats = info.n_stats;
	sets = or_die(reallocarray(sets, nr_sets + 1, sizeof(set)), "reallocarray");
	sets[nr_sets++] = set;
}

void counters_print_names(FILE *csv)
{
	for (const struct counter_set *set = sets; set < sets + nr_sets; set++)
		for (int i = 0; i < set->count; i++)
			fprintf(csv, ",%s/%s/%s", set->namespace, set->netdev, set->names[i]);
}

void counters_print_values(FILE *csv)
{
	for (const struct counter_set *set = sets; set < sets + nr_sets; set++) {
		ethtool_ioctl(set, set->stats);
		for (int i = 0; i < set->count; i++)
			fprintf(csv, ",%llu", set->stats->data[set->indices[i]]);
	}
}
