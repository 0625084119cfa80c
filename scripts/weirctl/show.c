// SPDX-License-Identifier: GPL-2.0
/* weirctl show: the weir devices, and the GID index of each address. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "args.h"
#include "array.h"
#include "gid.h"
#include "link.h"
#include "output.h"

static const char usage[] =
	"Usage: weirctl show [ dev RDMADEV ]\n"
	"\n"
	"Lists the weir devices, with the GID index of each of their addresses. Programs\n"
	"that do not use RDMA CM need that index: it is -x to perftest, and -g to the\n"
	"pingpongs. The greatest path MTU that they may ask for is active-mtu.\n";

static const struct {
	const char *name;
	const char *remark;
} gid_states[] = {
	[GID_USABLE]	 = { "usable" },
	[GID_NO_ADDRESS] = { "no-address", "unusable: from the MAC, not an address" },
	[GID_DUPLICATE]	 = { "duplicate", "unusable: another host has it" },
	[GID_ELSEWHERE]	 = { "elsewhere", "in another namespace" },
};

struct listing {
	const struct rdma_dev *dev;
	struct gid_table gids;
	uint32_t netdev_mtu;	/* 0 if the netdev is in another namespace */
};

static bool has_gone(const struct rdma_dev *dev)
{
	struct rdma_devs now;
	bool gone;

	weir_devs_get(&now, dev->name);
	gone = !now.count || now.dev->index != dev->index;
	rdma_devs_free(&now);
	return gone;
}

/* Returns false if the device has been removed meanwhile. */
static bool read_listing(const struct rdma_dev *dev, struct listing *listing)
{
	int ret = gid_table_get(dev, &listing->gids);
	struct link link;

	if (ret && has_gone(dev))
		return false;
	if (ret == -ENOENT)
		errx(EXIT_REFUSED,
		     "%s is not in /sys; mount this namespace's, as \"ip netns exec\" does",
		     dev->name);
	if (ret)
		errx(EXIT_REFUSED, "%s: cannot read its GIDs: %s", dev->name, strerror(-ret));

	listing->dev = dev;
	listing->netdev_mtu = dev->ifindex && !link_get(dev->ifindex, &link) ? link.mtu : 0;
	return true;
}

static int longest_address(const struct gid_table *gids)
{
	char text[INET6_ADDRSTRLEN];
	size_t longest = 0;

	for (size_t i = 0; i < gids->count; i++)
		if (strlen(gid_format(&gids->gid[i].addr, text)) > longest)
			longest = strlen(text);
	return longest;
}

static void print_gid(const struct gid *gid, int width, bool suggested)
{
	const char *remark = suggested ? "suggested" : gid_states[gid->state].remark;
	char address[INET6_ADDRSTRLEN];

	gid_format(&gid->addr, address);
	text_new_line(1);
	text_printf(" gid %-2u %-*s %s", gid->index, width, address, gid->netdev);
	if (remark)
		text_printf("  (%s)", remark);

	json_open_object(NULL);
	json_number("index", gid->index);
	json_string("family", IN6_IS_ADDR_V4MAPPED(&gid->addr) ? "inet" : "inet6");
	json_string("address", address);
	json_string("netdev", gid->netdev);
	json_string("state", gid_states[gid->state].name);
	json_close_object();
}

static void print_gids(const struct listing *listing)
{
	const struct gid_table *gids = &listing->gids;
	const struct gid *best = gid_table_best(gids);
	int width = longest_address(gids);

	if (best)
		json_number("suggested_gid", best->index);
	else
		json_null("suggested_gid");

	json_open_array("gids");
	for (size_t i = 0; i < gids->count; i++)
		print_gid(&gids->gid[i], width, &gids->gid[i] == best);
	json_close_array();

	if (!best && listing->netdev_mtu) {
		text_new_line(1);
		text_printf(" no usable GID here: %s needs to be up, with an IP address",
			    listing->dev->netdev);
	}
}

static void print_listing(const struct listing *listing)
{
	const struct rdma_dev *dev = listing->dev;
	const char *state = dev->active ? "active" : "down";
	uint32_t mtu = listing->netdev_mtu;

	record_open(dev->name);
	text_pair("state", state);
	json_string("state", state);
	if (mtu) {
		text_printf(" netdev %s netdev-mtu %u active-mtu %u",
			    dev->netdev, mtu, active_mtu(mtu));
		json_string("netdev", dev->netdev);
		json_number("ifindex", dev->ifindex);
		json_number("netdev_mtu", mtu);
		json_number("active_mtu", active_mtu(mtu));
	} else {
		text_word("(its netdev is in another namespace)");
	}
	print_gids(listing);
	record_close();
}

static void show_run(struct args *args)
{
	struct listing *listings = NULL;
	const char *name = NULL;
	struct rdma_devs devs;
	size_t count = 0;

	while (args_peek(args))
		if (!args_match_dev(args, &name, RDMA_NAME_SIZE))
			args_reject(args);

	/* Everything is read before anything is printed, so that a failure prints nothing. */
	weir_dev_require(name);
	weir_devs_get(&devs, name);
	for (size_t i = 0; i < devs.count; i++) {
		listings = array_grow(listings, count, sizeof(*listings));
		count += read_listing(&devs.dev[i], &listings[count]);
	}
	if (!count && name)
		errx(EXIT_REFUSED, "%s has gone", name);
	if (!count && !output_is_json())
		warnx("no devices; try \"rdma link add weir0 type weir netdev NETDEV\"");

	for (size_t i = 0; i < count; i++) {
		print_listing(&listings[i]);
		gid_table_free(&listings[i].gids);
	}
	records_end();
	free(listings);
	rdma_devs_free(&devs);
}

const struct object show_object = {
	.name		= "show",
	.summary	= "the devices, and the GID index of each address",
	.usage		= usage,
	.run		= show_run,
};
