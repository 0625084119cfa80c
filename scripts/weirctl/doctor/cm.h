/* SPDX-License-Identifier: GPL-2.0 */
/* An RDMA CM request that any RoCE peer's kernel answers, with no program running there. */
#ifndef WEIRCTL_DOCTOR_CM_H
#define WEIRCTL_DOCTOR_CM_H

#include "doctor/inet.h"

#define CM_DEVICE	"/dev/infiniband/rdma_cm"

/* Returns 0 if the peer answered, -ETIMEDOUT if not, or the error that prevented the request. */
int cm_ask(const struct in6_addr *source, const struct in6_addr *peer);

#endif
