// SPDX-License-Identifier: GPL-2.0
/* weirctl cc: a weir device's congestion control, and its default traffic class. */
#include <errno.h>
#include <net/if.h>
#include <string.h>

#include "cc.h"
#include "dscp.h"
#include "output.h"
#include "rdma.h"

static const char usage[] =
	"Usage: weirctl cc show [ dev RDMADEV ]\n"
	"       weirctl cc list\n"
	"       weirctl cc set dev RDMADEV [ profile { auto | paper | connectx | PROFILE } ]\n"
	"               [ param PARAM NUMBER ]...\n"
	"               [ scale NUMBER ] [ selective { on | off } ] [ spray { on | off } ]\n"
	"               [ dcqcn { on | off } ] [ rp { LIST | off } ] [ np { LIST | off } ]\n"
	"               [ traffic-class CLASS ] [ PARAMETER VALUE ]...\n"
	"\n"
	"list shows each PROFILE, with the PARAMs that it has of its own. auto, paper and\n"
	"connectx are DCQCN, and only they have scale and the rp_ PARAMETERs.\n"
	"\n"
	"profile loads its own values, and then the rest of the command applies. scale\n"
	"divides the parameters' rates and multiplies their times. selective resends only\n"
	"what was lost. rp lists the priorities that slow down for a CNP, np those that\n"
	"answer a mark with one; dcqcn sets both. LIST is like 3 or 3,4 or 0-2 or all.\n"
	"traffic-class is for programs that set none: 104, 0x68 and AF31 are DSCP 26.\n"
	"spray spreads each RC QP's packets over many UDP source ports, and so paths.\n"
	"\n"
	"A rate, time or size may have a unit: 200mbit, 1.5g, 55us, 256k.\n"
	"PARAMETER, by the unit of a plain number:\n"
	"  Mb/s      rp_rate_to_set_on_first_cnp rp_min_rate rp_max_rate rp_ai_rate\n"
	"            rp_hai_rate\n"
	"  us        rp_dce_tcp_rtt rp_rate_reduce_monitor_period rp_time_reset\n"
	"            np_min_time_between_cnps\n"
	"  1/1024    rp_dce_tcp_g rp_initial_alpha_value\n"
	"  64 bytes  rp_byte_reset\n"
	"  %         rp_min_dec_fac\n"
	"  0 or 1    rp_clamp_tgt_rate rp_clamp_tgt_rate_ati np_cnp_prio_mode\n"
	"  none      rp_gd rp_threshold np_cnp_dscp np_cnp_prio\n";

/* "dcqcn" has no attribute of its own. It is shorthand for both the rp and np masks. */
static const struct field dcqcn_field = { WEIR_A_UNSPEC, "dcqcn", "dcqcn", &type_switch };

#define PARAMETER(attr, name, type, flags) { WEIR_A_##attr, #name, #name, &type_##type, flags }

/* The profile and its own parameters are not fields, since they go by name. */
const struct field cc_fields[] = {
	{ WEIR_A_RP_PRIOS,	"rp",		"rp",		&type_prios_or_off },
	{ WEIR_A_NP_PRIOS,	"np",		"np",		&type_prios_or_off },
	{ WEIR_A_SELECTIVE,	"selective",	"selective",	&type_switch },
	{ WEIR_A_SPRAY,		"spray",	"spray",	&type_switch },
	{ WEIR_A_SCALE,		"scale",	"scale",	&type_number },
	PARAMETER(RP_DCE_TCP_G, rp_dce_tcp_g, number, FIELD_NEW_LINE),
	PARAMETER(RP_DCE_TCP_RTT, rp_dce_tcp_rtt, plain_us, 0),
	PARAMETER(RP_INITIAL_ALPHA_VALUE, rp_initial_alpha_value, number, 0),
	PARAMETER(RP_RATE_TO_SET_ON_FIRST_CNP, rp_rate_to_set_on_first_cnp, plain_rate,
		  FIELD_NEW_LINE),
	PARAMETER(RP_GD, rp_gd, number, 0),
	PARAMETER(RP_MIN_DEC_FAC, rp_min_dec_fac, plain_percent, 0),
	PARAMETER(RP_MIN_RATE, rp_min_rate, plain_rate, FIELD_NEW_LINE),
	PARAMETER(RP_MAX_RATE, rp_max_rate, plain_rate, 0),
	PARAMETER(RP_RATE_REDUCE_MONITOR_PERIOD, rp_rate_reduce_monitor_period, plain_us, 0),
	PARAMETER(RP_CLAMP_TGT_RATE, rp_clamp_tgt_rate, number, FIELD_NEW_LINE),
	PARAMETER(RP_CLAMP_TGT_RATE_ATI, rp_clamp_tgt_rate_ati, number, 0),
	PARAMETER(RP_TIME_RESET, rp_time_reset, plain_us, FIELD_NEW_LINE),
	PARAMETER(RP_BYTE_RESET, rp_byte_reset, plain_64_bytes, 0),
	PARAMETER(RP_THRESHOLD, rp_threshold, number, 0),
	PARAMETER(RP_AI_RATE, rp_ai_rate, plain_rate, FIELD_NEW_LINE),
	PARAMETER(RP_HAI_RATE, rp_hai_rate, plain_rate, 0),
	PARAMETER(NP_MIN_TIME_BETWEEN_CNPS, np_min_time_between_cnps, plain_us, FIELD_NEW_LINE),
	PARAMETER(NP_CNP_DSCP, np_cnp_dscp, dscp, FIELD_NEW_LINE),
	PARAMETER(NP_CNP_PRIO, np_cnp_prio, number, 0),
	PARAMETER(NP_CNP_PRIO_MODE, np_cnp_prio_mode, number, 0),
	{ WEIR_A_TRAFFIC_CLASS,	"traffic-class", "traffic_class", &type_traffic_class,
	  FIELD_NEW_LINE },
	{}
};

