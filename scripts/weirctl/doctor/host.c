// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "array.h"
#include "doctor/host.h"
#include "doctor/report.h"
#include "doctor/route.h"
#include "genl.h"
#include "port.h"

/* Enough for the usual tools and a small program; the kernel's default is 8 MiB. */
#define MIN_MEMLOCK	(64 << 20)

static void add_devices(struct rdma_host *host, bool own_netdev)
{
	for (size_t i = 0; i < host->all.count; i++) {
		struct doctor_dev device = { .rdma = &host->all.dev[i] };

		if (!device.rdma->is_weir || !!device.rdma->ifindex != own_netdev)
			continue;
		device.gid_error = gid_table_get(device.rdma, &device.gids);
		if (!own_netdev && !gid_table_best(&device.gids)) {
			gid_table_free(&device.gids);
			continue;
		}
		host->device = array_grow(host->device, host->count, sizeof(device));
		host->device[host->count++] = device;
	}
}

void host_get(struct rdma_host *host)
{
	*host = (struct rdma_host){};
	rdma_devs_get(&host->all);

	add_devices(host, true);
	/* A container may have only a macvlan or a VLAN on the netdev of a device outside it. */
	if (!host->count)
		add_devices(host, false);
}

void host_free(struct rdma_host *host)
{
	for (size_t i = 0; i < host->count; i++)
		gid_table_free(&host->device[i].gids);
	free(host->device);
	rdma_devs_free(&host->all);
}

static bool has_gid(const struct doctor_dev *device, const struct in6_addr *addr)
{
	for (size_t i = 0; i < device->gids.count; i++)
		if (device->gids.gid[i].state == GID_USABLE &&
		    IN6_ARE_ADDR_EQUAL(&device->gids.gid[i].addr, addr))
			return true;
	return false;
}

const struct doctor_dev *host_device_with(const struct rdma_host *host, const struct in6_addr *addr,
					  uint32_t ifindex)
{
	const struct doctor_dev *best = NULL;

	for (size_t i = 0; i < host->count; i++) {
		const struct doctor_dev *device = &host->device[i];
		bool on_netdev = device->rdma->ifindex == ifindex;

		if (on_netdev && (device->gid_error || has_gid(device, addr)))
			return device;
		if (!best && has_gid(device, addr))
			best = device;
	}
	return best;
}

const char *link_add_command(const struct rdma_host *host, const char *netdev)
{
	unsigned int number = 0;

	while (rdma_devs_find(&host->all, textf("weir%u", number)))
		number++;
	return textf("rdma link add weir%u type weir netdev %s", number, netdev);
}

static void check_rxe(void)
{
	if (access("/sys/module/rdma_rxe", F_OK))
		return;

	if (access("/sys/module/rdma_rxe/initstate", F_OK)) {
		add_finding("rxe-loaded", NULL,
			    "Soft-RoCE is built into this kernel, so rdma_weir cannot be loaded. Boot one that has it as a module, or not at all.");
		return;
	}
	add_finding("rxe-loaded", NULL,
		    "rdma_rxe is loaded, and rdma_weir cannot be loaded beside it. Unloading it deletes its devices.");
	suggest_fix(HERE, "rmmod rdma_rxe");
}

static bool is_roce_v2(const struct rdma_dev *dev, const struct gid *gid)
{
	FILE *file = fopen(textf("/sys/class/infiniband/%s/ports/%d/gid_attrs/types/%u", dev->name,
				 RDMA_PORT, gid->index), "r");
	char type[16];
	bool matches;

	if (!file)
		return false;
	matches = fgets(type, sizeof(type), file) && !strcmp(type, "RoCE v2\n");
	fclose(file);
	return matches;
}

/* A device has the GIDs of its own netdev, and of every netdev stacked on that netdev. */
static bool serves_roce_v2(const struct rdma_dev *dev, uint32_t ifindex)
{
	struct gid_table gids;
	bool serves = false;

	gid_table_get(dev, &gids);
	for (size_t i = 0; i < gids.count && !serves; i++)
		serves = gids.gid[i].ifindex == ifindex && is_roce_v2(dev, &gids.gid[i]);
	gid_table_free(&gids);
	return serves;
}

/* Only software drivers, such as rxe, have the sysfs file "parent", which names their netdev. */
static bool is_hardware(const struct rdma_dev *dev)
{
	return !dev->is_weir && access(textf("/sys/class/infiniband/%s/parent", dev->name), F_OK);
}

/* Returns true if it made a finding. @name is the weir device concerned, or NULL. */
static bool check_native_roce(const struct rdma_host *host, const char *name, uint32_t ifindex)
{
	struct link link;

	for (size_t i = 0; i < host->all.count; i++) {
		const struct rdma_dev *nic = &host->all.dev[i];

		if (!is_hardware(nic) || link_get(ifindex, &link) || !serves_roce_v2(nic, ifindex))
			continue;
		add_finding("native-roce", name,
			    "%s is served by %s, a NIC with RoCE of its own. That keeps UDP port 4791 to itself, so weir hears nothing through it. Use that device, or turn the NIC's RoCE off.",
			    link.name, nic->name);
		suggest_fix(HERE, NULL);
		return true;
	}
	return false;
}

/* The first Ethernet netdev with an address, or 0 */
static uint32_t likely_netdev(void)
{
	struct ifaddrs *list;
	uint32_t best = 0;

	if (getifaddrs(&list))
		err(EXIT_REFUSED, "cannot list the addresses");

	for (const struct ifaddrs *each = list; each && !best; each = each->ifa_next) {
		int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
		uint32_t ifindex = if_nametoindex(each->ifa_name);
		struct link link;

		if ((family == AF_INET || family == AF_INET6) && !link_get(ifindex, &link) &&
		    link.ethernet)
			best = ifindex;
	}
	freeifaddrs(list);
	return best;
}

