// SPDX-License-Identifier: GPL-2.0
/* Creating netdevs, and recording their settings, through rtnetlink. See netdev.h. */

#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>
#include <sys/ioctl.h>

#include "netdev.h"

u32 index_of(const char *name)
{
	u32 index = if_nametoindex(name);

	expect(index);
	return index;
}

static void begin_link(u16 type, u16 flags, const char *name)
{
	begin_request(NETLINK_ROUTE, type, flags, sizeof(struct ifinfomsg));
	put_string(IFLA_IFNAME, name);
}

void begin_new_port(const char *name)
{
	begin_link(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, name);
	nest_start(IFLA_LINKINFO);
	put_string(IFLA_INFO_KIND, "swdcb");
	nest_end();
}

void begin_change(const char *name)
{
	begin_link(RTM_NEWLINK, 0, name);
}

static int delete_netdev(void *name)
{
	int error;

	begin_link(RTM_DELLINK, 0, name);
	error = submit_request(NULL).error;
	return error == ENODEV ? 0 : error;
}

void delete_later(const char *name)
{
	defer(delete_netdev, (void *)name);
}

u32 add_port(void)
{
	delete_later(PORT_NAME);
	begin_new_port(PORT_NAME);
	put_u32(IFLA_LINK, index_of(LOWER));
	expect_eq(submit_request(NULL).error, 0);
	return index_of(PORT_NAME);
}

static int close_tun(void *fd)
{
	return close((long)fd) ? errno : 0;
}

void add_tun(int claimed_type)
{
	struct ifreq tun = { .ifr_name = TUN, .ifr_flags = IFF_TUN };
	long fd = open("/dev/net/tun", O_RDWR);

	if (fd < 0)
		skip("needs /dev/net/tun");
	defer(close_tun, (void *)fd);
	expect(!ioctl(fd, TUNSETIFF, &tun));
	expect(!ioctl(fd, TUNSETLINK, claimed_type));
}

/* Leaves out the counters and timers, which change by themselves. */
static void record_netdev(const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	record_state(mnl_nlmsg_get_payload(reply), sizeof(struct ifinfomsg));
	mnl_attr_for_each(attr, reply, sizeof(struct ifinfomsg)) {
		switch (mnl_attr_get_type(attr)) {
		case IFLA_IFNAME:
		case IFLA_ADDRESS:
		case IFLA_MTU:
		case IFLA_MAX_MTU:
		case IFLA_LINK:
		case IFLA_MASTER:
		case IFLA_PROMISCUITY:
			record_state(attr, attr->nla_len);
		}
	}
}

void record_netdevs(void)
{
	begin_request(NETLINK_ROUTE, RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg));
	expect_eq(submit_request(record_netdev).error, 0);
}