struct cnp_query {
	uint32_t ifindex;
	int dscp;
};

/* Calls @handler for the device @dev, or for every device if @dev is NULL. */
static void cc_get(struct genl *genl, const char *dev, nl_handler *handler, void *data)
{
	struct nlmsghdr *nlh = genl_request(genl, WEIR_CMD_CC_GET, dev ? 0 : NLM_F_DUMP);

	if (dev)
		mnl_attr_put_strz(nlh, WEIR_A_DEVICE, dev);
	nl_must_talk(&genl->nl, dev ?: "weir devices", handler, data);
}

static void match_netdev(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[WEIR_A_MAX + 1];
	struct cnp_query *query = data;
	uint32_t dscp;

	genl_parse(nlh, attrs, WEIR_A_MAX);
	if (!attrs[WEIR_A_IFINDEX] || attr_u32(attrs[WEIR_A_IFINDEX]) != query->ifindex)
		return;

	dscp = attr_u32(attrs[WEIR_A_NP_CNP_DSCP]);
	if (dscp >= NR_DSCPS)
		malformed_reply();
	query->dscp = dscp;
}

int cc_cnp_dscp(uint32_t ifindex)
{
	struct cnp_query query = { .ifindex = ifindex, .dscp = -1 };
	struct genl genl;

	if (genl_try_open(&genl, &weir_family)) {
		cc_get(&genl, NULL, match_netdev, &query);
		genl_close(&genl);
	}
	return query.dscp;
}

static void print_netdev(uint32_t ifindex)
{
	char name[IF_NAMESIZE];

	if (!if_indextoname(ifindex, name))
		return;
	text_pair("netdev", name);
	json_string("netdev", name);
	json_number("ifindex", ifindex);
}

static void store_settings(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[WEIR_A_MAX + 1];
	struct cc_changes *shown = data;
	struct profile profile;

	profile_of_reply(nlh, &profile);
	shown->of[WEIR_A_PROFILE] = (struct change){ .wanted = true, .value = profile.number };
	memcpy(shown->profile, profile.name, PROFILE_NAME_SIZE);
	shown->params = profile.params;

	genl_parse(nlh, attrs, WEIR_A_MAX);
	for (const struct field *field = cc_fields; field->type; field++) {
		if (!attrs[field->attr])
			continue;
		shown->of[field->attr].wanted = true;
		shown->of[field->attr].value = attr_u32(attrs[field->attr]);
	}
}

static void print_settings(const struct cc_changes *shown)
{
	for (const struct field *field = cc_fields; field->type; field++) {
		if (field->attr == FIELD_AFTER_PROFILE) {
			text_pair("profile", shown->profile);
			json_string("profile", shown->profile);
		}
		if (shown->of[field->attr].wanted)
			field_print(field, shown->of[field->attr].value);
	}
	params_print(&shown->params);
}

static void print_device(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[WEIR_A_MAX + 1];
	struct cc_changes shown = {};

	genl_parse(nlh, attrs, WEIR_A_MAX);
	store_settings(nlh, &shown);

	record_open(attr_string(attrs[WEIR_A_DEVICE]));
	if (attrs[WEIR_A_IFINDEX])
		print_netdev(attr_u32(attrs[WEIR_A_IFINDEX]));
	field_print(&dcqcn_field,
		    attr_u32(attrs[WEIR_A_RP_PRIOS]) || attr_u32(attrs[WEIR_A_NP_PRIOS]));
	print_settings(&shown);
	record_close();
}

static void cc_show(struct args *args)
{
	const char *dev = NULL;
	struct genl genl;

	while (args_peek(args))
		if (!args_match_dev(args, &dev, RDMA_NAME_SIZE))
			args_reject(args);

	genl_open(&genl, &weir_family);
	cc_get(&genl, dev, print_device, NULL);
	records_end();
	genl_close(&genl);
}

