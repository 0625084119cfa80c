/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that swdcb and the installed dcb agree on the unit of a maxrate. */
#ifndef WEIRCTL_DOCTOR_MAXRATE_H
#define WEIRCTL_DOCTOR_MAXRATE_H

void check_maxrate_unit(void);

#endif
