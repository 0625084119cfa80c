// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "search.h"

void search_consider(struct search *search, const char *name)
{
	if (search->exact || strcasecmp(name, search->wanted))
		return;
	search->exact = !strcmp(name, search->wanted);
	if (search->exact || !search->found)
		search->found = name;
	else if (strcmp(name, search->found))
		search->other_match = name;
}

void search_netdevs(struct search *search, const struct host *host)
{
	const struct host_netdev *named = host_netdev_named(host, search->wanted);

	if (named && !search->exact)
		*search = (struct search){ search->wanted, true, named->name };
	for (size_t i = 0; i < host->nr_netdevs; i++)
		search_consider(search, host->netdevs[i].name);
}

void search_weir_devs(struct search *search, const struct host *host)
{
	for (size_t i = 0; i < host->rdma.count; i++)
		if (host->rdma.dev[i].is_weir)
			search_consider(search, host->rdma.dev[i].name);
}
