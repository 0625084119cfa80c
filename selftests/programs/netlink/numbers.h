/* SPDX-License-Identifier: GPL-2.0 */
/* What holds for any set of u32 attributes of generic netlink. */
#ifndef NETLINK_NUMBERS_H
#define NETLINK_NUMBERS_H

#include "outcome.h"

#define ANY	UINT32_MAX

struct number {
	u16 type;
	u32 least, most;
	bool relative;		/* its neighbours limit it further */
};

struct numbers {
	const struct number *table;	/* ends with an empty entry */
	u16 key;			/* the one other attribute that may be there */
	u16 max_type;

	/* Begins a valid request, which would change something. */
	void (*begin)(void);
	/* As of the last time that the watched state was read */
	u32 (*get)(u16 type);
};

void refuse_numbers(const struct numbers *numbers);
void accept_limits(const struct numbers *numbers);
void expect_within_limits(const struct numbers *numbers);

/* Any one of them, at or next to a limit */
void put_random_number(const struct numbers *numbers);

#endif
