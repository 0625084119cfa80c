// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "parts.h"
#include "search.h"

/* Searches the file and the host. Returns the "link add" of the device found, if it has one. */
static const struct statement *search_all(struct search *search, const struct script *script,
					  const struct host *host, enum kind kind)
{
	const struct statement *link = NULL;

	for (const struct statement *each = script->first; each; each = each->next) {
		if (each->verb != VERB_LINK || each->link.kind != kind)
			continue;
		search_consider(search, each->dev);
		if (search->found == each->dev)
			link = each;
	}

	if (kind == KIND_WEIR)
		search_weir_devs(search, host);
	else
		search_netdevs(search, host);
	return link && !strcmp(link->dev, search->found) ? link : NULL;
}

/* The netdev of the weir device @name, or NULL if it has none in this namespace */
static const char *netdev_of_weir(const struct script *script, const struct host *host,
				  const char *name)
{
	struct search search = { name };
	const struct statement *link = search_all(&search, script, host, KIND_WEIR);
	const struct rdma_dev *dev;

	if (link)
		return link->link.netdev;
	dev = search.found ? rdma_devs_find(&host->rdma, search.found) : NULL;
	return dev && *dev->netdev ? dev->netdev : NULL;
}

/* The host's spelling of the netdev @name, or NULL if there is no such netdev */
static const char *name_on_host(const struct host *host, const char *name)
{
	struct search search = { name };

	search_netdevs(&search, host);
	return search.found;
}

/* The netdev that a statement sets, or puts its device on, or NULL */
static const char *netdev_of(const struct script *script, const struct host *host,
			     const struct statement *statement)
{
	const char *netdev, *present;

	if (statement->verb == VERB_CC)
		netdev = netdev_of_weir(script, host, statement->dev);
	else if (statement->verb == VERB_LINK)
		netdev = statement->link.netdev;
	else
		return statement->dev;

	present = netdev && !makes_port(statement) ? name_on_host(host, netdev) : NULL;
	if (present && host_netdev_named(host, present)->is_vlan)
		return host_below_vlans(host, host_netdev_named(host, present))->name;
	return netdev;
}

/* If @name is a port, in the file or on the host, returns its lower netdev. Otherwise @name. */
static const char *below_port(const struct script *script, const struct host *host,
			      const char *name)
{
	struct search search = { name };
	const struct statement *link = search_all(&search, script, host, KIND_PORT);
	const struct host_netdev *netdev;

	if (link)
		return link->link.netdev;
	netdev = search.found ? host_netdev_named(host, search.found) : NULL;
	if (netdev && netdev->is_port && host_netdev_at(host, netdev->lower))
		return host_netdev_at(host, netdev->lower)->name;
	return name;
}

static void find_base(const struct script *script, const struct host *host,
		      struct statement *statement)
{
	const char *netdev = netdev_of(script, host, statement), *present = NULL;

	if (netdev) {
		netdev = below_port(script, host, netdev);
		present = name_on_host(host, netdev);
	}
	statement->waits = netdev && !present;
	snprintf(statement->base, sizeof(statement->base), "%s",
		 present ?: netdev ?: statement->dev);
}

const struct statement *parts_find(struct script *script, const struct host *host)
{
	const struct statement *waiting = NULL;

	for (struct statement *each = script->first; each; each = each->next) {
		find_base(script, host, each);
		if (each->waits && !waiting)
			waiting = each;
	}
	return waiting;
}

bool parts_split_off(struct script *script, struct script *part, bool any)
{
	struct statement **from = &script->first, **to = &part->first;
	const char *base;

	*part = (struct script){};
	while (*from && (*from)->waits && !any)
		from = &(*from)->next;
	if (!*from)
		return false;

	for (base = (*from)->base; *from;) {
		struct statement *statement = *from;

		if (strcmp(statement->base, base)) {
			from = &statement->next;
			continue;
		}
		*from = statement->next;
		*to = statement;
		to = &statement->next;
	}
	*to = NULL;
	return true;
}
