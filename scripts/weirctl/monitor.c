// SPDX-License-Identifier: GPL-2.0
/* weirctl monitor: the events of this namespace's swdcb ports, as they happen. */
#include <errno.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <uapi/swdcb.h>

#include "field.h"
#include "output.h"
#include "port.h"

static const char usage[] =
	"Usage: weirctl monitor [ dev PORT ]\n"
	"\n"
	"Prints a line for each event: storm, restored, alarm-rate, alarm-time, mismatch.\n";

static const char *const events[] = {
	[SWDCB_EVENT_STORM]	 = "storm",
	[SWDCB_EVENT_RESTORED]	 = "restored",
	[SWDCB_EVENT_ALARM_RATE] = "alarm-rate",
	[SWDCB_EVENT_ALARM_TIME] = "alarm-time",
	[SWDCB_EVENT_MISMATCH]	 = "mismatch",
	NULL
};

static const char *const directions[] = {
	[SWDCB_DIR_RX]	= "rx",
	[SWDCB_DIR_TX]	= "tx",
	NULL
};

static const struct type type_event = { parse_name, print_name, .names = events };
static const struct type type_direction = { parse_name, print_name, .names = directions };

static const struct field event_fields[] = {
	{ SWDCB_A_EVENT,	NULL,	"event", &type_event },
	{ SWDCB_A_EVENT_PRIO,	"prio",	"prio",	 &type_number },
	{ SWDCB_A_EVENT_DIR,	"dir",	"dir",	 &type_direction },
	{}
};

struct monitor {
	struct genl genl;
	uint32_t ifindex;	/* 0 for every port */
};

static void print_sender(const struct nlattr *attr)
{
	char text[3 * ETH_ALEN];
	uint8_t mac[ETH_ALEN];

	attr_copy(attr, mac, sizeof(mac));
	snprintf(text, sizeof(text), "%02x:%02x:%02x:%02x:%02x:%02x",
		 mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
	text_pair("from", text);
	json_string("mac", text);
}

static void print_event(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[SWDCB_A_MAX + 1];
	const struct monitor *monitor = data;
	uint32_t ifindex;

	/* The subscription does not outlive the module. */
	if (genl_is_unload_event(&monitor->genl, nlh))
		errx(EXIT_REFUSED, "%s was unloaded", swdcb_family.module);
	if (nlh->nlmsg_type != monitor->genl.id ||
	    genl_parse(nlh, attrs, SWDCB_A_MAX) != SWDCB_CMD_EVENT)
		return;

	ifindex = attr_u32(attrs[SWDCB_A_IFINDEX]);
	if (monitor->ifindex && ifindex != monitor->ifindex)
		return;

	record_open(attr_string(attrs[SWDCB_A_IFNAME]));
	json_number("ifindex", ifindex);
	fields_print(event_fields, attrs);
	if (attrs[SWDCB_A_EVENT_MAC])
		print_sender(attrs[SWDCB_A_EVENT_MAC]);
	record_close();
}

static void monitor_run(struct args *args)
{
	struct monitor monitor = {};
	const char *dev = NULL;

	while (args_peek(args))
		if (!args_match_dev(args, &dev, IF_NAMESIZE))
			args_reject(args);

	genl_open(&monitor.genl, &swdcb_family);
	if (dev) {
		/* Any other netdev would never have an event, so let the kernel refuse it now. */
		port_get(&monitor.genl, dev, NULL, NULL);
		monitor.ifindex = ifindex_of(dev);
	}
	genl_subscribe(&monitor.genl);
	output_stream();

	for (;;) {
		int ret = nl_listen(&monitor.genl.nl, print_event, &monitor);

		if (ret == -ENOBUFS)
			warnx("events were lost: they came faster than they were read");
		else if (ret)
			errx(EXIT_REFUSED, "cannot read events: %s", strerror(-ret));
	}
}

const struct object monitor_object = {
	.name		= "monitor",
	.summary	= "pause storms and alarms, as they happen",
	.usage		= usage,
	.run		= monitor_run,
};
