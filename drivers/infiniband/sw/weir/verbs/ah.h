/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_AH_H
#define WEIR_VERBS_AH_H

#include "engine/adapter.h"

/* The core frees this without a grace period, so @ah, which is found by RCU, is separate. */
struct weir_verbs_ah {
	struct ib_ah ibah;
	struct weir_ah *ah;
};

static inline struct weir_verbs_ah *to_weir_verbs_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct weir_verbs_ah, ibah);
}

#endif
