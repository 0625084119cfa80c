// SPDX-License-Identifier: GPL-2.0
#include "args.h"

const struct object doctor_object = {
	.name = "doctor",
	.summary = "not written yet",
	.usage = "",
	.run = args_reject,
};
