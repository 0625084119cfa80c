/* SPDX-License-Identifier: GPL-2.0 */
/* The 802.1Qbb pause frame. */
#ifndef SWDCB_LOGIC_FRAME_H
#define SWDCB_LOGIC_FRAME_H

#include <linux/if_ether.h>

#include "logic/sched.h"

/* The length up to the last priority's pause time. The rest of a frame is padding. */
#define SWDCB_FRAME_LEN		34
#define SWDCB_MAX_QUANTA	0xffff

struct swdcb_pause {
	u8 source[ETH_ALEN];
	u8 prios;			/* mask of the valid elements of @quanta */
	u16 quanta[SWDCB_PRIOS];
	u16 moved_ms[SWDCB_PRIOS];	/* see pfc_tx.c; 0 if the frame does not say */
};

int swdcb_frame_parse(struct swdcb_pause *pause, const u8 *frame, unsigned int len);
void swdcb_frame_build(const struct swdcb_pause *pause, u8 frame[ETH_ZLEN]);

#endif
