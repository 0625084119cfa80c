// SPDX-License-Identifier: GPL-2.0
/* A device's counters and the round trips of its QPs, whoever owns them, by RDMA netlink. */

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "flows.h"

/* The most that the kernel puts in one part of a dump */
#define REPLY_SIZE	32768

static const char *const counter_names[] = { "np_cnp_sent", "retransmitted_packets" };

#define NR_COUNTERS	(sizeof(counter_names) / sizeof(*counter_names))

struct qp_sample {
	uint32_t number;
	uint32_t rtt_us;
	uint64_t rx_bytes;
};

struct device {
	const char *name;
	uint32_t index;
	struct mnl_socket *socket;
	uint64_t counters[NR_COUNTERS];
	struct qp_sample *qps;
	size_t nr_qps;
};

static struct device *devices;
static int nr_devices;

void devices_add(char *spec)
{
	const char *namespace = strsep(&spec, "/");
	struct device device = { .name = spec };

	if (!spec)
		errx(EXIT_TROUBLE, "-d takes NAMESPACE/DEVICE");
	device.index = ibv_get_device_index(host_open(namespace, spec)->ctx->device);
	netns_enter(namespace);
	device.socket = or_die(mnl_socket_open(NETLINK_RDMA), "RDMA netlink");
	netns_leave();
	devices = or_die(reallocarray(devices, nr_devices + 1, sizeof(device)), "reallocarray");
	devices[nr_devices++] = device;
}

static void query(struct device *device, uint16_t command, bool dump, mnl_cb_t handler)
{
	static struct nlmsghdr buffer[REPLY_SIZE / sizeof(struct nlmsghdr)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int ret;

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : 0);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, PORT);
	ret = mnl_socket_sendto(device->socket, request, request->nlmsg_len);
	while (ret > 0) {
		ret = mnl_socket_recvfrom(device->socket, buffer, sizeof(buffer));
		if (ret > 0)
			ret = mnl_cb_run(buffer, ret, 0, 0, handler, device);
	}
	if (ret)
		err(EXIT_TROUBLE, "querying %s", device->name);
}

/* Returns NULL if there is no attribute of that type. */
static const struct nlattr *find_attr(const void *payload, size_t len, uint16_t type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload(payload, len)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

static const struct nlattr *in_message(const struct nlmsghdr *nlh, uint16_t type)
{
	return find_attr(mnl_nlmsg_get_payload(nlh), mnl_nlmsg_get_payload_len(nlh), type);
}

static const struct nlattr *in_nest(const struct nlattr *nest, uint16_t type)
{
	return find_attr(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type);
}

static int store_counters(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *table = in_message(nlh, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS), *entry;
	struct device *device = data;

	mnl_attr_for_each_nested(entry, table) {
		const struct nlattr *name, *value;

		name = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
		value = in_nest(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);
		for (size_t i = 0; i < NR_COUNTERS; i++)
			if (!strcmp(mnl_attr_get_str(name), counter_names[i]))
				device->counters[i] = mnl_attr_get_u64(value);
	}
	return MNL_CB_STOP;
}

void devices_print_names(FILE *csv)
{
	for (const struct device *device = devices; device < devices + nr_devices; device++)
		for (size_t i = 0; i < NR_COUNTERS; i++)
			fprintf(csv, ",%s/%s", device->name, counter_names[i]);
}

void devices_print_values(FILE *csv)
{
	for (struct device *device = devices; device < devices + nr_devices; device++) {
		query(device, RDMA_NLDEV_CMD_STAT_GET, false, store_counters);
		for (size_t i = 0; i < NR_COUNTERS; i++)
			fprintf(csv, ",%ju", (uintmax_t)device->counters[i]);
	}
}

/* In the driver's table, each value follows its name. */
static void store_qp(struct device *device, uint32_t number, const struct nlattr *table)
{
	struct qp_sample qp = { .number = number };
	const struct nlattr *attr;
	const char *name = "";

	mnl_attr_for_each_nested(attr, table) {
		uint16_t type = mnl_attr_get_type(attr);

		if (type == RDMA_NLDEV_ATTR_DRIVER_STRING)
			name = mnl_attr_get_str(attr);
		else if (type == RDMA_NLDEV_ATTR_DRIVER_U32 && !strcmp(name, "rtt_us"))
			qp.rtt_us = mnl_attr_get_u32(attr);
		else if (type == RDMA_NLDEV_ATTR_DRIVER_U64 && !strcmp(name, "rx_bytes"))
			qp.rx_bytes = mnl_attr_get_u64(attr);
	}
	if (!qp.rtt_us)
		return;
	device->qps = or_die(reallocarray(device->qps, device->nr_qps + 1, sizeof(qp)),
			     "reallocarray");
	device->qps[device->nr_qps++] = qp;
}

static int store_qps(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *table = in_message(nlh, RDMA_NLDEV_ATTR_RES_QP), *entry;

	mnl_attr_for_each_nested(entry, table) {
		const struct nlattr *number = in_nest(entry, RDMA_NLDEV_ATTR_RES_LQPN);
		const struct nlattr *driver = in_nest(entry, RDMA_NLDEV_ATTR_DRIVER);

		/* The driver adds nothing for a QP that is being destroyed. */
		if (driver)
			store_qp(data, mnl_attr_get_u32(number), driver);
	}
	return MNL_CB_OK;
}

static int qp_order(const void *a, const void *b)
{
	const struct qp_sample *x = a, *y = b;

	return (x->number > y->number) - (x->number < y->number);
}

/* A QP that has received nothing since the last sample has a stale round trip, and is left out. */
void devices_print_round_trips(FILE *file, uint64_t now)
{
	for (struct device *device = devices; device < devices + nr_devices; device++) {
		struct qp_sample *before = device->qps;
		size_t nr_before = device->nr_qps;

		device->qps = NULL;
		device->nr_qps = 0;
		query(device, RDMA_NLDEV_CMD_RES_QP_GET, true, store_qps);
		if (device->nr_qps)
			qsort(device->qps, device->nr_qps, sizeof(*before), qp_order);
		for (size_t i = 0; i < device->nr_qps; i++) {
			const struct qp_sample *qp = &device->qps[i], *old = NULL;

			if (before)
				old = bsearch(qp, before, nr_before, sizeof(*qp), qp_order);
			if (!old || old->rx_bytes != qp->rx_bytes)
				fprintf(file, "%.9f %u\n", now / 1e9, qp->rtt_us);
		}
		free(before);
	}
}
