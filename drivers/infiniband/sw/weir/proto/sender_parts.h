/* SPDX-License-Identifier: GPL-2.0 */
/* What the sender's three files use of each other. */
#ifndef WEIR_PROTO_SENDER_PARTS_H
#define WEIR_PROTO_SENDER_PARTS_H

#include "proto/sender.h"

/* Is an ACK or a response on its way? */
static inline bool weir_sender_awaits(const struct weir_sender *s)
{
	return s->asked != s->una;
}

const struct weir_span *weir_sender_read_from(const struct weir_sender *s, u32 psn);
void weir_sender_repair(struct weir_sender *s, u32 psn, u32 end);
void weir_sender_repair_responses(struct weir_sender *s, u32 psn, u32 end);
void weir_sender_go_back(struct weir_sender *s);

void weir_sender_lost(struct weir_sender *s, u32 psn, u32 packets, u64 now);
bool weir_sender_reach_refusal(struct weir_sender *s, u64 now);

void weir_timers_stop(struct weir_sender *s);
void weir_timers_start_deadline(struct weir_sender *s, u64 now);
void weir_timers_start_probe(struct weir_sender *s, u64 now);
void weir_timers_progress(struct weir_sender *s, u64 now);
void weir_timers_sample(struct weir_sender *s, u64 now);

#endif
