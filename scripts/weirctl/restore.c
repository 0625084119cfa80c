// SPDX-License-Identifier: GPL-2.0
#include "args.h"

const struct object restore_object = {
	.name = "restore",
	.summary = "not written yet",
	.usage = "",
	.run = args_reject,
};
