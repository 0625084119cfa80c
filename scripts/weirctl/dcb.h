/* SPDX-License-Identifier: GPL-2.0 */
/* The part of DCB netlink that RoCE needs. Every function returns 0 or a negative errno. */
#ifndef WEIRCTL_DCB_H
#define WEIRCTL_DCB_H

#include <linux/dcbnl.h>

#include "netlink.h"

/* The APP entries that select by DSCP. DCB lets one DSCP have several priorities. */
struct dscp_map {
	uint8_t prios[NR_DSCPS];
};

/* The kernel lists each 8-bit selector at most once. */
#define DCB_MAX_TRUSTED	256

/*
 * The APP selectors that a netdev trusts, the strongest first. Without @present, the netdev
 * has no such list; or, in a goal, the list is a default, for a netdev that has one.
 */
struct dcb_trust {
	bool present;
	uint8_t selectors[DCB_MAX_TRUSTED];
	size_t count;
};

struct dcb_config {
	struct dscp_map map;
	bool has_pfc;
	struct ieee_pfc pfc;
	struct dcb_trust trust;
};

/* The APP entries with any other selector, oldest first. DCB_MAX_APPS is swdcb's limit. */
#define DCB_MAX_APPS	256

struct dcb_apps {
	struct dcb_app entries[DCB_MAX_APPS];
	size_t count;
};

/* The kernel's DCB_APP_SEL_PCP, which the headers of Linux 6.1 lack */
#define APP_SEL_PCP	255

/* The rest of a netdev's DCB settings. Those that it does not support are left as zeros. */
struct dcb_extras {
	struct ieee_ets ets;
	struct ieee_maxrate maxrate;
	struct dcbnl_buffer buffer;
	struct dcb_apps apps;
};

int dcb_get(struct nl *nl, const char *dev, struct dcb_config *config);
int dcb_get_extras(struct nl *nl, const char *dev, struct dcb_extras *extras);

/* Sets the structure that has this @type in DCB_ATTR_IEEE. */
int dcb_set_struct(struct nl *nl, const char *dev, uint16_t type, const void *data, size_t size);
int dcb_set_pfc(struct nl *nl, const char *dev, const struct ieee_pfc *pfc);
int dcb_set_trust(struct nl *nl, const char *dev, const struct dcb_trust *trust);

/* These stop at the first entry that is refused, and do not undo the earlier entries. */
int dcb_add_dscps(struct nl *nl, const char *dev, const struct dscp_map *map);
int dcb_del_dscps(struct nl *nl, const char *dev, const struct dscp_map *map);
int dcb_add_apps(struct nl *nl, const char *dev, const struct dcb_apps *apps);
int dcb_del_apps(struct nl *nl, const char *dev, const struct dcb_apps *apps);

#endif
