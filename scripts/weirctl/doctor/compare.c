// SPDX-License-Identifier: GPL-2.0
/* Compares the two ends of the path, for settings that disagree and addresses that clash. */
#include "doctor/end.h"
#include "doctor/report.h"

/* A netdev with a smaller MTU loses its IPv6 addresses. */
#define LEAST_SAFE_MTU	1280

static void compare_mtus(const struct end *here, const struct end *peer)
{
	const struct end *larger = here->mtu > peer->mtu ? here : peer;
	const struct end *smaller = larger == here ? peer : here;
	const struct end *model = smaller->mtu < LEAST_SAFE_MTU ? larger : smaller;
	const struct end *other = model == here ? peer : here;

	if (!here->mtu || !peer->mtu || active_mtu(here->mtu) == active_mtu(peer->mtu))
		return;

	add_finding("mtu-mismatch", here->dev,
		    "The active MTU is %u here and %u at the peer, which fails the connections that are made with the larger.",
		    active_mtu(here->mtu), active_mtu(peer->mtu));
	suggest_fix(other == here ? HERE : AT_PEER,
		    textf("ip link set dev %s mtu %u", text_quoted(other->netdev), model->mtu));
}

static void compare_dcqcn(const struct end *here, const struct end *sender,
			  const struct end *receiver, unsigned int dscp)
{
	if (!(sender->dcqcn.rp_prios & BIT(prio_of(&sender->qos.mapping, dscp))) ||
	    receiver->dcqcn.np_prios & BIT(prio_of(&receiver->qos.mapping, dscp)))
		return;

	add_finding("dcqcn-mismatch", here->dev,
		    "%s sends ECN-capable packets with DSCP %u, but %s answers no mark with a CNP, so marks slow nobody down.",
		    sender == here ? "This host" : "The peer", dscp,
		    sender == here ? "the peer" : "this host");
	suggest_fix(receiver == here ? HERE : AT_PEER,
		    textf("weirctl cc set dev %s %s", text_quoted(receiver->dev),
			  receiver->dcqcn.rp_prios ? "np all" : "dcqcn on"));
}

static void compare_pfc(const struct qos *here, const struct qos *peer)
{
	const struct qos *model = peer, *other = here;

	if (here->pfc == peer->pfc)
		return;

	/*
	 * Suggest copying the peer's PFC setting to this host. Suggest the reverse if
	 * this host cannot or must not have PFC, or if the peer has none and could have
	 * it.
	 */
	if (!here->has_dcb || here->boundary || (!peer->pfc && peer->has_dcb && !peer->boundary)) {
		model = here;
		other = peer;
	}
	add_finding("pfc-mismatch", here->netdev,
		    "PFC is %s%s here and %s%s at the peer, so pauses are ignored and packets dropped.",
		    here->pfc ? "on for " : "", text_prios(here->pfc), peer->pfc ? "on for " : "",
		    text_prios(peer->pfc));
	suggest_fix(other == here ? HERE : AT_PEER,
		    model->boundary && other->is_swdcb ?
		    textf("weirctl port set dev %s boundary on", text_quoted(other->netdev)) :
		    textf("weirctl qos set dev %s pfc %s", text_quoted(other->netdev),
			  text_prios(model->pfc)));
}

static void compare_mappings(const struct qos *here, const struct qos *peer)
{
	const struct qos *model = peer, *other = here;
	int dscp = disputed_dscp(here, peer);

	if (dscp < 0 || !here->has_dcb || !peer->has_dcb || here->boundary || peer->boundary)
		return;

	if (!(peer->pfc & BIT(prio_of(&peer->mapping, dscp)))) {
		model = here;
		other = peer;
	}

	add_finding("map-mismatch", here->netdev,
		    "DSCP %d has priority %u here and %u at the peer, so a pause stops the wrong traffic.",
		    dscp, prio_of(&here->mapping, dscp), prio_of(&peer->mapping, dscp));
	suggest_fix(other == here ? HERE : AT_PEER, copy_mapping_command(other, model));
}

