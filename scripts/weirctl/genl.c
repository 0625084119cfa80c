// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <uapi/swdcb.h>
#include <uapi/weir.h>

#include "genl.h"

#define CTRL_VERSION	2

const struct family swdcb_family = {
	.name		= SWDCB_GENL_NAME,
	.version	= SWDCB_GENL_VERSION,
	.module		= "swdcb",
	.group		= SWDCB_GENL_EVENTS,
};

const struct family weir_family = {
	.name		= WEIR_GENL_NAME,
	.version	= WEIR_GENL_VERSION,
	.module		= "rdma_weir",
};

static struct nlmsghdr *put_header(struct nlmsghdr *nlh, uint8_t cmd, uint8_t version)
{
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(nlh, sizeof(*header));

	header->cmd = cmd;
	header->version = version;
	return nlh;
}

struct nlmsghdr *genl_request(struct genl *genl, uint8_t cmd, uint16_t flags)
{
	return put_header(nl_request(&genl->nl, genl->id, flags), cmd, genl->family->version);
}

uint8_t genl_parse(const struct nlmsghdr *nlh, const struct nlattr **attrs, uint16_t max)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(nlh);

	attrs_of_message(nlh, sizeof(*header), attrs, max);
	return header->cmd;
}

static uint32_t find_group(const struct nlattr *groups, const char *name)
{
	const struct nlattr *attrs[CTRL_ATTR_MCAST_GRP_MAX + 1], *group;

	mnl_attr_for_each_nested(group, groups) {
		attrs_of_nest(group, attrs, CTRL_ATTR_MCAST_GRP_MAX);
		if (!strcmp(attr_string(attrs[CTRL_ATTR_MCAST_GRP_NAME]), name))
			return attr_u32(attrs[CTRL_ATTR_MCAST_GRP_ID]);
	}
	return 0;
}

static void match_family(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[CTRL_ATTR_MAX + 1];
	struct genl *genl = data;

	genl_parse(nlh, attrs, CTRL_ATTR_MAX);
	if (strcmp(attr_string(attrs[CTRL_ATTR_FAMILY_NAME]), genl->family->name))
		return;

	genl->id = attr_u16(attrs[CTRL_ATTR_FAMILY_ID]);
	if (genl->family->group && attrs[CTRL_ATTR_MCAST_GROUPS])
		genl->group = find_group(attrs[CTRL_ATTR_MCAST_GROUPS], genl->family->group);
}

bool genl_try_open(struct genl *genl, const struct family *family)
{
	genl->family = family;
	genl->id = 0;
	genl->group = 0;
	nl_open(&genl->nl, NETLINK_GENERIC);

	/*
	 * Dump all the families. A lookup by name could load rdma_weir, and then a mere
	 * "show" would keep rdma_rxe from loading.
	 */
	put_header(nl_request(&genl->nl, GENL_ID_CTRL, NLM_F_DUMP),
		   CTRL_CMD_GETFAMILY, CTRL_VERSION);
	nl_must_talk(&genl->nl, "generic netlink", match_family, genl);
	if (!genl->id)
		genl_close(genl);
	return genl->id;
}

void genl_open(struct genl *genl, const struct family *family)
{
	if (!genl_try_open(genl, family))
		errx(EXIT_REFUSED, "%s is not loaded; try \"modprobe %s\"",
		     family->module, family->module);
}

void genl_close(struct genl *genl)
{
	nl_close(&genl->nl);
}

void genl_subscribe(struct genl *genl)
{
	if (!genl->group)
		errx(EXIT_REFUSED, "%s sends no events", genl->family->module);

	nl_subscribe(&genl->nl, genl->group);
	/* The controller's multicast group has the same ID as its family. */
	nl_subscribe(&genl->nl, GENL_ID_CTRL);
}

bool genl_is_unload_event(const struct genl *genl, const struct nlmsghdr *nlh)
{
	const struct nlattr *attrs[CTRL_ATTR_MAX + 1];

	return nlh->nlmsg_type == GENL_ID_CTRL &&
	       genl_parse(nlh, attrs, CTRL_ATTR_MAX) == CTRL_CMD_DELFAMILY &&
	       attr_u16(attrs[CTRL_ATTR_FAMILY_ID]) == genl->id;
}
