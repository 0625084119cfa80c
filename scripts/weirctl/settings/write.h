/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIRCTL_SETTINGS_WRITE_H
#define WEIRCTL_SETTINGS_WRITE_H

#include <stdio.h>

#include "state.h"

/*
 * Writes the lines that create a device and bring it to @state. @lower is NULL for a
 * netdev that the file cannot create. A NIC may need no line.
 */
void write_device(FILE *file, enum kind kind, const char *name, const struct host_netdev *lower,
		  const struct state *state);

#endif
