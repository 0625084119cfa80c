// SPDX-License-Identifier: GPL-2.0
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "array.h"
#include "doctor/tc.h"
#include "doctor/text.h"
#include "netlink.h"

struct qdisc_dump {
	uint32_t ifindex;
	struct qdiscs found;
};

static void tc_dump(uint16_t type, uint32_t ifindex, uint32_t parent, nl_handler *handler,
		    void *data)
{
	struct tcmsg *header;
	struct nl nl;

	nl_open(&nl, NETLINK_ROUTE);
	header = mnl_nlmsg_put_extra_header(nl_request(&nl, type, NLM_F_DUMP), sizeof(*header));
	header->tcm_ifindex = ifindex;
	header->tcm_parent = parent;
	/* A kernel without traffic control refuses, and has nothing to report. */
	nl_talk(&nl, handler, data);
	nl_close(&nl);
}

static uint32_t attr_ns_in_us(const struct nlattr *attr)
{
	return MIN(attr_u64(attr) / 1000, UINT32_MAX);
}

/* netem's options are a structure, which attributes follow. */
static void read_netem(struct qdisc *qdisc, const struct nlattr *options)
{
	struct tc_netem_qopt fixed;
	const struct nlattr *attr;

	attr_copy(options, &fixed, sizeof(fixed));
	qdisc->limit = fixed.limit;
	qdisc->loses = fixed.loss;

	mnl_attr_for_each_payload(mnl_attr_get_payload(options) + sizeof(fixed),
				  mnl_attr_get_payload_len(options) - sizeof(fixed)) {
		if (mnl_attr_get_type(attr) == TCA_NETEM_LATENCY64)
			qdisc->delay = attr_ns_in_us(attr);
		else if (mnl_attr_get_type(attr) == TCA_NETEM_JITTER64)
			qdisc->jitter = attr_ns_in_us(attr);
		else if (mnl_attr_get_type(attr) == TCA_NETEM_LOSS)
			qdisc->loses = true;
	}
}

static void read_qdisc(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[TCA_MAX + 1], *stats[TCA_STATS_QUEUE + 1];
	const struct tcmsg *header = mnl_nlmsg_get_payload(nlh);
	struct qdisc_dump *dump = data;
	struct qdiscs *found = &dump->found;
	struct gnet_stats_queue queue;
	struct qdisc *qdisc;

	attrs_of_message(nlh, sizeof(*header), attrs, TCA_MAX);
	if ((uint32_t)header->tcm_ifindex != dump->ifindex)
		return;
	attrs_of_nest(attrs[TCA_STATS2], stats, TCA_STATS_QUEUE);
	attr_copy(stats[TCA_STATS_QUEUE], &queue, sizeof(queue));

	found->qdisc = array_grow(found->qdisc, found->count, sizeof(*qdisc));
	qdisc = &found->qdisc[found->count++];
	qdisc->kind = textf("%s", attr_string(attrs[TCA_KIND]));
	qdisc->handle = header->tcm_handle;
	qdisc->parent = header->tcm_parent;
	qdisc->drops = queue.drops;
	if (!strcmp(qdisc->kind, "netem"))
		read_netem(qdisc, attrs[TCA_OPTIONS]);
}

struct qdiscs qdiscs_of(uint32_t ifindex)
{
	struct qdisc_dump dump = { ifindex };

	tc_dump(RTM_GETQDISC, ifindex, 0, read_qdisc, &dump);
	return dump.found;
}

static void note_filter(const struct nlmsghdr *nlh, void *found)
{
	*(bool *)found = true;
}

static bool has_clsact(uint32_t ifindex)
{
	struct qdiscs all = qdiscs_of(ifindex);
	bool found = false;

	for (size_t i = 0; i < all.count; i++)
		found |= !strcmp(all.qdisc[i].kind, "clsact");
	free(all.qdisc);
	return found;
}

bool has_filter(uint32_t ifindex, bool egress)
{
	uint32_t parent = TC_H_MAKE(TC_H_CLSACT, egress ? TC_H_MIN_EGRESS : TC_H_MIN_INGRESS);
	bool found = false;

	tc_dump(RTM_GETTFILTER, ifindex, parent, note_filter, &found);
	/* The ingress qdisc lists its filters whichever hook is asked for. */
	return found && (!egress || has_clsact(ifindex));
}
