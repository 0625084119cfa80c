// SPDX-License-Identifier: GPL-2.0
/* Reading and checking the target's counters. See counters.h. */

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "counters.h"

static const char *const names[NR_COUNTERS] = {
	[BAD_ICRC]		= "rx_icrc_encapsulated",
	[MALFORMED]		= "rx_malformed",
	[NO_QP]			= "rx_no_qp",
	[BAD_KEY]		= "rx_bad_key",
	[UNEXPECTED]		= "rx_unexpected",
	[OUT_OF_BUFFER]		= "out_of_buffer",
	[OUT_OF_SEQUENCE]	= "out_of_sequence",
	[NOT_HELD]		= "out_of_sequence_not_held",
	[DUPLICATE_REQUEST]	= "duplicate_request",
	[DUPLICATE_RESPONSE]	= "duplicate_response",
	[SEQUENCE_NAKS]		= "packet_seq_err",
	[IMPLIED_NAKS]		= "implied_nak_seq_err",
	[RNR_NAKS]		= "rnr_nak_retry_err",
	[CNP_HANDLED]		= "rp_cnp_handled",
	[CNP_IGNORED]		= "rp_cnp_ignored",
	[ICMP_TOO_BIG]		= "rx_icmp_too_big",
	[ICMP_IGNORED]		= "rx_icmp_ignored",
	[TX_TOO_BIG]		= "tx_too_big",
};

static u64 expected[NR_COUNTERS];

/* Queries @qp, or the port if @qp is NULL. The reply is valid until the next call. */
static const struct nlmsghdr *nldev_query(int command, const struct ibv_qp *qp)
{
	static struct mnl_socket *nl;
	static u32 buf[2048];
	struct nlmsghdr *msg = mnl_nlmsg_put_header(buf);

	nl = nl ?: mnl_socket_open(NETLINK_RDMA);
	expect(nl);

	msg->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	msg->nlmsg_flags = NLM_F_REQUEST;
	mnl_attr_put_u32(msg, RDMA_NLDEV_ATTR_DEV_INDEX, ibv_get_device_index(req.ctx->device));
	mnl_attr_put_u32(msg, RDMA_NLDEV_ATTR_PORT_INDEX, PORT);
	if (qp)
		mnl_attr_put_u32(msg, RDMA_NLDEV_ATTR_RES_LQPN, qp->qp_num);

	expect(mnl_socket_sendto(nl, msg, msg->nlmsg_len) > 0);
	expect(mnl_socket_recvfrom(nl, buf, sizeof(buf)) > 0);
	expect(msg->nlmsg_type != NLMSG_ERROR);
	return msg;
}

static const struct nlattr *table_of(const struct nlmsghdr *msg, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, msg, 0)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	fail("the answer lacks attribute %d", type);
}

static void read_counters(u64 *values)
{
	const struct nlattr *table, *entry, *attr;
	int found = 0;

	table = table_of(nldev_query(RDMA_NLDEV_CMD_STAT_GET, NULL),
			 RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	mnl_attr_for_each_nested(entry, table) {
		const char *name = mnl_attr_get_str(mnl_attr_get_payload(entry));
		u64 value = 0;

		mnl_attr_for_each_nested(attr, entry)
			if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE)
				value = mnl_attr_get_u64(attr);

		for (int i = 0; i < NR_COUNTERS; i++) {
			if (strcmp(name, names[i]))
				continue;
			values[i] = value;
			found++;
		}
	}
	expect_eq(found, NR_COUNTERS);
}

void counters_watch(void)
{
	read_counters(expected);
}

void expect_rise(enum counter counter, u64 rise)
{
	expected[counter] += rise;
}

void expect_counters(void)
{
	u64 values[NR_COUNTERS];

	read_counters(values);
	for (int i = 0; i < NR_COUNTERS; i++)
		if (values[i] != expected[i])
			fail("%s is %llu, expected %llu", names[i], values[i], expected[i]);
}

u64 counter_rise(enum counter counter)
{
	u64 values[NR_COUNTERS];

	read_counters(values);
	return values[counter] - expected[counter];
}

static u32 driver_attr(const struct nlattr *table, const char *name)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, table)
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_DRIVER_STRING &&
		    !strcmp(mnl_attr_get_str(attr), name))
			return mnl_attr_get_u32(mnl_attr_next(attr));
	fail("the QP has no %s", name);
}

struct cc_state query_cc_state(struct ibv_qp *qp)
{
	const struct nlattr *table = table_of(nldev_query(RDMA_NLDEV_CMD_RES_QP_GET, qp),
					      RDMA_NLDEV_ATTR_DRIVER);

	return (struct cc_state) {
		.rate = driver_attr(table, "rate_mbps"),
		.alpha = driver_attr(table, "alpha"),
		.window = driver_attr(table, "window"),
	};
}
