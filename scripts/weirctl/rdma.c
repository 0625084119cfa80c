// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uapi/weir.h>

#include "array.h"
#include "genl.h"
#include "rdma.h"

/* The kernel's IB_PORT_ACTIVE */
#define PORT_ACTIVE	4

bool rdma_try_open(struct nl *nl)
{
	return nl_try_open(nl, NETLINK_RDMA);
}

static struct nlmsghdr *rdma_request(struct nl *nl, uint16_t cmd, uint16_t flags)
{
	return nl_request(nl, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, cmd), flags);
}

struct nlmsghdr *rdma_port_request(struct nl *nl, uint16_t cmd, uint16_t flags, uint32_t index)
{
	struct nlmsghdr *nlh = rdma_request(nl, cmd, flags);

	mnl_attr_put_u32(nlh, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	mnl_attr_put_u32(nlh, RDMA_NLDEV_ATTR_PORT_INDEX, RDMA_PORT);
	return nlh;
}

static void add_device(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX + 1];
	struct rdma_devs *devs = data;
	struct rdma_dev *dev;

	attrs_of_message(nlh, 0, attrs, RDMA_NLDEV_ATTR_MAX);
	devs->dev = array_grow(devs->dev, devs->count, sizeof(*dev));
	dev = &devs->dev[devs->count++];
	dev->index = attr_u32(attrs[RDMA_NLDEV_ATTR_DEV_INDEX]);
	attr_copy_string(attrs[RDMA_NLDEV_ATTR_DEV_NAME], dev->name, sizeof(dev->name));
}

static void read_port(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[RDMA_NLDEV_ATTR_MAX + 1];
	struct rdma_dev *dev = data;

	attrs_of_message(nlh, 0, attrs, RDMA_NLDEV_ATTR_MAX);
	dev->active = attr_u8(attrs[RDMA_NLDEV_ATTR_PORT_STATE]) == PORT_ACTIVE;
	if (!attrs[RDMA_NLDEV_ATTR_NDEV_INDEX])
		return;
	dev->ifindex = attr_u32(attrs[RDMA_NLDEV_ATTR_NDEV_INDEX]);
	attr_copy_string(attrs[RDMA_NLDEV_ATTR_NDEV_NAME], dev->netdev, sizeof(dev->netdev));
}

/* A device whose port cannot be queried is being removed, so it is dropped from the list. */
static void read_ports(struct nl *nl, struct rdma_devs *devs)
{
	size_t kept = 0;

	for (size_t i = 0; i < devs->count; i++) {
		rdma_port_request(nl, RDMA_NLDEV_CMD_PORT_GET, 0, devs->dev[i].index);
		if (!nl_talk(nl, read_port, &devs->dev[i]))
			devs->dev[kept++] = devs->dev[i];
	}
	devs->count = kept;
}

static void mark_as_weir(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *attrs[WEIR_A_MAX + 1];
	struct rdma_devs *devs = data;

	genl_parse(nlh, attrs, WEIR_A_MAX);
	for (size_t i = 0; i < devs->count; i++)
		if (!strcmp(devs->dev[i].name, attr_string(attrs[WEIR_A_DEVICE])))
			devs->dev[i].is_weir = true;
}

/* RDMA netlink does not name a device's driver. */
static void find_weirs(struct rdma_devs *devs)
{
	struct genl genl;
	int ret;

	if (!genl_try_open(&genl, &weir_family))
		return;

	genl_request(&genl, WEIR_CMD_CC_GET, NLM_F_DUMP);
	ret = nl_talk(&genl.nl, mark_as_weir, devs);
	/* The module may have been unloaded since the lookup, and its devices with it. */
	if (ret && ret != -ENOENT && ret != -EPROTONOSUPPORT)
		errx(EXIT_REFUSED, "weir devices: %s", nl_strerror(&genl.nl, ret));
	genl_close(&genl);
}

void rdma_devs_get(struct rdma_devs *devs)
{
	struct nl nl;

	*devs = (struct rdma_devs){};
	if (!rdma_try_open(&nl))
		return;

	rdma_request(&nl, RDMA_NLDEV_CMD_GET, NLM_F_DUMP);
	nl_must_talk(&nl, "RDMA devices", add_device, devs);
	/*
	 * In this order, a weir device that is removed meanwhile is dropped from the
	 * list, and not mistaken for another driver's.
	 */
	find_weirs(devs);
	read_ports(&nl, devs);
	nl_close(&nl);
}

void rdma_devs_free(struct rdma_devs *devs)
{
	free(devs->dev);
}

void weir_devs_get(struct rdma_devs *devs, const char *name)
{
	size_t kept = 0;

	rdma_devs_get(devs);
	for (size_t i = 0; i < devs->count; i++)
		if (devs->dev[i].is_weir && (!name || !strcmp(devs->dev[i].name, name)))
			devs->dev[kept++] = devs->dev[i];
	devs->count = kept;
}

void weir_dev_require(const char *name)
{
	struct genl genl;

	genl_open(&genl, &weir_family);
	if (name) {
		mnl_attr_put_strz(genl_request(&genl, WEIR_CMD_CC_GET, 0), WEIR_A_DEVICE, name);
		nl_must_talk(&genl.nl, name, NULL, NULL);
	}
	genl_close(&genl);
}

const struct rdma_dev *rdma_devs_find(const struct rdma_devs *devs, const char *name)
{
	for (size_t i = 0; i < devs->count; i++)
		if (!strcmp(devs->dev[i].name, name))
			return &devs->dev[i];
	return NULL;
}

static int talk_and_close(struct nl *nl)
{
	int ret = nl_talk(nl, NULL, NULL);

	nl_close(nl);
	return ret;
}

int rdma_link_add(const char *name, const char *netdev)
{
	struct nlmsghdr *nlh;
	struct nl nl;

	if (strlen(name) >= RDMA_NAME_SIZE || strlen(netdev) >= IF_NAMESIZE)
		return -ENAMETOOLONG;
	if (!rdma_try_open(&nl))
		return -EPROTONOSUPPORT;

	nlh = rdma_request(&nl, RDMA_NLDEV_CMD_NEWLINK, 0);
	mnl_attr_put_strz(nlh, RDMA_NLDEV_ATTR_DEV_NAME, name);
	mnl_attr_put_strz(nlh, RDMA_NLDEV_ATTR_LINK_TYPE, "weir");
	mnl_attr_put_strz(nlh, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return talk_and_close(&nl);
}

int rdma_link_del(uint32_t index)
{
	struct nl nl;

	if (!rdma_try_open(&nl))
		return -EPROTONOSUPPORT;

	mnl_attr_put_u32(rdma_request(&nl, RDMA_NLDEV_CMD_DELLINK, 0),
			 RDMA_NLDEV_ATTR_DEV_INDEX, index);
	return talk_and_close(&nl);
}
