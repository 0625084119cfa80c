// SPDX-License-Identifier: GPL-2.0
/*
 * A switch is a set of netdevs that forward to each other: the members of one bridge, or
 * the routed netdevs of one VRF. It is lossless only if every packet comes in by a port
 * that swdcb can still name when the packet leaves. drivers/net/swdcb/origin.c says how.
 */
#include <stdlib.h>

#include "array.h"
#include "doctor/forwarding.h"
#include "doctor/report.h"
#include "doctor/tc.h"
#include "dscp.h"

/* A netdev that a switch's packets pass */
struct hop {
	const struct netdev *dev;
	const struct netdev *upper;	/* NULL if the switch forwards from it directly */
	bool by_tc_index;		/* skb_iif will not name a packet's port */
	bool over_pfc;			/* it is a port with PFC, or has one below it */
};

struct hops {
	struct hop *hop;
	size_t count;
};

/* A netdev may belong to two switches, as in a bridge that routes, but is reported once. */
enum fault {
	NOT_A_PORT,
	OTHER_PFC,
	OTHER_MAP,
	INGRESS_FILTER,
	EGRESS_FILTER,
};

struct audit {
	const struct netdevs *all;
	uint8_t *faults;	/* for each netdev, a bit for each fault that has been reported */
};

static bool is_new_fault(struct audit *audit, const struct netdev *dev, enum fault fault)
{
	uint8_t *faults = &audit->faults[dev - audit->all->dev], before = *faults;

	*faults |= BIT(fault);
	return *faults != before;
}

/* A tunnel with no single remote end may use any netdev that has an address. */
static bool carries(const struct netdev *dev, const struct netdev *upper)
{
	if (upper->is_tunnel && !upper->lower)
		return dev->has_address && !dev->is_tunnel;
	return is_directly_below(dev, upper);
}

/* Adds @hop and what is below it, down to the ports. Returns whether any of those has PFC. */
static bool add_hops(const struct netdevs *all, struct hops *hops, struct hop hop)
{
	size_t index = hops->count;
	bool over_pfc = is_pfc_port(hop.dev);

	/* This also ends a loop, as when a tunnel's route leads through its own bridge. */
	for (const struct hop *known = hops->hop; known < hops->hop + hops->count; known++)
		if (known->dev == hop.dev && known->by_tc_index >= hop.by_tc_index)
			return known->over_pfc;

	/* swdcb looks through a VLAN, but through no other netdev that puts itself in skb_iif. */
	if (!hop.dev->qos.is_swdcb && !is_kind(hop.dev, "vlan") &&
	    (hop.dev->lower || hop.dev->is_tunnel || has_members(hop.dev)))
		hop.by_tc_index = true;
	hops->hop = array_grow(hops->hop, hops->count, sizeof(hop));
	hops->hop[hops->count++] = hop;

	for (const struct netdev *dev = all->dev; dev < all->dev + all->count; dev++)
		if (!hop.dev->qos.is_swdcb && dev->up && carries(dev, hop.dev))
			over_pfc |= add_hops(all, hops,
					     (struct hop){ dev, hop.dev, hop.by_tc_index });
	hops->hop[index].over_pfc = over_pfc;
	return over_pfc;
}

static const char *free_port_name(void)
{
	unsigned int number = 0;

	while (if_nametoindex(textf("dcb%u", number)))
		number++;
	return textf("dcb%u", number);
}

/* The commands that put a port like @model on @dev, in @dev's place */
static const char *add_port_command(const struct netdev *dev, const struct netdev *master,
				    const struct qos *model)
{
	const char *name = text_quoted(dev->name), *port = free_port_name();
	const char *set = textf("ip link set dev %s", name);
	const char *command = textf("ip link add link %s name %s type swdcb && %s pfc %s", name,
				    port, mapping_command(port, &model->mapping),
				    text_prios(model->pfc));

	/* A bond takes a netdev down as it releases it. */
	if (master)
		command = textf("%s nomaster && %s up && %s && ip link set dev %s master %s",
				set, set, command, port, text_quoted(master->name));
	command = textf("%s && ip link set dev %s up", command, port);
	if (master && has_members(master))
		return command;
	return textf("%s && ip address del %s dev %s && ip address add %s dev %s", command,
		     "ADDRESS/LENGTH", name, "ADDRESS/LENGTH", port);
}

