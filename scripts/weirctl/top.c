// SPDX-License-Identifier: GPL-2.0
#include "args.h"

const struct object top_object = {
	.name = "top",
	.summary = "not written yet",
	.usage = "",
	.run = args_reject,
};
