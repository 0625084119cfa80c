// SPDX-License-Identifier: GPL-2.0
#include "args.h"

const struct object show_object = {
	.name = "show",
	.summary = "not written yet",
	.usage = "",
	.run = args_reject,
};
