/* SPDX-License-Identifier: GPL-2.0 */
/* Checks what each port with PFC has dropped, and the qdiscs below it. */
#ifndef WEIRCTL_DOCTOR_DROPS_H
#define WEIRCTL_DOCTOR_DROPS_H

#include "doctor/netdevs.h"

/* @measured is the netdev whose link's round trip has been checked, or "". */
void check_drops(const struct netdevs *all, const char *measured);

#endif
