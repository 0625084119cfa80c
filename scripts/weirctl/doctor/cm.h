/* SPDX-License-Identifier: GPL-2.0 */
/* A question that the connection manager of any RoCE peer answers by itself. */
#ifndef WEIRCTL_DOCTOR_CM_H
#define WEIRCTL_DOCTOR_CM_H

#include "doctor/inet.h"

#define CM_DEVICE	"/dev/infiniband/rdma_cm"

/* Returns 0 for an answer, -ETIMEDOUT for none, or why it could not ask. */
int cm_ask(const struct in6_addr *source, const struct in6_addr *peer);

#endif
