/* SPDX-License-Identifier: GPL-2.0 */
/* The netdevs that requests are about. */
#ifndef NETLINK_NETDEV_H
#define NETLINK_NETDEV_H

#include <net/if.h>

#include "outcome.h"

/* Dummy netdevs that bad_netlink.sh creates */
#define SERVED		"served"	/* has the weir device */
#define LOWER		"lower"
#define SPARE		"spare"
#define LOWER_MTU	1500

#define PORT_NAME	"port"
#define TUN		"tun"

u32 index_of(const char *name);

/* These begin an RTM_NEWLINK, for a new port or for a netdev that exists. */
void begin_new_port(const char *name);
void begin_change(const char *name);

/* These netdevs are deleted when the case ends. The port is on LOWER, and is down. */
u32 add_port(void);
void add_tun(int claimed_type);
void delete_later(const char *name);

void record_netdevs(void);

#endif
