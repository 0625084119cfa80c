/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The receiving side of PFC, for one priority: obey the neighbour's pauses, under a
 * watchdog.
 */
#ifndef SWDCB_LOGIC_PFC_RX_H
#define SWDCB_LOGIC_PFC_RX_H

#include "logic/meter.h"

/* What the egress must do with the priority's packets */
enum swdcb_pfc_rx_verdict {
	SWDCB_PFC_SEND,
	SWDCB_PFC_WAIT,
	SWDCB_PFC_DROP,
};

struct swdcb_pfc_rx {
	struct swdcb_meter meter;
	bool blocked;		/* paused, with packets waiting */
	bool storm;
	u64 blocked_at;		/* the watchdog counts from here */
};

u8 swdcb_pfc_rx_handle_pause(struct swdcb_pfc_rx *pfc_rx, const struct swdcb_config *config,
			     int prio, u16 quanta, u64 now);
void swdcb_pfc_rx_note_progress(struct swdcb_pfc_rx *pfc_rx, u64 moved_at);
u8 swdcb_pfc_rx_update(struct swdcb_pfc_rx *pfc_rx, const struct swdcb_config *config,
		       int prio, bool backlog, u64 now);
enum swdcb_pfc_rx_verdict swdcb_pfc_rx_verdict(const struct swdcb_pfc_rx *pfc_rx,
					       const struct swdcb_prio_config *config,
					       u64 now);
u64 swdcb_pfc_rx_wake_time(const struct swdcb_pfc_rx *pfc_rx,
			   const struct swdcb_prio_config *config, u64 now);

#endif
