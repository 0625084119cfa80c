/* SPDX-License-Identifier: GPL-2.0 */
/* A ring is only its two indices. */
#ifndef MOCK_UABI_RING_H
#define MOCK_UABI_RING_H

#include "pure.h"

struct weir_ring {
	u32 head;
	u32 tail;
};

static inline u32 weir_ring_count(const struct weir_ring *ring)
{
	return ring->head - ring->tail;
}

#endif
