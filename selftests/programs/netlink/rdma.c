// SPDX-License-Identifier: GPL-2.0
/* Adding a link through RDMA netlink, which has no room for a driver's reasons. */
#include <rdma/rdma_netlink.h>

#include "cases.h"
#include "netdev.h"

#define NEW		"weir_new"
#define NAME_SIZE	64

static const struct {
	u16 type;
	const char *good;
	size_t size;
} attributes[] = {
	{ RDMA_NLDEV_ATTR_DEV_NAME, NEW, NAME_SIZE },
	{ RDMA_NLDEV_ATTR_LINK_TYPE, "weir", IFNAMSIZ },
	{ RDMA_NLDEV_ATTR_NDEV_NAME, SPARE, IFNAMSIZ },
};

/* The index of the device called NEW, or -1 if there is none */
static long new_index;

static void begin_nldev(u8 command, u16 flags)
{
	begin_request(NETLINK_RDMA, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags, 0);
}

static void record_device(const struct nlmsghdr *reply)
{
	record_reply(reply);
	if (!strcmp(mnl_attr_get_str(attr_of(reply, 0, RDMA_NLDEV_ATTR_DEV_NAME)), NEW))
		new_index = mnl_attr_get_u32(attr_of(reply, 0, RDMA_NLDEV_ATTR_DEV_INDEX));
}

static void record_devices(void)
{
	new_index = -1;
	begin_nldev(RDMA_NLDEV_CMD_GET, NLM_F_DUMP);
	expect_eq(submit_request(record_device).error, 0);
	record_netdevs();
}

static int delete_new(void *unused)
{
	if (new_index < 0)
		return 0;
	begin_nldev(RDMA_NLDEV_CMD_DELLINK, 0);
	put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, new_index);
	return submit_request(NULL).error;
}

static void open_devices(void)
{
	watch_state(record_devices);
	defer(delete_new, NULL);
}

static void begin_without(u16 type)
{
	step("attribute %u", type);
	begin_nldev(RDMA_NLDEV_CMD_NEWLINK, 0);
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (attributes[i].type != type)
			put_string(attributes[i].type, attributes[i].good);
}

static void refuse_text(u16 type, const char *text, int error, const char *reason)
{
	begin_without(type);
	step("attribute %u is \"%s\"", type, text);
	put_string(type, text);
	expect_refused(error, reason);
}

void rdma_bad_attributes(long unused)
{
	open_devices();
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		u16 type = attributes[i].type;
		char text[NAME_SIZE + 2] = {};

		begin_without(type);
		expect_refused(EINVAL, NULL);
		begin_without(type);
		put_attr(type, NULL, 0);
		expect_refused(EINVAL, NULL);
		memset(text, 'x', attributes[i].size + 1);
		refuse_text(type, text, EINVAL, NULL);
	}

	refuse_text(RDMA_NLDEV_ATTR_DEV_NAME, "", EINVAL, NULL);
	refuse_text(RDMA_NLDEV_ATTR_DEV_NAME, "weir%s", EINVAL, NULL);
	refuse_text(RDMA_NLDEV_ATTR_DEV_NAME, getenv("VERBS_DEV_A"), ENFILE, "name is taken");
	refuse_text(RDMA_NLDEV_ATTR_NDEV_NAME, "", ENODEV, NULL);
	refuse_text(RDMA_NLDEV_ATTR_NDEV_NAME, "absent", ENODEV, NULL);
}

/* A control: the refusals above were for their one flaw, and have left nothing behind. */
void rdma_good_request(long unused)
{
	open_devices();
	begin_without(RDMA_NLDEV_ATTR_UNSPEC);
	expect_changed();
}

void rdma_bad_netdevs(long claimed_type)
{
	add_tun(claimed_type);
	open_devices();
	refuse_text(RDMA_NLDEV_ATTR_NDEV_NAME, SERVED, EEXIST, "already serves");
	refuse_text(RDMA_NLDEV_ATTR_NDEV_NAME, TUN, EINVAL, "not an Ethernet device");
}
