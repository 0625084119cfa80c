// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>
#include <string.h>

#include "dcb.h"

/* The kernel's DCB_ATTR_DCB_APP, which carries the selectors that IEEE does not define */
#define ATTR_OTHER_APP	2

/* The kernel's DCB_ATTR_DCB_APP_TRUST_TABLE, which the headers of Linux 6.1 lack */
#define ATTR_TRUST	11

static uint16_t attr_for_selector(uint8_t selector)
{
	return selector == APP_SEL_PCP ? ATTR_OTHER_APP : DCB_ATTR_IEEE_APP;
}

static struct nlmsghdr *dcb_request(struct nl *nl, const char *dev, uint8_t cmd)
{
	uint16_t type = cmd == DCB_CMD_IEEE_GET ? RTM_GETDCB : RTM_SETDCB;
	struct nlmsghdr *nlh = nl_request(nl, type, 0);
	struct dcbmsg *header = mnl_nlmsg_put_extra_header(nlh, sizeof(*header));

	header->dcb_family = AF_UNSPEC;
	header->cmd = cmd;
	mnl_attr_put_strz(nlh, DCB_ATTR_IFNAME, dev);
	return nlh;
}

static const struct nlattr *ieee_attr(const struct nlmsghdr *nlh)
{
	const struct nlattr *attrs[DCB_ATTR_IEEE + 1];

	attrs_of_message(nlh, sizeof(struct dcbmsg), attrs, DCB_ATTR_IEEE);
	return attrs[DCB_ATTR_IEEE];
}

static void read_app_table(const struct nlattr *table, struct dscp_map *map)
{
	const struct nlattr *attr;
	struct dcb_app app;

	mnl_attr_for_each_nested(attr, table) {
		if (mnl_attr_get_type(attr) != DCB_ATTR_IEEE_APP)
			continue;
		attr_copy(attr, &app, sizeof(app));

		/* The kernel stores entries that are out of range, and ignores them. */
		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP &&
		    app.protocol < NR_DSCPS && app.priority < NR_PRIOS)
			map->prios[app.protocol] |= BIT(app.priority);
	}
}

static void read_trust(const struct nlattr *table, struct dcb_trust *trust)
{
	const struct nlattr *attr;

	trust->present = true;
	mnl_attr_for_each_nested(attr, table) {
		if (trust->count == DCB_MAX_TRUSTED)
			malformed_reply();
		trust->selectors[trust->count++] = attr_u8(attr);
	}
}

static void read_config(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[ATTR_TRUST + 1];
	struct dcb_config *config = data;

	attrs_of_nest(ieee_attr(nlh), attrs, ATTR_TRUST);
	if (attrs[ATTR_TRUST])
		read_trust(attrs[ATTR_TRUST], &config->trust);
	if (attrs[DCB_ATTR_IEEE_APP_TABLE])
		read_app_table(attrs[DCB_ATTR_IEEE_APP_TABLE], &config->map);

	config->has_pfc = attrs[DCB_ATTR_IEEE_PFC];
	if (config->has_pfc)
		attr_copy(attrs[DCB_ATTR_IEEE_PFC], &config->pfc, sizeof(config->pfc));
}

int dcb_get(struct nl *nl, const char *dev, struct dcb_config *config)
{
	*config = (struct dcb_config){};
	dcb_request(nl, dev, DCB_CMD_IEEE_GET);
	return nl_talk(nl, read_config, config);
}

/* The kernel lists the newest entry first, and @apps has the oldest first. */
static void read_other_apps(const struct nlattr *table, struct dcb_apps *apps)
{
	const struct nlattr *attr;
	struct dcb_app app;

	mnl_attr_for_each_nested(attr, table) {
		if (mnl_attr_get_type(attr) != DCB_ATTR_IEEE_APP &&
		    mnl_attr_get_type(attr) != ATTR_OTHER_APP)
			continue;
		attr_copy(attr, &app, sizeof(app));
		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP)
			continue;
		if (apps->count == DCB_MAX_APPS)
			malformed_reply();
		memmove(apps->entries + 1, apps->entries, apps->count++ * sizeof(app));
		apps->entries[0] = app;
	}
}

static void read_extras(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[DCB_ATTR_IEEE_MAX + 1];
	struct dcb_extras *extras = data;

	attrs_of_nest(ieee_attr(nlh), attrs, DCB_ATTR_IEEE_MAX);
	if (attrs[DCB_ATTR_IEEE_ETS])
		attr_copy(attrs[DCB_ATTR_IEEE_ETS], &extras->ets, sizeof(extras->ets));
	if (attrs[DCB_ATTR_IEEE_MAXRATE])
		attr_copy(attrs[DCB_ATTR_IEEE_MAXRATE], &extras->maxrate, sizeof(extras->maxrate));
	if (attrs[DCB_ATTR_DCB_BUFFER])
		attr_copy(attrs[DCB_ATTR_DCB_BUFFER], &extras->buffer, sizeof(extras->buffer));
	if (attrs[DCB_ATTR_IEEE_APP_TABLE])
		read_other_apps(attrs[DCB_ATTR_IEEE_APP_TABLE], &extras->apps);
}

