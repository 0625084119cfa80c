/* SPDX-License-Identifier: GPL-2.0 */
/* Each setting's place in struct weir_cc_params, and the range that netlink accepts. */
#ifndef UNIT_SETTINGS_H
#define UNIT_SETTINGS_H

#include <stddef.h>

#include "cc/params.h"

static const struct setting {
	int attr;
	size_t offset;
	u32 least, most;
} all_settings[] = {
#define SETTING(attr, field, least, most) \
	{ WEIR_A_##attr, offsetof(struct weir_cc_params, field), least, most }
#include "cc/limits.h"
#undef SETTING
};

#define NR_SETTINGS	(sizeof(all_settings) / sizeof(*all_settings))

static inline u32 *field_of(struct weir_cc_params *p, const struct setting *s)
{
	return (void *)p + s->offset;
}

#endif
