/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a survey of the path to the peer into findings. */
#ifndef WEIRCTL_DOCTOR_PATH_H
#define WEIRCTL_DOCTOR_PATH_H

#include "doctor/host.h"

/* @dscp may be ANY_DSCP. Returns the netdev whose link was measured, or "". */
const char *check_path(const struct rdma_host *host, const struct in6_addr *peer, int dscp);

#endif
