// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "doctor/inet.h"
#include "doctor/lossless.h"
#include "doctor/report.h"
#include "dscp.h"
#include "qos.h"

/* The DSCP that the manuals of NICs and switches use for RoCE */
#define USUAL_DSCP	26

/* The round trip of 500 km of fibre */
#define LONG_LINK_RTT	(5 * MSEC)

/* The part of swdcb's headroom that is reserved for batches in flight */
#define BATCH_ROOM	(192 << 10)

/* A bitmap of the DSCPs that are mapped to one of @prios, without the CNP's DSCP */
static uint64_t data_dscps(const struct qos *qos, uint8_t prios)
{
	uint64_t dscps = 0;

	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (qos->mapping.by_dscp[dscp] != UNMAPPED &&
		    prios & BIT(qos->mapping.by_dscp[dscp]))
			dscps |= 1ULL << dscp;
	return dscps & ~(1ULL << cnp_dscp_of(if_nametoindex(qos->netdev)));
}

unsigned int likely_dscp(const struct qos *qos)
{
	uint64_t dscps = data_dscps(qos, qos->pfc) ?: data_dscps(qos, ALL_PRIOS);

	return !dscps || dscps & 1ULL << USUAL_DSCP ? USUAL_DSCP : ffsll(dscps) - 1;
}

int dscp_in_use(const char *dev, int dscp)
{
	if (dscp > 0 || !*dev)
		return dscp;
	return (int)default_dscp(dev) ?: dscp;
}

static uint8_t data_prios(const struct qos *qos)
{
	uint64_t dscps = data_dscps(qos, ALL_PRIOS);
	uint8_t prios = BIT(qos->mapping.otherwise);

	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (dscps & 1ULL << dscp)
			prios |= BIT(qos->mapping.by_dscp[dscp]);
	return prios;
}

static void suggest_mapping(const struct qos *qos, unsigned int dscp, uint8_t prios)
{
	struct mapping mapping = qos->mapping;

	mapping.by_dscp[dscp] = ffs(prios) - 1;
	suggest_fix(HERE, mapping_command(qos->netdev, &mapping));
}

static void report_lossy_default(const struct qos *qos, const char *dev, unsigned int dscp)
{
	add_finding("pfc-unmapped", qos->netdev,
		    "The default traffic class of %s is DSCP %u, which has priority %u, but PFC is on for %s, so RoCE is lossy.",
		    dev, dscp, prio_of(&qos->mapping, dscp), text_prios(qos->pfc));
	if (data_dscps(qos, qos->pfc))
		suggest_fix(HERE, textf("weirctl cc set dev %s traffic-class %u", text_quoted(dev),
					likely_dscp(qos) << DSCP_SHIFT));
	else
		suggest_mapping(qos, dscp, qos->pfc & data_prios(qos) ?: qos->pfc);
}

/* @dev is the weir device on the netdev, or "". */
static void check_mapping(const struct qos *qos, const char *dev, int named)
{
	uint8_t cnp = BIT(prio_of(&qos->mapping, cnp_dscp_of(if_nametoindex(qos->netdev))));
	uint8_t roce = data_prios(qos);
	uint8_t idle = qos->pfc & ~roce & ~qos->app_prios;
	int dscp = dscp_in_use(dev, named);
	bool lossy = dscp != ANY_DSCP && !(qos->pfc & BIT(prio_of(&qos->mapping, dscp)));

	if (lossy && dscp != named) {
		report_lossy_default(qos, dev, dscp);
	} else if (lossy) {
		add_finding("pfc-unmapped", qos->netdev,
			    "DSCP %d has priority %u, but PFC is on for %s, so RoCE is lossy.",
			    dscp, prio_of(&qos->mapping, dscp), text_prios(qos->pfc));
		suggest_mapping(qos, dscp, qos->pfc & roce ?: qos->pfc);
	} else if (idle && !(qos->pfc & roce)) {
		add_finding("pfc-unmapped", qos->netdev,
			    "PFC is on for priority %s, to which no RoCE data is mapped, so RoCE is lossy.",
			    text_prios(idle));
		suggest_mapping(qos, likely_dscp(qos), idle);
	} else if (idle & ~cnp) {
		add_finding("pfc-unmapped", qos->netdev,
			    "PFC is on for priority %s, to which nothing is mapped.",
			    text_prios(idle & ~cnp));
		suggest_fix(HERE, textf("weirctl qos set dev %s pfc %s", text_quoted(qos->netdev),
					text_prios(qos->pfc & ~(idle & ~cnp))));
	}
}

static const char *device_on(const struct rdma_host *host, const char *netdev)
{
	for (size_t i = 0; i < host->count; i++)
		if (!strcmp(host->device[i].rdma->netdev, netdev))
			return host->device[i].rdma->name;
	return "";
}

