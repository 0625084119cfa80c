/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel logs. */
#ifndef PKTGEN_LOG_H
#define PKTGEN_LOG_H

#include <stdbool.h>

void log_watch(void);

/* Searches the lines since log_watch(), or since the line that was last found. */
bool log_has(const char *text);

/*
 * Checks that the log has grown since log_watch() by no more than @messages rate-limited
 * messages can account for.
 */
void expect_log_limited(int messages);

#endif
