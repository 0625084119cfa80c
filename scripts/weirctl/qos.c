// SPDX-License-Identifier: GPL-2.0
/*
 * weirctl qos: DSCP to priority, PFC, the CNP's priority and trust, on any DCB netdev.
 *
 * DCB netlink has no transactions. qos_converge() therefore moves the device to the
 * wanted settings in several steps. If one fails, it is called again with the old
 * settings.
 */
#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cc.h"
#include "dscp.h"
#include "output.h"
#include "qos.h"
#include "trust.h"
#include "visible.h"

static const char usage[] =
	"Usage: weirctl qos show [ dev NETDEV ]\n"
	"       weirctl qos set dev NETDEV [ dscp { DSCP:PRIO,... | none } ]\n"
	"               [ pfc { LIST | off } ] [ cnp-prio PRIO [ cnp-dscp DSCP ] ]\n"
	"               [ trust { SELECTOR,... | none } ]\n"
	"\n"
	"dscp replaces the whole map. cnp-prio maps the DSCP that CNPs carry: cnp-dscp,\n"
	"or else that of the weir device on NETDEV, or else 48.\n"
	"DSCP is a number from 0 to 63, or a name like AF31, CS6 or EF.\n"
	"trust lists the kinds of APP entry that count, the strongest first. A SELECTOR\n"
	"is ethtype, stream-port, dgram-port, port, dscp or pcp.\n"
	"LIST is like 3 or 3,4 or 0-2 or all, or eight flags like 0,0,0,1,0,0,0,0.\n";

static const struct field pfc_field = { 0, "pfc", "pfc", &type_prios_or_off };
static const struct field cnp_prio_field = { 0, "cnp-prio", "cnp_prio", &type_number };
static const struct field cnp_dscp_field = { 0, "cnp-dscp", "cnp_dscp", &type_number };

unsigned int cnp_dscp_of(uint32_t ifindex)
{
	int dscp = cc_cnp_dscp(ifindex);

	return dscp < 0 ? DEFAULT_CNP_DSCP : dscp;
}

static noreturn void cannot_read(const struct nl *nl, const char *dev, int error)
{
	errx(EXIT_REFUSED, "%s: %s", dev,
	     error == -EOPNOTSUPP ? "it has no DCB; put a swdcb port on it" :
				    nl_strerror(nl, error));
}

static void print_map(const struct dscp_map *map)
{
	char list[NR_DSCPS * NR_PRIOS * sizeof(",63:7")] = "", *end = list;

	json_open_array("dscp");
	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++) {
		for (unsigned int prio = 0; prio < NR_PRIOS; prio++) {
			if (!(map->prios[dscp] & BIT(prio)))
				continue;
			end += sprintf(end, ",%u:%u", dscp, prio);
			json_open_object(NULL);
			json_number("dscp", dscp);
			json_number("prio", prio);
			json_close_object();
		}
	}
	json_close_array();
	text_pair("dscp", *list ? list + 1 : "none");
}

/* Of several priorities for one DSCP, the highest counts. */
static void print_cnp_prio(uint8_t prios)
{
	for (int prio = NR_PRIOS - 1; prio >= 0; prio--) {
		if (prios & BIT(prio)) {
			field_print(&cnp_prio_field, prio);
			return;
		}
	}
	text_pair(cnp_prio_field.keyword, "none");
	json_null(cnp_prio_field.key);
}

static int show_netdev(struct nl *nl, const char *dev, uint32_t ifindex)
{
	struct dcb_config config;
	unsigned int cnp_dscp;
	int ret;

	ret = dcb_get(nl, dev, &config);
	if (ret)
		return ret;
	cnp_dscp = cnp_dscp_of(ifindex);

	record_open(dev);
	json_number("ifindex", ifindex);
	print_map(&config.map);
	field_print(&pfc_field, config.pfc.pfc_en);
	print_cnp_prio(config.map.prios[cnp_dscp]);
	field_print(&cnp_dscp_field, cnp_dscp);
	trust_print(&config.trust);
	record_close();
	return 0;
}

static void show_all(struct nl *nl)
{
	struct if_nameindex *netdevs = if_nameindex();

	if (!netdevs)
		err(EXIT_REFUSED, "cannot list the netdevs");

	for (const struct if_nameindex *netdev = netdevs; netdev->if_index; netdev++) {
		int ret = show_netdev(nl, netdev->if_name, netdev->if_index);

		if (ret && ret != -EOPNOTSUPP && ret != -ENODEV)
			cannot_read(nl, netdev->if_name, ret);
	}
	if_freenameindex(netdevs);
}

