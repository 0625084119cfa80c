/* SPDX-License-Identifier: GPL-2.0 */
/* The netdevs and RDMA devices of this namespace, and the sockets that reach them. */
#ifndef WEIRCTL_SETTINGS_HOST_H
#define WEIRCTL_SETTINGS_HOST_H

#include <linux/if_ether.h>

#include "genl.h"
#include "rdma.h"

struct link_state {
	uint32_t mtu;
	uint8_t address[ETH_ALEN];
	bool up;
};

struct host_netdev {
	char name[IF_NAMESIZE];
	uint32_t ifindex;
	uint32_t lower;		/* 0 if there is none in this namespace */
	bool is_port;
	bool is_vlan;
	struct link_state link;
};

struct host_altname {
	char name[IF_NAMESIZE];
	uint32_t ifindex;
};

struct host {
	struct host_netdev *netdevs;
	size_t nr_netdevs;
	struct host_altname *altnames;
	size_t nr_altnames;
	struct rdma_devs rdma;
	struct nl route;
	struct genl swdcb;	/* these two are opened at their first use */
	struct genl weir;
};

void host_open(struct host *host);
void host_close(struct host *host);

/* Lists the devices again. Pointers into the old lists are then stale. */
void host_refresh(struct host *host);

/* NULL if the family's module is not loaded. */
struct genl *host_genl(struct host *host, const struct family *family);

/* Both return NULL if there is no such netdev. @name may be an alternative name. */
const struct host_netdev *host_netdev_at(const struct host *host, uint32_t ifindex);
const struct host_netdev *host_netdev_named(const struct host *host, const char *name);

/* The netdev below any VLANs, which is what weir binds to when it is given @netdev */
const struct host_netdev *host_below_vlans(const struct host *host,
					   const struct host_netdev *netdev);

/* These return 0 or a negative errno, and leave the reason in @host->route. */
int host_add_port(struct host *host, const char *name, uint32_t lower);
int host_del_port(struct host *host, const char *name);
int host_set_link(struct host *host, const char *name, const struct link_state *from,
		  const struct link_state *to);

#endif