static struct change change_to(uint32_t value, const struct args *args)
{
	return (struct change){ .wanted = true, .value = value, .line = args->line };
}

static bool match_change(struct args *args, void *data)
{
	struct cc_changes *changes = data;
	const struct field *field;

	if (args_match(args, dcqcn_field.keyword)) {
		uint32_t prios = parse_value(dcqcn_field.type, args) ? ALL_PRIOS : 0;

		changes->of[WEIR_A_RP_PRIOS] = change_to(prios, args);
		changes->of[WEIR_A_NP_PRIOS] = change_to(prios, args);
		return true;
	}

	if (args_match(args, "profile")) {
		profile_parse_name(args, changes->profile);
		changes->of[WEIR_A_PROFILE] = change_to(profile_number(changes->profile), args);
		return true;
	}

	if (args_match(args, "param")) {
		params_parse_one(args, &changes->params);
		return true;
	}

	field = field_match(cc_fields, args);
	if (field)
		changes->of[field->attr] = change_to(parse_value(field->type, args), args);
	return field;
}

const char *cc_parse(struct args *args, struct cc_changes *changes)
{
	return args_settings(args, RDMA_NAME_SIZE, "a setting", match_change, changes);
}

int cc_read(struct genl *genl, const char *dev, struct cc_changes *shown)
{
	*shown = (struct cc_changes){};
	mnl_attr_put_strz(genl_request(genl, WEIR_CMD_CC_GET, 0), WEIR_A_DEVICE, dev);
	return nl_talk(&genl->nl, store_settings, shown);
}

bool cc_check_profile(struct genl *genl, const struct cc_changes *changes, const char *name,
		      char why[REASON_SIZE], unsigned int *line)
{
	struct profile profile;

	*line = changes->of[WEIR_A_PROFILE].line;
	if (genl && !profile_find(genl, name, &profile, why))
		return false;

	for (const struct field *field = cc_fields; field->type; field++) {
		if (!changes->of[field->attr].wanted || profile_has(name, field->attr))
			continue;
		*line = changes->of[field->attr].line;
		snprintf(why, REASON_SIZE, "%s is for DCQCN, not for the profile %s",
			 field->keyword, name);
		return false;
	}

	for (size_t i = 0; genl && i < changes->params.count; i++) {
		*line = changes->params.of[i].line;
		if (!profile_takes(&profile, &changes->params.of[i], why))
			return false;
	}
	return true;
}

/* The kernel's reasons cannot quote a name or a range, so look for a better one. */
static void explain_refusal(struct genl *genl, const char *dev, const struct cc_changes *changes,
			    int error, char why[REASON_SIZE])
{
	const struct cc_changes *chosen = changes;
	struct cc_changes now;
	unsigned int line;

	fields_explain(cc_fields, &genl->nl, error, why);
	if (error == -EPERM || error == -ENODEV)
		return;

	if (!changes->of[WEIR_A_PROFILE].wanted) {
		if (cc_read(genl, dev, &now))
			return;
		chosen = &now;
	}
	cc_check_profile(genl, changes, chosen->profile, why, &line);
}

int cc_send(struct genl *genl, const char *dev, const struct cc_changes *changes,
	    char why[REASON_SIZE])
{
	struct nlmsghdr *nlh = genl_request(genl, WEIR_CMD_CC_SET, 0);
	int ret;

	mnl_attr_put_strz(nlh, WEIR_A_DEVICE, dev);
	for (uint16_t attr = 0; attr <= WEIR_A_MAX; attr++) {
		if (!changes->of[attr].wanted)
			continue;
		/* A profile goes by its number if it has one, which rdma_weir 1.0.0 needs. */
		if (attr == WEIR_A_PROFILE && changes->of[attr].value == WEIR_PROFILE_OTHER)
			mnl_attr_put_strz(nlh, WEIR_A_PROFILE_NAME, changes->profile);
		else
			mnl_attr_put_u32(nlh, attr, changes->of[attr].value);
	}
	params_put(nlh, &changes->params);

	ret = nl_talk(&genl->nl, NULL, NULL);
	if (ret)
		explain_refusal(genl, dev, changes, ret, why);
	return ret;
}

static void cc_set(struct args *args)
{
	struct cc_changes changes = {};
	const char *dev = cc_parse(args, &changes);
	char why[REASON_SIZE];
	struct genl genl;

	genl_open(&genl, &weir_family);
	if (cc_send(&genl, dev, &changes, why))
		errx(EXIT_REFUSED, "%s: %s", dev, why);
	genl_close(&genl);
}

const struct object cc_object = {
	.name		= "cc",
	.summary	= "a weir device's congestion control and default traffic class",
	.usage		= usage,
	.show		= cc_show,
	.set		= cc_set,
	.list		= profiles_list,
};
