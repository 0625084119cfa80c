/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the paths through this namespace on which PFC does not prevent loss. */
#ifndef WEIRCTL_DOCTOR_FORWARDING_H
#define WEIRCTL_DOCTOR_FORWARDING_H

#include "doctor/netdevs.h"

void check_forwarding(const struct netdevs *all);

#endif
