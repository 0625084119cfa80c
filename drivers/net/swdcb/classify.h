/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SWDCB_CLASSIFY_H
#define SWDCB_CLASSIFY_H

#include <linux/skbuff.h>

#include "logic/config.h"

struct swdcb_class {
	u8 prio;
	bool capped;	/* a RoCE packet, on a port that has a roce_rate */
};

struct swdcb_class swdcb_classify(const struct swdcb_config *config,
				  const struct sk_buff *skb, __be16 type, int offset);

#endif