static bool takes_packets_in(const struct hop *hop)
{
	const struct netdev *dev = hop->dev;

	/* Nothing says that a tunnel with no single remote end really uses this netdev. */
	if (hop->upper && hop->upper->is_tunnel && !hop->upper->lower)
		return false;
	return !dev->lower && !dev->is_tunnel && !has_members(dev) && !is_kind(dev, "dummy");
}

static void check_ingress(struct audit *audit, const struct hop *hop, const struct netdev *model)
{
	const struct netdev *dev = hop->dev, *master = netdevs_find(audit->all, dev->master);
	bool stacked = hop->upper && hop->upper->lower && !hop->upper->is_tunnel;
	const char *advice = "Put a port on it and move its addresses and routes there.";

	if (dev->qos.is_swdcb || !takes_packets_in(hop) || !is_new_fault(audit, dev, NOT_A_PORT))
		return;

	if (!dev->ethernet)
		advice = "Only an Ethernet netdev can have a port.";
	else if (stacked)
		advice = textf("Put a port on it, and make %s again on that port.",
			       hop->upper->name);
	else if (master && has_members(master))
		advice = textf("Put a port on it, and make that the member of %s.", master->name);
	else if (dev->routes)
		advice = textf("%s Or stop forwarding from it.", advice);

	add_finding("lossy-ingress", dev->name,
		    "Packets that come in by %s can be forwarded to %s, which has PFC. But %s is not a swdcb port, so their sender is not paused, and they are dropped when the buffer is full. %s",
		    dev->name, model->name, dev->name, advice);
	if (dev->ethernet && !stacked)
		suggest_fix(HERE, add_port_command(dev, master, &model->qos));
}

static void check_agreement(struct audit *audit, const struct netdev *port,
			    const struct netdev *model)
{
	const struct qos *qos = &port->qos;
	int dscp = disputed_dscp(qos, &model->qos);

	if (!qos->is_swdcb || qos->boundary)
		return;

	if (qos->pfc != model->qos.pfc && is_new_fault(audit, port, OTHER_PFC)) {
		add_finding("switch-pfc-mismatch", port->name,
			    "PFC is %s%s on this port and on for %s on %s, so a priority is lossless on only a part of the path between them. If that is meant, make this port a boundary.",
			    qos->pfc ? "on for " : "", text_prios(qos->pfc),
			    text_prios(model->qos.pfc), model->name);
		suggest_fix(HERE, textf("weirctl qos set dev %s pfc %s", text_quoted(port->name),
					text_prios(model->qos.pfc)));
	}
	if (dscp >= 0 && is_new_fault(audit, port, OTHER_MAP)) {
		add_finding("switch-map-mismatch", port->name,
			    "DSCP %d has priority %u on this port and %u on %s, so a packet that passes between them is dropped, or pauses the wrong traffic.",
			    dscp, prio_of(&qos->mapping, dscp), prio_of(&model->qos.mapping, dscp),
			    model->name);
		suggest_fix(HERE, copy_mapping_command(qos, &model->qos));
	}
}

static void check_filter(struct audit *audit, const struct netdev *dev, bool egress)
{
	const char *hook = egress ? "egress" : "ingress";

	if (!has_filter(dev->ifindex, egress) ||
	    !is_new_fault(audit, dev, egress ? EGRESS_FILTER : INGRESS_FILTER))
		return;

	add_finding("tc-filter", dev->name,
		    "A tc filter on its %s overwrites the tc_index of each packet that it accepts. Behind a bridge that routes, a bond, a VRF or a tunnel, swdcb needs that field to pause the packet's sender. Put the filter on the port's lower device instead.",
		    hook);
	suggest_fix(HERE, textf("tc filter del dev %s %s", text_quoted(dev->name), hook));
}

