// SPDX-License-Identifier: GPL-2.0
/* Making and changing a port through rtnetlink. */
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include "cases.h"
#include "netdev.h"

#define NEW	"new"

static const u8 unicast[ETH_ALEN + 1] = { 0x02, 0, 0, 0, 0, 0x01 };
static const u8 multicast[ETH_ALEN] = { 0x03, 0, 0, 0, 0, 0x01 };

static void open_netdevs(void)
{
	add_port();
	delete_later(NEW);
	watch_state(record_netdevs);
}

static void begin_on(u32 lower)
{
	begin_new_port(NEW);
	put_u32(IFLA_LINK, lower);
}

static void refuse_lower(u32 lower, int error, const char *reason)
{
	step("on index %u", lower);
	begin_on(lower);
	expect_refused(error, reason);
}

void link_bad_lowers(long unused)
{
	u32 spare = index_of(SPARE);

	add_tun(ARPHRD_ETHER);
	open_netdevs();
	begin_new_port(NEW);
	expect_refused(ENODEV, "Name the device");
	for (size_t len = 0; len < sizeof(spare); len += 3) {
		step("%zu bytes of an index", len);
		begin_new_port(NEW);
		expect_blamed(ERANGE, put_attr(IFLA_LINK, &spare, len));
	}

	refuse_lower(0, ENODEV, "Name the device");
	refuse_lower(spare | 1U << 31, ENODEV, "Name the device");
	/* The index that the new port would get */
	refuse_lower(index_of(PORT_NAME) + 1, ENODEV, "Name the device");
	refuse_lower(index_of("lo"), EINVAL, "needs an Ethernet device");
	refuse_lower(index_of(TUN), EINVAL, "needs an Ethernet device");
	refuse_lower(index_of(PORT_NAME), EINVAL, "not a port");
	refuse_lower(index_of(LOWER), EBUSY, "already has a port");
}

static void refuse_address(const u8 *address, size_t len)
{
	step("an address of %zu bytes", len);
	begin_on(index_of(SPARE));
	expect_blamed(EADDRNOTAVAIL, put_attr(IFLA_ADDRESS, address, len));
}

static void refuse_new_mtu(u32 mtu, int error, const char *reason)
{
	step("MTU %u", mtu);
	begin_on(index_of(SPARE));
	put_u32(IFLA_MTU, mtu);
	expect_refused(error, reason);
}

void link_bad_attributes(long unused)
{
	struct ifinfomsg *header;

	open_netdevs();
	refuse_address(unicast, 0);
	refuse_address(unicast, ETH_ALEN - 1);
	refuse_address(unicast, ETH_ALEN + 1);
	refuse_address(multicast, ETH_ALEN);
	refuse_address(NULL, ETH_ALEN);

	refuse_new_mtu(0, EINVAL, "less than device minimum");
	refuse_new_mtu(ETH_MIN_MTU - 1, EINVAL, "less than device minimum");
	refuse_new_mtu(LOWER_MTU + 1, ERANGE, "exceeds that of the device below");
	refuse_new_mtu(ETH_MAX_MTU + 1, EINVAL, "greater than device maximum");
	refuse_new_mtu(UINT32_MAX, EINVAL, "less than device minimum");

	step("an index");
	begin_on(index_of(SPARE));
	header = mnl_nlmsg_get_payload(request);
	header->ifi_index = 77;
	expect_refused(EINVAL, "its own index");

	/* This error is detected last, when the port is being registered. */
	step("a name with a slash");
	begin_new_port("a/b");
	put_u32(IFLA_LINK, index_of(SPARE));
	expect_refused(EINVAL, NULL);

	step("the limits");
	begin_on(index_of(SPARE));
	put_u32(IFLA_MTU, LOWER_MTU);
	put_attr(IFLA_ADDRESS, unicast, ETH_ALEN);
	expect_changed();
}

static void change_mtu(const char *name, u32 mtu)
{
	step("MTU %u for %s", mtu, name);
	begin_change(name);
	put_u32(IFLA_MTU, mtu);
}

static void change_address(const u8 *address, size_t len)
{
	step("an address of %zu bytes", len);
	begin_change(PORT_NAME);
	put_attr(IFLA_ADDRESS, address, len);
}

void link_bad_changes(long unused)
{
	open_netdevs();
	change_mtu(PORT_NAME, ETH_MIN_MTU - 1);
	expect_refused(EINVAL, "less than device minimum");
	change_mtu(PORT_NAME, LOWER_MTU + 1);
	expect_refused(EINVAL, "greater than device maximum");
	change_mtu(PORT_NAME, ETH_MIN_MTU);
	expect_changed();

	change_address(unicast, ETH_ALEN - 1);
	expect_refused(EINVAL, NULL);
	change_address(multicast, ETH_ALEN);
	expect_refused(EADDRNOTAVAIL, NULL);
	change_address(NULL, ETH_ALEN);
	expect_refused(EADDRNOTAVAIL, NULL);
	change_address(unicast, ETH_ALEN);
	expect_changed();

	step("settings of the kind, which has none");
	begin_change(PORT_NAME);
	put_u32(IFLA_MTU, LOWER_MTU);
	nest_start(IFLA_LINKINFO);
	put_string(IFLA_INFO_KIND, "swdcb");
	nest_start(IFLA_INFO_DATA);
	put_u32(1, 1);
	expect_refused(EOPNOTSUPP, NULL);
}

static u32 mtu_of(const char *name)
{
	begin_request(NETLINK_ROUTE, RTM_GETLINK, 0, sizeof(struct ifinfomsg));
	put_string(IFLA_IFNAME, name);
	return mnl_attr_get_u32(attr_of(query_reply(), sizeof(struct ifinfomsg), IFLA_MTU));
}

static int restore_mtu(void *name)
{
	change_mtu(name, LOWER_MTU);
	return submit_request(NULL).error;
}

void link_tiny_lower(long unused)
{
	defer(restore_mtu, LOWER);
	defer(restore_mtu, SPARE);
	open_netdevs();

	change_mtu(LOWER, ETH_MIN_MTU - 1);
	expect_changed();
	expect_eq(mtu_of(PORT_NAME), ETH_MIN_MTU);

	change_mtu(SPARE, 1);
	expect_changed();
	begin_on(index_of(SPARE));
	expect_changed();
	expect_eq(mtu_of(NEW), ETH_MIN_MTU);

	change_mtu(LOWER, 9000);
	expect_changed();
	expect_eq(mtu_of(PORT_NAME), 9000);
}
