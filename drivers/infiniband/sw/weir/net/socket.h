/* SPDX-License-Identifier: GPL-2.0 */
/* The sockets on UDP port 4791 in a network namespace, open while any user needs them. */
#ifndef WEIR_NET_SOCKET_H
#define WEIR_NET_SOCKET_H

#include <net/net_namespace.h>

/* A socket for one address. Zero it before use. A dying namespace may close it. */
struct weir_listener {
	struct socket *sock;
	const struct in6_addr *addr;
	int ifindex;
	struct list_head node;
};

struct weir_netns {
	struct net __rcu *net;		/* NULL once the namespace has gone */
	struct socket *sock4;
	struct socket *sock6;
	struct list_head listeners;
	bool zero_checksums;		/* data has come with no UDP checksum */
	bool own_gro;			/* so the listeners use net/own_gro.c */
	unsigned int users;
	struct list_head node;
	struct rcu_head rcu;
};

struct weir_netns *weir_netns_get(const struct net_device *netdev);
void weir_netns_put(struct weir_netns *ns);
void weir_netns_listen(struct weir_netns *ns, struct weir_listener *listener,
		       const struct in6_addr *addr, int ifindex);
void weir_netns_unlisten(struct weir_listener *listener);
void weir_netns_note_zero_checksum(struct weir_netns *ns);
int weir_socket_init(void);
void weir_socket_exit(void);

#endif
