// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/rtnetlink.h>
#include <netinet/ip.h>
#include <string.h>

#include "doctor/cm.h"
#include "doctor/lossless.h"
#include "doctor/path.h"
#include "doctor/report.h"
#include "doctor/survey.h"
#include "dscp.h"

/* The transport's bytes in addition to a full payload: BTH, RETH, an immediate and the ICRC */
#define TRANSPORT_LEN	36

static const char *dev_of(const struct survey *s)
{
	return *s->here.dev ? s->here.dev : NULL;
}

static const char *listen_advice(const struct survey *s)
{
	return textf("Start \"weirctl doctor listen %s\" there, as root.",
		     text_address(&s->route.source));
}

static const struct arrival *arrival_of(const struct survey *s)
{
	static const struct arrival unwatched;

	return s->no_answer ? &unwatched : &s->answer.arrival;
}

/* Is there a route, and an address to send from? */
static bool check_route(struct survey *s)
{
	const char *peer = text_address(&s->peer);
	int ret = route_get(&s->peer, &s->route);

	if (ret == -ENETUNREACH) {
		add_finding("no-route", NULL, "There is no route to %s.", peer);
		suggest_fix(HERE, textf("ip route add %s via GATEWAY", peer));
	} else if (ret) {
		add_finding("no-route", NULL,
			    "A route or a rule of this host refuses RoCE to %s. See \"ip rule\" and \"ip route\".",
			    peer);
	} else if (s->route.type == RTN_LOCAL) {
		add_finding("address-clash", NULL,
			    "%s is an address of this host, so packets for a peer that has it never leave. One of the two needs another.",
			    peer);
	} else if (!is_host_address(&s->route.source)) {
		add_finding("no-gid", NULL, "This host has no address from which to reach %s.",
			    peer);
		suggest_fix(HERE, "ip address add ADDRESS/LENGTH dev NETDEV");
	} else {
		return true;
	}
	return false;
}

static void explain_no_gid(const struct rdma_host *host, const struct survey *s)
{
	struct link link;

	link_get(s->route.ifindex, &link);
	add_finding("no-gid", link.name,
		    "The route to %s leaves by %s from %s, which is no GID of a weir device. If that is the wrong netdev, mend the route instead.",
		    text_address(&s->peer), link.name, text_address(&s->route.source));
	if (link.ethernet)
		suggest_fix(HERE, link_add_command(host, text_quoted(link.name)));
}

static bool peer_is_alive(const struct survey *s)
{
	return s->ping.type == REPLY_ECHO || !s->cm || s->tcp_alive ||
	       (s->refusal.type && IN6_ARE_ADDR_EQUAL(&s->refusal.from, &s->peer));
}

/* A healthy peer may ignore TCP and never answers a probe, so only pings and CM requests count. */
static bool peer_was_asked(const struct survey *s)
{
	return s->may_ping || s->cm == -ETIMEDOUT;
}

static void explain_silence(const struct survey *s)
{
	const struct reply *error = s->ping.type ? &s->ping : &s->refusal;
	const char *peer = text_address(&s->peer);

	if (!s->route.has_gateway)
		add_finding("peer-unreachable", dev_of(s),
			    "Nothing comes back from %s, which is sought on this link. If it is really at another site, its prefix is in use on both sides, and one of them needs another.",
			    peer);
	else if (error->type)
		add_finding("peer-unreachable", dev_of(s), "%s says that %s cannot be reached.",
			    text_address(&error->from), peer);
	else
		add_finding("peer-unreachable", dev_of(s),
			    "Nothing comes back from %s. It is off, it has no route back, or a firewall drops everything.",
			    peer);
	suggest_fix(ON_PATH, NULL);
}

static void report_blocked(const struct survey *s, enum place where, const struct in6_addr *who,
			   const char *what)
{
	static const char *const chains[] = {
		[HERE] = "OUTPUT", [AT_PEER] = "INPUT", [ON_PATH] = "FORWARD",
	};

	add_finding("udp-blocked", dev_of(s), "%s %s Let UDP port %d through, in both directions.",
		    text_address(who), what, ROCE_PORT);
	suggest_fix(where, textf("%s -I %s -p udp --dport %d -j ACCEPT",
				 is_ipv4(&s->peer) ? "iptables" : "ip6tables", chains[where],
				 ROCE_PORT));
}

static bool peer_lacks_device(const struct survey *s)
{
	if (!s->no_answer)
		return !*s->answer.end.dev;
	return s->refusal.type == REPLY_NO_PORT && IN6_ARE_ADDR_EQUAL(&s->refusal.from, &s->peer);
}

