/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor has found, and what it could not check. The ids are ABI. */
#ifndef WEIRCTL_DOCTOR_REPORT_H
#define WEIRCTL_DOCTOR_REPORT_H

#include "doctor/text.h"

#define EXIT_FINDINGS	3

/* Where a mend is to be made */
enum place {
	HERE,
	AT_PEER,
	ON_PATH,
};

/* @dev is the device of this host that it is about, or NULL. */
void found(const char *id, const char *dev, const char *format, ...) __printf(3, 4);

/* For the last finding. @command is NULL if no one command would do. */
void mend(enum place where, const char *command);

void not_checked(const char *id, const char *format, ...) __printf(2, 3);

/* Prints it all, and returns the exit status. */
int report_print(void);

#endif