static void qos_show(struct args *args)
{
	const char *dev = NULL;
	struct nl nl;

	while (args_peek(args))
		if (!args_match_dev(args, &dev, IF_NAMESIZE))
			args_reject(args);

	nl_open(&nl, NETLINK_ROUTE);
	if (dev) {
		int ret = show_netdev(&nl, dev, ifindex_of(dev));

		if (ret)
			cannot_read(&nl, dev, ret);
	} else {
		show_all(&nl);
	}
	records_end();
	nl_close(&nl);
}

static struct dscp_map parse_map(struct args *args)
{
	const char *text = args_value(args);
	struct dscp_map map = {};
	uint64_t dscp, prio;

	if (!strcasecmp(text, "none"))
		return map;

	while (scan_dscp(&text, &dscp) && scan_char(&text, ':') &&
	       scan_number(&text, NR_PRIOS - 1, &prio)) {
		if (map.prios[dscp] & ~BIT(prio))
			args_invalid(args, "one DSCP has two priorities");
		map.prios[dscp] = BIT(prio);
		if (!*text)
			return map;
		if (!scan_char(&text, ','))
			break;
	}
	args_invalid(args,
		     "expected pairs such as 26:3,CS6:6 (DSCP to 63, priority to 7), or none");
}

struct qos_changes qos_parse(struct args *args)
{
	struct qos_changes changes = NO_QOS_CHANGES;

	while (args_peek(args)) {
		if (args_match(args, "dscp")) {
			changes.map = parse_map(args);
			changes.has_map = true;
		} else if (args_match(args, pfc_field.keyword)) {
			changes.pfc = parse_value(pfc_field.type, args);
		} else if (args_match(args, cnp_prio_field.keyword)) {
			changes.cnp_prio = parse_below(NR_PRIOS, args);
		} else if (args_match(args, cnp_dscp_field.keyword)) {
			changes.cnp_dscp = parse_dscp(args);
		} else if (args_match(args, "trust")) {
			changes.trust = trust_parse(args);
		} else if (!args_match_dev(args, &changes.dev, IF_NAMESIZE)) {
			args_reject(args);
		}
	}

	if (!changes.dev)
		args_missing(args, "\"dev\"");
	if (changes.cnp_dscp >= 0 && changes.cnp_prio < 0)
		args_missing(args, "a \"cnp-prio\" for \"cnp-dscp\"");
	if (!changes.has_map && changes.pfc < 0 && changes.cnp_prio < 0 && !changes.trust.present)
		args_missing(args, "a setting");
	return changes;
}

void qos_merge_map(struct qos_changes *changes, const struct qos_changes *later)
{
	changes->dev = later->dev;
	if (later->has_map) {
		changes->has_map = true;
		changes->map = later->map;
	}
	if (later->cnp_prio >= 0)
		changes->cnp_prio = later->cnp_prio;
	if (later->cnp_dscp >= 0)
		changes->cnp_dscp = later->cnp_dscp;
}

static void map_cnps(const struct args *args, const struct qos_changes *changes, int weir_dscp,
		     struct dscp_map *map)
{
	int dscp = changes->cnp_dscp;

	if (dscp < 0)
		dscp = weir_dscp < 0 ? DEFAULT_CNP_DSCP : weir_dscp;
	else if (weir_dscp >= 0 && weir_dscp != dscp)
		visible_warn("warning: weir's own CNPs leave %s with DSCP %d", changes->dev,
			     weir_dscp);

	if (changes->map.prios[dscp] & ~BIT(changes->cnp_prio))
		args_fail(args, EXIT_USAGE,
			  "\"dscp\" and \"cnp-prio\" disagree about DSCP %d", dscp);
	map->prios[dscp] = BIT(changes->cnp_prio);
}

void qos_edit_map(const struct args *args, const struct qos_changes *changes, int weir_dscp,
		  struct dcb_config *config)
{
	if (changes->has_map)
		config->map = changes->map;
	if (changes->cnp_prio >= 0)
		map_cnps(args, changes, weir_dscp, &config->map);
}

void qos_edit_pfc(const struct args *args, const struct qos_changes *changes,
		  struct dcb_config *config)
{
	if (changes->pfc > 0 && !config->has_pfc)
		args_fail(args, EXIT_REFUSED, "%s: it has no PFC", changes->dev);
	if (changes->pfc >= 0)
		config->pfc.pfc_en = changes->pfc;
}

void qos_edit_trust(const struct qos_changes *changes, struct dcb_config *config)
{
	if (changes->trust.present)
		config->trust = changes->trust;
}