static void explain_no_cm(const struct survey *s)
{
	const char *advice = s->cm == -ENOENT ? " Load rdma_ucm." : "";

	not_checked("udp", "Whether UDP port 4791 gets through both ways: %s: %s.%s", CM_DEVICE,
		    strerror(-s->cm), advice);
}

static void check_udp(const struct survey *s)
{
	const struct arrival *arrival = arrival_of(s);
	const char *peer = text_address(&s->peer);

	if (!s->cm)
		return;

	if (s->probe_error == EPERM) {
		report_blocked(s, HERE, &s->route.source,
			       "is kept from sending RoCE by its firewall.");
	} else if (peer_lacks_device(s) && s->answer.end.qos.is_swdcb && !s->no_answer) {
		not_checked("udp",
			    "%s has a swdcb port but no weir device, and is taken for a switch.",
			    peer);
	} else if (peer_lacks_device(s)) {
		add_finding("peer-no-device", dev_of(s),
			    "%s has no RoCE device for that address%s.",
			    peer, s->no_answer ? ", or its firewall rejects UDP port 4791" : "");
		suggest_fix(AT_PEER, textf("weirctl doctor %s", text_address(&s->route.source)));
	} else if (s->refusal.type) {
		report_blocked(s,
			       IN6_ARE_ADDR_EQUAL(&s->refusal.from, &s->peer) ? AT_PEER : ON_PATH,
			       &s->refusal.from, "refuses RoCE packets.");
	} else if (arrival->watched && !arrival->seen && !s->probe_error) {
		report_blocked(s, ON_PATH, &s->peer,
			       "gets other packets, but RoCE is dropped on the way.");
	} else if (s->cm != -ETIMEDOUT) {
		explain_no_cm(s);
	} else if (arrival->seen) {
		report_blocked(s, AT_PEER, &s->peer,
			       "does not answer, though RoCE reaches the netdev there. Its firewall drops it, or something drops the answer.");
	} else {
		report_blocked(s, AT_PEER, &s->peer,
			       "is up, but does not answer RoCE. A firewall drops it, there or on the way, or no device has that address. A listener there would tell which.");
	}
}

static void report_small_path(const struct survey *s, uint32_t mtu, const char *evidence)
{
	add_finding("path-mtu", s->here.dev,
		    "The active MTU of %u makes packets of %u bytes, but %s. Raise the MTU along the path, or lower it at both ends.",
		    active_mtu(s->here.mtu), s->packet_size, evidence);
	suggest_fix(HERE, textf("ip link set dev %s mtu %u", text_quoted(s->here.netdev), mtu));
}

/* Returns true if the active MTU is too large. */
static bool check_mtu(const struct survey *s)
{
	bool route_is_small = s->route.mtu && s->route.mtu < s->packet_size;

	if (s->path_mtu && s->path_mtu < s->packet_size) {
		report_small_path(s, s->path_mtu, s->too_big.mtu == s->path_mtu ?
				  textf("%s passes only %u", text_address(&s->too_big.from),
					s->path_mtu) :
				  textf("those get no answer, while ones of %u do", s->path_mtu));
	} else if (route_is_small && s->route.learnt && s->path_mtu) {
		add_finding("path-mtu", s->here.dev,
			    "The path carries packets of %u bytes, but Linux remembers an MTU of %u for it.",
			    s->packet_size, s->route.mtu);
		suggest_fix(HERE, is_ipv4(&s->peer) ? "ip route flush cache" :
						      "ip -6 route flush cache");
	} else if (route_is_small) {
		report_small_path(s, s->route.mtu, textf("the route's MTU is %u", s->route.mtu));
	} else {
		if (!s->path_mtu)
			not_checked("mtu", !s->packet_size ?
				    "The active MTU is not known in this namespace." :
				    !s->may_ping ? "The path's MTU: this user may not ping." :
						   "The path's MTU: the peer does not answer pings.");
		return false;
	}
	return true;
}

/*
 * Returns a phrase that says where the traffic class was seen changed, or NULL, and sets
 * *@tos to the value seen. The best evidence is a router's ICMP error, then the
 * listener's report, then a ping's echo.
 */
