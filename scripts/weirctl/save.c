// SPDX-License-Identifier: GPL-2.0
#include "args.h"

const struct object save_object = {
	.name = "save",
	.summary = "not written yet",
	.usage = "",
	.run = args_reject,
};