static struct dscp_map map_without(const struct dscp_map *map, const struct dscp_map *other)
{
	struct dscp_map rest;

	for (unsigned int dscp = 0; dscp < NR_DSCPS; dscp++)
		rest.prios[dscp] = map->prios[dscp] & ~other->prios[dscp];
	return rest;
}

static int add_entries(struct nl *nl, const char *dev, const struct dcb_config *now,
		       const struct dcb_config *goal)
{
	struct dscp_map missing = map_without(&goal->map, &now->map);

	return dcb_add_dscps(nl, dev, &missing);
}

static int delete_entries(struct nl *nl, const char *dev, const struct dcb_config *now,
			  const struct dcb_config *goal)
{
	struct dscp_map surplus = map_without(&now->map, &goal->map);

	return dcb_del_dscps(nl, dev, &surplus);
}

static int switch_pfc(struct nl *nl, const char *dev, const struct dcb_config *now,
		      const struct dcb_config *goal)
{
	if (now->pfc.pfc_en == goal->pfc.pfc_en && now->pfc.delay == goal->pfc.delay &&
	    now->pfc.mbc == goal->pfc.mbc)
		return 0;
	return dcb_set_pfc(nl, dev, &goal->pfc);
}

static int set_trust(struct nl *nl, const char *dev, const struct dcb_config *now,
		     const struct dcb_config *goal)
{
	return trust_meets(&now->trust, &goal->trust) ? 0 : dcb_set_trust(nl, dev, &goal->trust);
}

/* The kernel reports success for a setting that the driver has no operation for. */
static int verify_config(struct nl *nl, const char *dev, const struct dcb_config *now,
			 const struct dcb_config *goal)
{
	if (now->pfc.pfc_en != goal->pfc.pfc_en || !trust_meets(&now->trust, &goal->trust) ||
	    memcmp(&now->map, &goal->map, sizeof(now->map)))
		return -EOPNOTSUPP;
	return 0;
}

/* New entries go in before old ones go out, so that no DSCP is unmapped on the way. */
static const struct {
	int (*run)(struct nl *nl, const char *dev, const struct dcb_config *now,
		   const struct dcb_config *goal);
	const char *failure;
} steps[] = {
	{ add_entries,		"cannot add to the DSCP map" },
	{ delete_entries,	"cannot delete from the DSCP map" },
	{ switch_pfc,		"cannot set PFC" },
	{ set_trust,		"cannot set trust" },
	{ verify_config,	"the driver did not keep the settings" },
};

/* Each step rereads the settings: some drivers drop a DSCP's old entry when it gets a new one. */
int qos_converge(struct nl *nl, const char *dev, const struct dcb_config *goal,
		 char why[REASON_SIZE])
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct dcb_config now;
		int ret;

		ret = dcb_get(nl, dev, &now);
		if (!ret && goal->trust.present && !now.trust.present) {
			snprintf(why, REASON_SIZE,
				 "trust needs Linux 6.3 or later, and a driver with APP trust");
			return -EOPNOTSUPP;
		}
		ret = ret ?: steps[i].run(nl, dev, &now, goal);
		if (ret) {
			snprintf(why, REASON_SIZE, "%s: %s", steps[i].failure,
				 nl_strerror(nl, ret));
			return ret;
		}
	}
	return 0;
}

static void qos_set(struct args *args)
{
	struct qos_changes changes = qos_parse(args);
	struct dcb_config before, goal;
	const char *dev = changes.dev;
	char why[REASON_SIZE];
	struct nl nl;
	int ret;

	nl_open(&nl, NETLINK_ROUTE);
	ret = dcb_get(&nl, dev, &before);
	if (ret)
		cannot_read(&nl, dev, ret);
	goal = before;
	qos_edit_map(args, &changes, cc_cnp_dscp(ifindex_of(dev)), &goal);
	qos_edit_pfc(args, &changes, &goal);
	qos_edit_trust(&changes, &goal);

	if (qos_converge(&nl, dev, &goal, why)) {
		warnx("%s: %s", dev, why);
		if (qos_converge(&nl, dev, &before, why))
			warnx("%s: the earlier settings could not be put back: %s", dev, why);
		exit(EXIT_REFUSED);
	}
	nl_close(&nl);
}

const struct object qos_object = {
	.name		= "qos",
	.summary	= "DSCP to priority, PFC and the CNP's priority, on any DCB netdev",
	.usage		= usage,
	.show		= qos_show,
	.set		= qos_set,
};
