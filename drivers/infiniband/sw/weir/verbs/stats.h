/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_STATS_H
#define WEIR_VERBS_STATS_H

#include "verbs/device.h"

u64 weir_stats_total(struct weir_device *dev, enum weir_counter counter);

#endif
