/* SPDX-License-Identifier: GPL-2.0 */
/* A page fault lasts until the test ends it. */
#ifndef MOCK_MEM_ODP_FAULT_H
#define MOCK_MEM_ODP_FAULT_H

#include <assert.h>

#include "pure.h"

struct weir_odp_fault {
	bool busy;
	u32 key;
	u64 since;
};

u64 weir_odp_fault_age(struct weir_odp_fault *fault, u64 now);

/* No fault fails. */
static inline void weir_odp_fault_forget(struct weir_odp_fault *fault)
{
	assert(fault);
}

#endif
