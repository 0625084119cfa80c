// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "cc.h"
#include "dcb.h"
#include "doctor/inet.h"
#include "doctor/settings.h"
#include "doctor/text.h"
#include "dscp.h"
#include "port.h"

/* The precedence of a non-DSCP APP entry for RoCE packets, as in the driver; 0 if no match. */
static int app_precedence(const struct dcb_app *app)
{
	switch (app->selector) {
	case IEEE_8021QAZ_APP_SEL_DGRAM:
		return app->protocol == ROCE_PORT ? 4 : 0;
	case IEEE_8021QAZ_APP_SEL_ANY:
		return app->protocol == ROCE_PORT ? 3 : 0;
	case IEEE_8021QAZ_APP_SEL_ETHERTYPE:
		return app->protocol == ETH_P_IP || app->protocol == ETH_P_IPV6 ? 2 :
		       !app->protocol;
	}
	return 0;
}

/* The entries are oldest first, and the newest of those with equal precedence wins. */
static void read_apps(const struct dcb_apps *apps, struct qos *qos)
{
	int best = 1;

	for (const struct dcb_app *app = apps->entries; app < apps->entries + apps->count; app++) {
		if (app->priority >= NR_PRIOS)
			continue;
		qos->app_prios |= BIT(app->priority);
		if (app_precedence(app) >= best) {
			best = app_precedence(app);
			qos->mapping.otherwise = app->priority;
		}
	}
}

static void get_dcb(struct qos *qos)
{
	struct dcb_extras extras;
	struct dcb_config config;
	struct nl nl;

	nl_open(&nl, NETLINK_ROUTE);
	qos->has_dcb = !dcb_get(&nl, qos->netdev, &config) &&
		       !dcb_get_extras(&nl, qos->netdev, &extras);
	nl_close(&nl);
	if (!qos->has_dcb)
		return;

	qos->pfc = config.pfc.pfc_en;
	memcpy(qos->prio_buffer, extras.buffer.prio2buffer, sizeof(qos->prio_buffer));
	read_apps(&extras.apps, qos);
	/* Of several priorities for one DSCP, the highest counts. */
	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
			if (config.map.prios[dscp] & BIT(prio))
				qos->mapping.by_dscp[dscp] = prio;
}

static void get_port(struct qos *qos)
{
	struct port_changes shown = {};
	struct genl genl;

	if (!genl_try_open(&genl, &swdcb_family))
		return;
	qos->is_swdcb = !port_read(&genl, if_nametoindex(qos->netdev), &shown);
	genl_close(&genl);

	qos->boundary = shown.port[SWDCB_A_BOUNDARY].value;
	qos->speed = shown.port[SWDCB_A_SPEED].value;
	qos->delay = shown.port[SWDCB_A_DELAY].value;
	qos->headroom = shown.port[SWDCB_A_HEADROOM].value;
	qos->fixed_headroom = shown.fixed_headroom;
	qos->shared = shown.port[SWDCB_A_SHARED_BUFFER].value;
	if (qos->boundary)
		qos->pfc = 0;

	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		qos->detect[prio] = shown.prio[prio][SWDCB_A_PRIO_DETECT].value;
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		qos->prio[prio] = (struct thresholds){
			.buffer	= shown.prio[prio][SWDCB_A_PRIO_BUFFER].value,
			.xoff	= shown.prio[prio][SWDCB_A_PRIO_XOFF].value,
			.kmin	= shown.prio[prio][SWDCB_A_PRIO_KMIN].value,
			.kmax	= shown.prio[prio][SWDCB_A_PRIO_KMAX].value,
			.ecn	= shown.prio[prio][SWDCB_A_PRIO_ECN].value,
		};
}

void qos_get(const char *netdev, struct qos *qos)
{
	*qos = (struct qos){};
	snprintf(qos->netdev, sizeof(qos->netdev), "%s", netdev);
	memset(qos->mapping.by_dscp, UNMAPPED, NR_DSCPS);

	get_dcb(qos);
	if (qos->has_dcb)
		get_port(qos);
}

static struct cc_changes settings_of(const char *dev)
{
	struct cc_changes shown = {};
	struct genl genl;
	int ret;

	genl_open(&genl, &weir_family);
	ret = cc_read(&genl, dev, &shown);
	if (ret)
		errx(EXIT_REFUSED, "%s: %s", dev, nl_strerror(&genl.nl, ret));
	genl_close(&genl);
	return shown;
}

void dcqcn_get(const char *dev, struct dcqcn *dcqcn)
{
	struct cc_changes shown = settings_of(dev);

	dcqcn->rp_prios = shown.of[WEIR_A_RP_PRIOS].value;
	dcqcn->np_prios = shown.of[WEIR_A_NP_PRIOS].value;
}

unsigned int default_dscp(const char *dev)
{
	return (uint8_t)settings_of(dev).of[WEIR_A_TRAFFIC_CLASS].value >> DSCP_SHIFT;
}

const char *mapping_command(const char *netdev, const struct mapping *mapping)
{
	const char *list = "";

	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (mapping->by_dscp[dscp] != UNMAPPED)
			list = textf("%s,%u:%u", list, dscp, mapping->by_dscp[dscp]);
	return textf("weirctl qos set dev %s dscp %s", text_quoted(netdev),
		     *list ? list + 1 : "none");
}

int disputed_dscp(const struct qos *here, const struct qos *peer)
{
	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++) {
		unsigned int ours = prio_of(&here->mapping, dscp);
		unsigned int theirs = prio_of(&peer->mapping, dscp);

		if (ours != theirs && (here->pfc & BIT(ours) || peer->pfc & BIT(theirs)))
			return dscp;
	}
	return -1;
}

uint32_t room_above_xoff(const struct qos *qos)
{
	uint32_t room = UINT32_MAX;

	if (qos->shared)
		return qos->headroom;
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		if (qos->pfc & BIT(prio))
			room = MIN(room, qos->prio[prio].buffer - qos->prio[prio].xoff);
	return MAX(room, qos->headroom);
}

const char *copy_mapping_command(const struct qos *qos, const struct qos *model)
{
	struct mapping mapping = model->mapping;

	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (model->mapping.otherwise != qos->mapping.otherwise)
			mapping.by_dscp[dscp] = prio_of(&model->mapping, dscp);
	return mapping_command(qos->netdev, &mapping);
}

const char *delay_command(const struct qos *qos, uint32_t delay)
{
	return textf("weirctl port set dev %s delay %s%s", text_quoted(qos->netdev),
		     text_quantity(&in_us, delay), qos->fixed_headroom ? " headroom auto" : "");
}
