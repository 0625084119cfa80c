/* SPDX-License-Identifier: GPL-2.0 */
/* A packet socket at the far end of the target's veth. */
#ifndef PKTGEN_WIRE_H
#define PKTGEN_WIRE_H

#include "frame.h"

#define MAX_BATCH	32

/* The latest frame from the target. pkt.data points into the frame. */
struct arrival {
	struct frame frame;
	struct path path;
	struct packet pkt;
};

extern struct arrival last_rx;

void wire_open(const char *netdev);
void wire_send_frame(const struct frame *frame);

/* If the kernel takes no batches, wire_send() skips a case that gives it several packets. */
bool wire_takes_batches(void);

/* Several packets go as one batch: all must be equally long, but the last may be shorter. */
void wire_send(const struct path *path, const struct bytes *packets, u32 count);

/*
 * Puts the next RoCE frame in last_rx, and checks every byte of it except the payload and
 * the values of the header fields. Returns false if there is no frame and @wait is false.
 */
bool wire_receive(bool wait);

#endif