static void count_port(const struct nlmsghdr *nlh, void *data)
{
	++*(unsigned int *)data;
}

static bool looks_like_switch(void)
{
	unsigned int ports = 0;
	struct genl genl;

	if (genl_try_open(&genl, &swdcb_family)) {
		port_get(&genl, NULL, count_port, &ports);
		genl_close(&genl);
	}
	return ports > 1;
}

static void explain_no_device(const struct rdma_host *host, uint32_t ifindex)
{
	struct link link;

	if (looks_like_switch()) {
		not_checked("devices",
			    "There is no weir device, but several swdcb ports: this is taken for a switch.");
		return;
	}

	if (link_get(ifindex, &link) || !link.ethernet) {
		ifindex = likely_netdev();
		link_get(ifindex, &link);
	}
	if (check_native_roce(host, NULL, ifindex))
		return;

	add_finding("no-device", NULL, "This network namespace has no weir device.");
	suggest_fix(HERE,
		    link_add_command(host, link.ethernet ? text_quoted(link.name) : "NETDEV"));
}

static void explain_down(const struct rdma_dev *dev)
{
	struct link link, lower;

	if (link_get(dev->ifindex, &link)) {
		add_finding("netdev-down", dev->name,
			    "Its netdev, which is in another namespace, is down or has no carrier.");
	} else if (!(link.flags & IFF_UP)) {
		add_finding("netdev-down", dev->name, "%s is down.", link.name);
		suggest_fix(HERE, textf("ip link set dev %s up", text_quoted(link.name)));
	} else if (!link_get(link.lower, &lower) && !(lower.flags & IFF_UP)) {
		add_finding("netdev-down", dev->name, "%s has no carrier, because %s is down.",
			    link.name, lower.name);
		suggest_fix(HERE, textf("ip link set dev %s up", text_quoted(lower.name)));
	} else {
		add_finding("netdev-down", dev->name,
			    "%s has no carrier. Look at its cable, and at the other end of that.",
			    link.name);
		suggest_fix(ON_PATH, NULL);
	}
}

static void check_gids(const struct doctor_dev *device)
{
	const struct rdma_dev *dev = device->rdma;
	bool elsewhere = false;

	for (size_t i = 0; i < device->gids.count; i++) {
		const struct gid *gid = &device->gids.gid[i];
		const char *addr = text_address(&gid->addr);

		elsewhere |= gid->state == GID_ELSEWHERE;
		if (gid->state != GID_DUPLICATE)
			continue;
		add_finding("address-clash", dev->name,
			    "Another host on the link of %s has %s, so GID %u is of no use.",
			    gid->netdev, addr, gid->index);
		suggest_fix(HERE, textf("ip address del %s/%u dev %s", addr, gid->prefix_len,
					text_quoted(gid->netdev)));
	}

	/* A device may be there only for the containers on its netdev. */
	if (gid_table_best(&device->gids) || elsewhere)
		return;
	add_finding("no-gid", dev->name, "No GID is usable, because %s has no IP address.",
		    dev->netdev);
	suggest_fix(HERE, textf("ip address add ADDRESS/LENGTH dev %s", text_quoted(dev->netdev)));
}

static void check_device(const struct rdma_host *host, const struct doctor_dev *device)
{
	/* A device whose netdev is in another namespace is listed only if it has a GID here. */
	check_native_roce(host, device->rdma->name,
			  device->rdma->ifindex ?: gid_table_best(&device->gids)->ifindex);

	if (!device->rdma->active)
		explain_down(device->rdma);
	else if (device->gid_error)
		not_checked("gids", "The GIDs of %s cannot be read from /sys: %s.",
			    device->rdma->name, strerror(-device->gid_error));
	else
		check_gids(device);
}

/*
 * Can this process lock more than @limit bytes? mlock() obeys the same limit and
 * capability as MR registration. With MLOCK_ONFAULT, no page is touched.
 */
static bool may_exceed(size_t limit)
{
	void *area = mmap(NULL, limit + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool locked;

	if (area == MAP_FAILED)
		err(EXIT_REFUSED, "mmap");
	locked = !mlock2(area, limit + 1, MLOCK_ONFAULT);
	munmap(area, limit + 1);
	return locked;
}

static void check_memlock(void)
{
	struct rlimit limit;
	const char *size;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= MIN_MEMLOCK)
		return;

	size = text_quantity(&in_bytes, limit.rlim_cur);
	if (may_exceed(limit.rlim_cur)) {
		not_checked("memlock",
			    "The limit of %s on locked memory does not bind this user. Run doctor as the one who runs RDMA programs.",
			    size);
		return;
	}
	add_finding("low-memlock", NULL,
		    "A program can register only %s of memory. The command raises the limit of the calling shell. To keep it, set memlock in /etc/security/limits.conf, or LimitMEMLOCK in a service's unit.",
		    size);
	suggest_fix(HERE, textf("prlimit --memlock=unlimited --pid %d", getppid()));
}

void check_host(const struct rdma_host *host, uint32_t ifindex)
{
	check_rxe();
	if (!host->count)
		explain_no_device(host, ifindex);
	for (size_t i = 0; i < host->count; i++)
		check_device(host, &host->device[i]);
	if (host->count)
		check_memlock();
}
