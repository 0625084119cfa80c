/* SPDX-License-Identifier: GPL-2.0 */
/* A packet socket at the far end of the target's veth. */
#ifndef FORGE_WIRE_H
#define FORGE_WIRE_H

#include "frame.h"

#define MAX_BATCH	32

/* The latest frame from the target. Its packet's payload lies in it. */
struct arrival {
	struct frame frame;
	struct path path;
	struct packet pkt;
};

extern struct arrival got;

void wire_open(const char *netdev);
void wire_send_frame(const struct frame *frame);

/* If not, wire_send() skips a case that gives it several packets. */
bool wire_takes_batches(void);

/* All but the last of several must be equally long, and that one no longer. */
void wire_send(const struct path *path, const struct bytes *packets, u32 count);

/*
 * Put the next RoCE frame in @got. Each of its bytes is checked, but for the payload
 * and the values of the fields. Return false if there is none and no need to @wait.
 */
bool wire_receive(bool wait);

#endif