int dcb_get_extras(struct nl *nl, const char *dev, struct dcb_extras *extras)
{
	*extras = (struct dcb_extras){};
	dcb_request(nl, dev, DCB_CMD_IEEE_GET);
	return nl_talk(nl, read_extras, extras);
}

/* A driver's refusal comes in a successful reply, as a negative errno cut to 8 bits. */
static void read_driver_error(const struct nlmsghdr *nlh, void *data)
{
	uint8_t number = -attr_u8(ieee_attr(nlh));
	int *error = data;

	*error = -number;
}

static int send_change(struct nl *nl)
{
	int driver_error = 0;

	return nl_talk(nl, read_driver_error, &driver_error) ?: driver_error;
}

int dcb_set_struct(struct nl *nl, const char *dev, uint16_t type, const void *data, size_t size)
{
	struct nlmsghdr *nlh = dcb_request(nl, dev, DCB_CMD_IEEE_SET);
	struct nlattr *ieee = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE);

	mnl_attr_put(nlh, type, size, data);
	mnl_attr_nest_end(nlh, ieee);
	return send_change(nl);
}

int dcb_set_pfc(struct nl *nl, const char *dev, const struct ieee_pfc *pfc)
{
	return dcb_set_struct(nl, dev, DCB_ATTR_IEEE_PFC, pfc, sizeof(*pfc));
}

int dcb_set_trust(struct nl *nl, const char *dev, const struct dcb_trust *trust)
{
	struct nlmsghdr *nlh = dcb_request(nl, dev, DCB_CMD_IEEE_SET);
	struct nlattr *ieee = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE);
	struct nlattr *table = mnl_attr_nest_start(nlh, ATTR_TRUST);

	for (size_t i = 0; i < trust->count; i++)
		mnl_attr_put_u8(nlh, attr_for_selector(trust->selectors[i]), trust->selectors[i]);
	mnl_attr_nest_end(nlh, table);
	mnl_attr_nest_end(nlh, ieee);
	return send_change(nl);
}

static int change_dscps(struct nl *nl, const char *dev, uint8_t cmd, const struct dscp_map *map)
{
	struct dcb_app app = { .selector = IEEE_8021QAZ_APP_SEL_DSCP };
	struct nlmsghdr *nlh = dcb_request(nl, dev, cmd);
	struct nlattr *ieee = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE);
	struct nlattr *table = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE_APP_TABLE);

	for (app.protocol = 0; app.protocol < NR_DSCPS; app.protocol++)
		for (app.priority = 0; app.priority < NR_PRIOS; app.priority++)
			if (map->prios[app.protocol] & BIT(app.priority))
				mnl_attr_put(nlh, DCB_ATTR_IEEE_APP, sizeof(app), &app);
	mnl_attr_nest_end(nlh, table);
	mnl_attr_nest_end(nlh, ieee);
	return mnl_attr_get_payload_len(table) ? send_change(nl) : 0;
}

int dcb_add_dscps(struct nl *nl, const char *dev, const struct dscp_map *map)
{
	return change_dscps(nl, dev, DCB_CMD_IEEE_SET, map);
}

int dcb_del_dscps(struct nl *nl, const char *dev, const struct dscp_map *map)
{
	return change_dscps(nl, dev, DCB_CMD_IEEE_DEL, map);
}

static int change_apps(struct nl *nl, const char *dev, uint8_t cmd, const struct dcb_apps *apps)
{
	struct nlmsghdr *nlh = dcb_request(nl, dev, cmd);
	struct nlattr *ieee = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE);
	struct nlattr *table = mnl_attr_nest_start(nlh, DCB_ATTR_IEEE_APP_TABLE);

	for (const struct dcb_app *app = apps->entries; app < apps->entries + apps->count; app++)
		mnl_attr_put(nlh, attr_for_selector(app->selector), sizeof(*app), app);
	mnl_attr_nest_end(nlh, table);
	mnl_attr_nest_end(nlh, ieee);
	return apps->count ? send_change(nl) : 0;
}

int dcb_add_apps(struct nl *nl, const char *dev, const struct dcb_apps *apps)
{
	return change_apps(nl, dev, DCB_CMD_IEEE_SET, apps);
}

int dcb_del_apps(struct nl *nl, const char *dev, const struct dcb_apps *apps)
{
	return change_apps(nl, dev, DCB_CMD_IEEE_DEL, apps);
}
