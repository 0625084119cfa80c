/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor has found, and what it could not check. The ids are ABI. */
#ifndef WEIRCTL_DOCTOR_REPORT_H
#define WEIRCTL_DOCTOR_REPORT_H

#include "doctor/text.h"

#define EXIT_FINDINGS	3

/* Where a fix is to be made */
enum place {
	HERE,
	AT_PEER,
	ON_PATH,
};

/* @dev is the local device that the finding is about, or NULL. */
void add_finding(const char *id, const char *dev, const char *format, ...) __printf(3, 4);

/* Adds a fix to the last finding. @command is NULL if no single command would fix it. */
void suggest_fix(enum place where, const char *command);

void not_checked(const char *id, const char *format, ...) __printf(2, 3);

/* Prints the report, and returns the exit status. */
int report_print(void);

#endif