/* The port with PFC that most other ports agree with, or NULL */
static const struct netdev *find_model(const struct hops *hops)
{
	const struct netdev *model = NULL;
	size_t most = 0;

	for (const struct hop *hop = hops->hop; hop < hops->hop + hops->count; hop++) {
		const struct qos *qos = &hop->dev->qos;
		size_t votes = 0;

		if (!is_pfc_port(hop->dev))
			continue;
		for (const struct hop *peer = hops->hop; peer < hops->hop + hops->count; peer++)
			votes += peer->dev->qos.pfc == qos->pfc &&
				 disputed_dscp(qos, &peer->dev->qos) < 0;
		if (votes > most) {
			most = votes;
			model = hop->dev;
		}
	}
	return model;
}

static void check_hops(struct audit *audit, const struct hops *hops)
{
	const struct netdev *model = find_model(hops);
	bool needs_tc_index = false;

	if (!model)
		return;

	for (const struct hop *hop = hops->hop; hop < hops->hop + hops->count; hop++) {
		check_ingress(audit, hop, model);
		check_agreement(audit, hop->dev, model);
		if (hop->over_pfc && hop->by_tc_index) {
			needs_tc_index = true;
			check_filter(audit, hop->dev, false);
		}
	}
	for (const struct hop *hop = hops->hop; hop < hops->hop + hops->count; hop++)
		if (needs_tc_index && hop->over_pfc)
			check_filter(audit, hop->dev, true);
}

/* @master is a bridge or a VRF, or NULL for the netdevs that route outside any VRF. */
static void check_switch(struct audit *audit, const struct netdev *master)
{
	const struct netdevs *all = audit->all;
	bool bridges = master && is_kind(master, "bridge");
	unsigned int members = 0;
	struct hops hops = {};

	for (const struct netdev *dev = all->dev; dev < all->dev + all->count; dev++) {
		if (!dev->up || dev->master != (master ? master->ifindex : 0) ||
		    is_kind(dev, "dummy") || is_kind(dev, "vrf") || !(bridges || dev->routes))
			continue;
		members++;
		add_hops(all, &hops, (struct hop){ dev, NULL, master && !bridges });
	}
	if (members > 1)
		check_hops(audit, &hops);
	free(hops.hop);
}

static void check_tunnel(const struct netdevs *all, const struct netdev *tunnel)
{
	unsigned int dscp = tunnel->tos >> DSCP_SHIFT;
	struct hops hops = {};

	add_hops(all, &hops, (struct hop){ tunnel });
	for (const struct hop *hop = hops.hop; hop < hops.hop + hops.count; hop++) {
		const struct qos *qos = &hop->dev->qos;

		if (!is_pfc_port(hop->dev) || qos->pfc & BIT(prio_of(&qos->mapping, dscp)))
			continue;
		add_finding("tunnel-dscp", tunnel->name,
			    "The tunnel sends every packet with DSCP %u, for which %s has no PFC, so lossless traffic is lossy inside it.",
			    dscp, hop->dev->name);
		suggest_fix(HERE, textf("ip link set dev %s type %s tos inherit",
					text_quoted(tunnel->name), tunnel->kind));
		break;
	}
	free(hops.hop);
}

void check_forwarding(const struct netdevs *all)
{
	struct audit audit = { all, calloc(all->count + 1, sizeof(*audit.faults)) };

	if (!audit.faults)
		err(EXIT_REFUSED, "cannot check the netdevs");

	check_switch(&audit, NULL);
	for (const struct netdev *dev = all->dev; dev < all->dev + all->count; dev++) {
		if (dev->up && (is_kind(dev, "bridge") || is_kind(dev, "vrf")))
			check_switch(&audit, dev);
		if (dev->up && dev->sets_tos)
			check_tunnel(all, dev);
	}
	free(audit.faults);
}
