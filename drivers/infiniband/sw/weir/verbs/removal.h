/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIR_VERBS_REMOVAL_H
#define WEIR_VERBS_REMOVAL_H

#include "verbs/device.h"

struct weir_qp;

int weir_removal_init(void);
void weir_removal_exit(void);
bool weir_removal_refuses(const struct weir_qp *qp, const struct ib_send_wr *wr);

static inline bool weir_device_is_going(struct ib_device *ibdev)
{
	return READ_ONCE(to_weir_device(ibdev)->going);
}

#endif