static bool has_routable_gid(const struct rdma_host *host, const char *netdev)
{
	for (size_t i = 0; i < host->count; i++) {
		const struct gid_table *gids = &host->device[i].gids;

		for (size_t j = 0; j < gids->count; j++)
			if (gids->gid[j].state == GID_USABLE &&
			    !IN6_IS_ADDR_LINKLOCAL(&gids->gid[j].addr) &&
			    !strcmp(gids->gid[j].netdev, netdev))
				return true;
	}
	return false;
}

/* A switch, or a port below a VLAN, needs no DSCP entry: the VLAN tag can carry the priority. */
static bool may_trust_tags(const struct rdma_host *host, const struct qos *qos)
{
	return !data_dscps(qos, ALL_PRIOS) && !has_routable_gid(host, qos->netdev);
}

static void check_marking(const struct qos *qos, unsigned int prio)
{
	const struct thresholds *limits = &qos->prio[prio];
	/* Suggest thresholds that have the same ratios to XOFF as the defaults have. */
	uint32_t kmax = MAX(limits->xoff * 6ULL / 7, 1), kmin = MAX(kmax / 3, 1);

	if (!limits->ecn || limits->kmax <= limits->xoff)
		return;

	add_finding("ecn-above-xoff", qos->netdev,
		    "Priority %u marks from %s to %s but pauses at %s, so the link stops before the senders have been slowed.",
		    prio, text_quantity(&in_bytes, limits->kmin),
		    text_quantity(&in_bytes, limits->kmax), text_quantity(&in_bytes, limits->xoff));
	suggest_fix(HERE, textf("weirctl port set dev %s prio %u kmin %u kmax %u",
				text_quoted(qos->netdev), prio, MIN(limits->kmin, kmin), kmax));
}

static void report_long_link(const struct qos *qos, const char *evidence)
{
	add_finding("pfc-long-link", qos->netdev,
		    "PFC is on, and %s. A pause acts too late there, and lets a storm pass from one site to the other. End it at both ends of the link.",
		    evidence);
	suggest_fix(HERE, textf(qos->is_swdcb ? "weirctl port set dev %s boundary on" :
						"weirctl qos set dev %s pfc off",
				text_quoted(qos->netdev)));
}

void check_delay(const struct qos *qos, uint32_t rtt)
{
	uint64_t needed = (uint64_t)qos->speed * rtt / (8 * MSEC) + BATCH_ROOM;

	if (rtt >= LONG_LINK_RTT)
		report_long_link(qos,
				 textf("the link's round trip is %.1f ms", (double)rtt / MSEC));

	if (!qos->is_swdcb) {
		not_checked("headroom", "%s does not tell its headroom.", qos->netdev);
	} else if (needed > room_above_xoff(qos)) {
		add_finding("low-headroom", qos->netdev,
			    "In the link's round trip of %.1f ms, %ju KiB can still arrive after a pause, but there is room for %u.",
			    (double)rtt / MSEC, (uintmax_t)needed >> 10,
			    room_above_xoff(qos) >> 10);
		suggest_fix(HERE, delay_command(qos, roundup(rtt / 2, 100)));
	}
}

static void check_unmeasured(const struct qos *qos)
{
	if (qos->delay >= LONG_LINK_RTT / 2)
		report_long_link(qos, textf("the link's delay is given as %s",
					    text_quantity(&in_us, qos->delay)));
	else
		not_checked("delay",
			    "The headroom of %s and the length of its link: name a peer that is reached by it.",
			    qos->netdev);
}

static void check_port(const struct rdma_host *host, const struct qos *qos, int dscp)
{
	if (may_trust_tags(host, qos))
		not_checked("mapping",
			    "%s has PFC and no DSCP map. That is right only if VLAN tags bring the priority.",
			    qos->netdev);
	else
		check_mapping(qos, device_on(host, qos->netdev), dscp);

	if (!qos->is_swdcb)
		not_checked("marking", "%s does not tell its thresholds.", qos->netdev);
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		if (qos->is_swdcb && qos->pfc & BIT(prio))
			check_marking(qos, prio);
}

void check_ports(const struct rdma_host *host, int dscp, const char *measured)
{
	struct if_nameindex *netdevs = if_nameindex();

	if (!netdevs)
		err(EXIT_REFUSED, "cannot list the netdevs");

	for (const struct if_nameindex *netdev = netdevs; netdev->if_index; netdev++) {
		struct qos qos;

		qos_get(netdev->if_name, &qos);
		if (!qos.pfc)
			continue;
		check_port(host, &qos, dscp);
		if (strcmp(qos.netdev, measured))
			check_unmeasured(&qos);
	}
	if_freenameindex(netdevs);
}