static const char *find_tos_change(const struct survey *s, const struct reply *router,
				   bool (*changed)(uint8_t sent, uint8_t seen), uint8_t *tos)
{
	const struct arrival *arrival = arrival_of(s);

	if (router->type) {
		*tos = router->tos;
		return textf("RoCE reaches %s", text_address(&router->from));
	}
	if (arrival->seen) {
		*tos = arrival->tos;
		return changed(s->tos, *tos) ? "RoCE reaches the peer" : NULL;
	}
	*tos = s->marked.tos;
	return s->marked.type == REPLY_ECHO && changed(s->tos, *tos) ? "A ping comes back" : NULL;
}

static void explain_unseen_bits(const struct survey *s)
{
	bool echoed = s->marked.type == REPLY_ECHO;

	if (!arrival_of(s)->seen)
		not_checked("bits", "The DSCP and ECN with which RoCE reaches the peer%s. %s",
			    echoed ? ", though a ping keeps them" : "", listen_advice(s));
	else if (echoed &&
		 (dscp_differs(s->tos, s->marked.tos) || ecn_is_lost(s->tos, s->marked.tos)))
		not_checked("bits",
			    "RoCE reaches the peer with its DSCP and ECN, but a ping comes back without. Run doctor the other way too.");
}

static void check_bits(const struct survey *s)
{
	const char *dscp, *ecn;
	uint8_t tos;

	dscp = find_tos_change(s, &s->dscp_changed, dscp_differs, &tos);
	if (dscp) {
		add_finding("dscp-changed", dev_of(s),
			    "%s with DSCP %u in place of %u, and so loses its priority. Have the switches and tunnels before that point trust the DSCP.",
			    dscp, tos >> DSCP_SHIFT, s->tos >> DSCP_SHIFT);
		suggest_fix(ON_PATH, NULL);
	}

	ecn = find_tos_change(s, &s->ecn_cleared, ecn_is_lost, &tos);
	if (ecn) {
		add_finding("ecn-cleared", dev_of(s),
			    "%s with its ECN bits cleared, so congestion drops packets where it could mark them. Have whatever rewrites the traffic class before that point keep its two low bits.",
			    ecn);
		suggest_fix(ON_PATH, NULL);
	}

	if (!dscp && !ecn)
		explain_unseen_bits(s);
}

static void check_survey(const struct survey *s)
{
	bool mtu_reported = false;

	if (*s->here.dev) {
		check_udp(s);
		mtu_reported = check_mtu(s);
	}
	check_bits(s);

	if (s->no_answer)
		not_checked("peer-settings",
			    "The peer's addresses and settings. On its TCP port %d: %s. %s",
			    ROCE_PORT, s->no_answer, listen_advice(s));
	else
		compare_ends(&s->here, &s->answer.end, s->tos >> DSCP_SHIFT, mtu_reported);
}

/* Chooses the traffic class and the packet size to test with, to match real RoCE traffic. */
static void plan_probes(struct survey *s, int dscp)
{
	const struct end *here = &s->here;

	dscp = dscp_in_use(here->dev, dscp);
	if (dscp == ANY_DSCP)
		dscp = likely_dscp(&here->qos);
	s->tos = dscp << DSCP_SHIFT;
	if (!*here->dev || here->dcqcn.rp_prios & BIT(prio_of(&here->qos.mapping, dscp)))
		s->tos |= IPTOS_ECN_ECT0;
	if (here->mtu)
		s->packet_size = ip_header_len(&s->peer) + UDP_LEN + TRANSPORT_LEN +
				 active_mtu(here->mtu);
}

static bool find_local_end(const struct rdma_host *host, struct survey *s)
{
	const struct doctor_dev *device;

	if (!check_route(s))
		return false;

	device = end_get(host, &s->route, &s->here);
	if (!device && host->count)
		explain_no_gid(host, s);
	if (!device)
		not_checked("udp", "UDP port 4791 and the MTU: no weir device faces the peer.");
	return !device || device->rdma->active;
}

const char *check_path(const struct rdma_host *host, const struct in6_addr *peer, int dscp)
{
	struct survey s = { .peer = *peer };

	if (!find_local_end(host, &s)) {
		not_checked("path", "The path and the peer: no packet can be sent there.");
		return "";
	}

	plan_probes(&s, dscp);
	survey_run(&s);
	if (peer_is_alive(&s)) {
		check_survey(&s);
	} else if (!peer_was_asked(&s)) {
		not_checked("path",
			    "The path and the peer: this user could send neither a ping nor an RDMA CM request. Run doctor as root.");
	} else {
		explain_silence(&s);
		not_checked("path", "The rest of the path and the peer: it does not answer.");
	}

	if (!s.link_rtt)
		return "";
	check_delay(&s.here.qos, s.link_rtt);
	return textf("%s", s.here.qos.netdev);
}