/* PFC works hop by hop, so the ports are compared only if no router lies between them. */
static void compare_ports(const struct end *here, const struct end *peer)
{
	const struct qos *ours = &here->qos, *theirs = &peer->qos;

	if (here->has_gateway || peer->has_gateway) {
		if (ours->pfc)
			not_checked("neighbour",
				    "Whether the router at the other end of %s has the same PFC and map. Name that router as the peer.",
				    ours->netdev);
		return;
	}

	compare_pfc(ours, theirs);
	compare_mappings(ours, theirs);
	if (ours->pfc && theirs->pfc && ours->is_swdcb && theirs->is_swdcb &&
	    ours->speed != theirs->speed)
		not_checked("rate",
			    "Pauses are timed at %s here and %s at the peer. That is wrong unless a bridge lies between, which doctor cannot see.",
			    text_quantity(&in_kbps, ours->speed),
			    text_quantity(&in_kbps, theirs->speed));
}

static bool is_in_prefix(const struct in6_addr *addr, const struct address *prefix)
{
	if (is_ipv4(addr) != is_ipv4(&prefix->addr))
		return false;
	for (unsigned int bit = 0; bit < prefix->prefix_len; bit++)
		if ((addr->s6_addr[bit / 8] ^ prefix->addr.s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

static const char *text_prefix(const struct address *address)
{
	return textf("%s/%u", text_address(&address->addr),
		     address->prefix_len - (is_ipv4(&address->addr) ? 96 : 0));
}

static void suggest_address_del(enum place where, const struct address *address)
{
	suggest_fix(where, textf("ip address del %s dev %s", text_prefix(address),
				 text_quoted(address->netdev)));
}

/* A more specific route through a gateway may already have resolved a prefix clash. */
static bool is_routed_on_link(const struct in6_addr *addr)
{
	struct route route;

	return !route_get(addr, &route) && !route.has_gateway;
}

static bool compare_address(const struct address *ours, const struct address *theirs, bool routed)
{
	/* Two hosts may well have the same private bridge, as long as RoCE is not on it. */
	if (!ours->on_path && !theirs->on_path)
		return false;

	if (IN6_ARE_ADDR_EQUAL(&ours->addr, &theirs->addr)) {
		add_finding("address-clash", ours->netdev,
			    "The peer has %s too, so packets for it stay where they are.",
			    text_address(&ours->addr));
	} else if (routed && is_in_prefix(&theirs->addr, ours) &&
		   is_routed_on_link(&theirs->addr)) {
		add_finding("prefix-clash", ours->netdev,
			    "%s is on this side of the router and %s on the other, so each is sought on the wrong link. One side needs another prefix.",
			    text_prefix(ours), text_prefix(theirs));
	} else {
		return false;
	}

	/*
	 * Do not suggest deleting a local address that is off the path. The administrator
	 * may be logged in through it, and the only evidence is the peer's
	 * unauthenticated answer.
	 */
	if (!ours->on_path)
		suggest_fix(HERE, NULL);
	else if (!theirs->on_path)
		suggest_address_del(AT_PEER, theirs);
	else
		suggest_address_del(HERE, ours);
	return true;
}

static void compare_addresses(const struct end *here, const struct end *peer)
{
	for (size_t i = 0; i < here->nr_addresses; i++)
		for (size_t j = 0; j < peer->nr_addresses; j++)
			if (compare_address(&here->address[i], &peer->address[j],
					    here->has_gateway && peer->has_gateway))
				break;

	if (here->more_addresses || peer->more_addresses)
		not_checked("addresses", "Only %d addresses of each end were compared.",
			    MAX_ADDRESSES);
}

void compare_ends(const struct end *here, const struct end *peer, unsigned int dscp,
		  bool mtu_reported)
{
	compare_addresses(here, peer);
	compare_ports(here, peer);
	if (!*here->dev || !*peer->dev)
		return;

	if (!mtu_reported)
		compare_mtus(here, peer);
	compare_dcqcn(here, here, peer, dscp);
	compare_dcqcn(here, peer, here, dscp);
}
