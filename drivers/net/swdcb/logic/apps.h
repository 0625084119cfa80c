/* SPDX-License-Identifier: GPL-2.0 */
/* The APP table (802.1Qaz application priorities), which maps headers to a priority. */
#ifndef SWDCB_LOGIC_APPS_H
#define SWDCB_LOGIC_APPS_H

#include <linux/dcbnl.h>

#include "pure.h"

#ifndef DCB_APP_SEL_PCP
#define DCB_APP_SEL_PCP	255
#endif

#define SWDCB_MAX_APPS	256
#define SWDCB_DSCPS	64
#define SWDCB_ABSENT	(-1)

#define SWDCB_SELECTORS	6

struct swdcb_apps {
	u8 trusted[SWDCB_SELECTORS];	/* the selectors that count, the strongest first */
	u8 nr_trusted;
	u8 by_dscp[SWDCB_DSCPS];	/* for each DSCP, its entries' priorities as a mask */
	unsigned int others;		/* how many entries are not for a DSCP */
	unsigned int count;
	struct dcb_app entries[SWDCB_MAX_APPS];	/* the oldest first */
};

/* The fields of a frame that entries match. All but @ethertype may be SWDCB_ABSENT. */
struct swdcb_headers {
	int pcp;		/* plus 8 if the tag has DEI */
	int ethertype;
	int dscp;
	int port;		/* the destination port */
	bool stream;		/* TCP or SCTP, not UDP or DCCP */
};

void swdcb_apps_init(struct swdcb_apps *apps);
int swdcb_apps_trust(struct swdcb_apps *apps, const u8 *selectors, unsigned int count);
int swdcb_apps_add(struct swdcb_apps *apps, const struct dcb_app *app);
int swdcb_apps_del(struct swdcb_apps *apps, const struct dcb_app *app);
int swdcb_apps_match(const struct swdcb_apps *apps,
		     const struct swdcb_headers *headers);

#endif
