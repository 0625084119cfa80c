// SPDX-License-Identifier: GPL-2.0
/*
 * What monitoring tools expect of a device in sysfs: a few names, and the
 * standard counters. The core reads those by asking for performance MADs.
 */

#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "verbs/device.h"
#include "verbs/stats.h"

/* The specification counts data in words of this many bytes. */
#define DATA_UNIT	4

static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct net_device *netdev = ib_device_get_netdev(rdma_device_to_ibdev(device), WEIR_PORT);
	ssize_t len;

	if (!netdev)
		return -ENODEV;

	len = sysfs_emit(buf, "%s\n", netdev->name);
	dev_put(netdev);
	return len;
}
static DEVICE_ATTR_RO(parent);

static ssize_t model_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "weir\n");
}

static struct device_attribute dev_attr_board_id = __ATTR(board_id, 0444, model_show, NULL);
static struct device_attribute dev_attr_hca_type = __ATTR(hca_type, 0444, model_show, NULL);

static struct attribute *device_attrs[] = {
	&dev_attr_parent.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	NULL
};

static const struct attribute_group device_group = {
	.attrs = device_attrs,
};

/* The data counters have 64 bits, and do not tell unicast from multicast. */
static void get_class_port_info(struct ib_class_port_info *info)
{
	info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
}

/* The error counters are narrow, and saturate. */
static void get_error_counters(struct weir_device *dev, struct ib_pma_portcounters *out)
{
	u64 rx_errors = weir_stats_total(dev, WEIR_RX_BAD_ICRC) +
			weir_stats_total(dev, WEIR_RX_MALFORMED);
	u64 tx_discards = weir_stats_total(dev, WEIR_TX_DROPPED) +
			  weir_stats_total(dev, WEIR_TX_TOO_BIG);

	out->link_downed_counter = min_t(u32, READ_ONCE(dev->link_downs), U8_MAX);
	out->port_rcv_errors = cpu_to_be16(min_t(u64, rx_errors, U16_MAX));
	out->port_xmit_discards = cpu_to_be16(min_t(u64, tx_discards, U16_MAX));
}

static void get_data_counters(struct weir_device *dev, struct ib_pma_portcounters_ext *out)
{
	out->port_xmit_data = cpu_to_be64(weir_stats_total(dev, WEIR_TX_BYTES) / DATA_UNIT);
	out->port_rcv_data = cpu_to_be64(weir_stats_total(dev, WEIR_RX_BYTES) / DATA_UNIT);
	out->port_xmit_packets = cpu_to_be64(weir_stats_total(dev, WEIR_TX_PACKETS));
	out->port_rcv_packets = cpu_to_be64(weir_stats_total(dev, WEIR_RX_PACKETS));
}

static int weir_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out,
			    size_t *out_size, u16 *out_pkey_index)
{
	struct weir_device *dev = to_weir_device(ibdev);
	void *data = ((struct ib_pma_mad *)out)->data;

	/*
	 * Every MAD from the network comes here too, with its completion. Those
	 * pass on unread, so that no peer learns how much a port is used.
	 */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	memset(out, 0, sizeof(*out));
	switch (in->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		get_class_port_info(data);
		break;
	case IB_PMA_PORT_COUNTERS:
		get_error_counters(dev, data);
		break;
	case IB_PMA_PORT_COUNTERS_EXT:
		get_data_counters(dev, data);
		break;
	default:
		return IB_MAD_RESULT_FAILURE;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops weir_sysfs_ops = {
	.device_group	= &device_group,
	.process_mad	= weir_process_mad,
};
