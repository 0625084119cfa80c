/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel logs. */
#ifndef FORGE_LOG_H
#define FORGE_LOG_H

#include <stdbool.h>

void log_watch(void);

/* Since then, or since the line that was last found */
bool log_has(const char *text);

/* No more has come since then than so many rate-limited messages can account for. */
void expect_log_limited(int messages);

#endif
