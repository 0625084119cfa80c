// SPDX-License-Identifier: GPL-2.0
/* Counters of `ethtool -S`, read from any namespace at the cost of one ioctl. */

#include <fcntl.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "flows.h"

#define MAX_COUNTERS	16

struct probe {
	const char *namespace;
	const char *netdev;
	int socket;
	struct ethtool_stats *stats;
	const char *names[MAX_COUNTERS];
	int indices[MAX_COUNTERS];
	int count;
};

static struct probe *probes;
static int nr_probes;

static int socket_in(const char *namespace)
{
	int home = open("/proc/self/ns/net", O_RDONLY), there, fd;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/run/netns/%s", namespace);
	there = open(path, O_RDONLY);
	if (there < 0 || setns(there, CLONE_NEWNET))
		err(EXIT_TROUBLE, "%s", path);
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0 || setns(home, CLONE_NEWNET))
		err(EXIT_TROUBLE, "a socket in %s", namespace);
	close(there);
	close(home);
	return fd;
}

static void ask(const struct probe *probe, void *command)
{
	struct ifreq request = { .ifr_data = command };

	snprintf(request.ifr_name, IFNAMSIZ, "%s", probe->netdev);
	if (ioctl(probe->socket, SIOCETHTOOL, &request))
		err(EXIT_TROUBLE, "%s in %s", probe->netdev, probe->namespace);
}

static int find_name(const struct ethtool_gstrings *strings, const char *name)
{
	for (uint32_t i = 0; i < strings->len; i++)
		if (!strncmp((const char *)strings->data + i * ETH_GSTRING_LEN, name,
			     ETH_GSTRING_LEN))
			return i;
	errx(EXIT_TROUBLE, "there is no counter %s", name);
}

void probes_add(char *spec)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_gstrings *strings;
	struct probe probe = {};

	probe.namespace = strsep(&spec, "/");
	probe.netdev = strsep(&spec, "/");
	if (!spec)
		errx(EXIT_TROUBLE, "-c takes NAMESPACE/NETDEV/NAME,...");
	probe.socket = socket_in(probe.namespace);

	ask(&probe, &info);
	strings = need(calloc(1, sizeof(*strings) + info.n_stats * ETH_GSTRING_LEN), "calloc");
	strings->cmd = ETHTOOL_GSTRINGS;
	strings->string_set = ETH_SS_STATS;
	strings->len = info.n_stats;
	ask(&probe, strings);
	for (; spec; probe.count++) {
		if (probe.count == MAX_COUNTERS)
			errx(EXIT_TROUBLE, "one -c takes at most %d counters", MAX_COUNTERS);
		probe.names[probe.count] = strsep(&spec, ",");
		probe.indices[probe.count] = find_name(strings, probe.names[probe.count]);
	}
	free(strings);

	probe.stats = need(calloc(1, sizeof(*probe.stats) + info.n_stats * sizeof(uint64_t)),
			   "calloc");
	probe.stats->cmd = ETHTOOL_GSTATS;
	probe.stats->n_stats = info.n_stats;
	probes = need(reallocarray(probes, nr_probes + 1, sizeof(probe)), "reallocarray");
	probes[nr_probes++] = probe;
}

void probes_print_names(FILE *csv)
{
	for (const struct probe *probe = probes; probe < probes + nr_probes; probe++)
		for (int i = 0; i < probe->count; i++)
			fprintf(csv, ",%s/%s/%s", probe->namespace, probe->netdev, probe->names[i]);
}

void probes_print_values(FILE *csv)
{
	for (const struct probe *probe = probes; probe < probes + nr_probes; probe++) {
		ask(probe, probe->stats);
		for (int i = 0; i < probe->count; i++)
			fprintf(csv, ",%llu", probe->stats->data[probe->indices[i]]);
	}
}
