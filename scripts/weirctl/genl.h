/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink families of the two modules. */
#ifndef WEIRCTL_GENL_H
#define WEIRCTL_GENL_H

#include <linux/genetlink.h>

#include "netlink.h"

struct family {
	const char *name;
	uint8_t version;
	const char *module;
	const char *group;	/* the multicast group for events, or NULL */
};

extern const struct family swdcb_family, weir_family;

struct genl {
	struct nl nl;
	const struct family *family;
	uint16_t id;
	uint32_t group;
};

/* If the family's module is not loaded, genl_try_open() returns false and genl_open() exits. */
bool genl_try_open(struct genl *genl, const struct family *family);
void genl_open(struct genl *genl, const struct family *family);
void genl_close(struct genl *genl);

struct nlmsghdr *genl_request(struct genl *genl, uint8_t cmd, uint16_t flags);

/* As attrs_of_message(). Returns the message's command. */
uint8_t genl_parse(const struct nlmsghdr *nlh, const struct nlattr **attrs, uint16_t max);

/* Subscribes to the family's events, and to the notification that its module was unloaded. */
void genl_subscribe(struct genl *genl);

/* Does this notification say that the family's module was unloaded? */
bool genl_is_unload_event(const struct genl *genl, const struct nlmsghdr *nlh);

#endif
