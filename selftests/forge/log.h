/* SPDX-License-Identifier: GPL-2.0 */
/* How much the kernel logs. */
#ifndef FORGE_LOG_H
#define FORGE_LOG_H

void log_watch(void);

/* No more has come since then than so many rate-limited messages can account for. */
void expect_log_limited(int messages);

#endif
