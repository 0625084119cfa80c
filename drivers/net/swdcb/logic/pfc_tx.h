/* SPDX-License-Identifier: GPL-2.0 */
/* The sending side of PFC, for one priority: pause the neighbour while the buffer is full. */
#ifndef SWDCB_LOGIC_PFC_TX_H
#define SWDCB_LOGIC_PFC_TX_H

#include "logic/buffer.h"
#include "logic/meter.h"

struct swdcb_pfc_tx {
	struct swdcb_meter meter;
	bool frame_due;		/* an XOFF or XON must be sent; the caller clears this */
	bool forwarding;	/* some packets wait in an egress; the caller sets this */
	bool stalled;
	bool recovering;	/* stalled, but a packet has left since */
	u32 level_at_frame;	/* the buffer's level when the last frame became due */
	u64 refresh_at;		/* when to repeat the XOFF */
	u64 progress_at;	/* the watchdog counts from here */
	u64 moved_at;		/* when the buffer's packets last moved */
};

static inline bool swdcb_pfc_tx_pausing(const struct swdcb_pfc_tx *pfc_tx)
{
	return pfc_tx->meter.until == TIME_NEVER;
}

/* An idle priority needs no update, and no notes, for as long as it stays below XOFF. */
static inline bool swdcb_pfc_tx_is_idle(const struct swdcb_pfc_tx *pfc_tx)
{
	return !swdcb_pfc_tx_pausing(pfc_tx) && !pfc_tx->stalled && !pfc_tx->frame_due;
}

void swdcb_pfc_tx_note_progress(struct swdcb_pfc_tx *pfc_tx, u64 now);
void swdcb_pfc_tx_note_movement(struct swdcb_pfc_tx *pfc_tx, u64 moved_at);
u16 swdcb_pfc_tx_moved_ms(const struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
			  int prio, u64 now);
void swdcb_pfc_tx_reset(struct swdcb_pfc_tx *pfc_tx, u64 now);
u8 swdcb_pfc_tx_update(struct swdcb_pfc_tx *pfc_tx, const struct swdcb_config *config,
		       int prio, struct swdcb_level level, u64 now);
u64 swdcb_pfc_tx_wake_time(const struct swdcb_pfc_tx *pfc_tx,
			   const struct swdcb_config *config, int prio, u64 now);

#endif
