// SPDX-License-Identifier: GPL-2.0
/* Reading /dev/kmsg. See log.h. */

#include <fcntl.h>
#include <string.h>

#include "harness.h"
#include "log.h"

/* The kernel's default rate limit, plus the line that says how many were suppressed */
#define INTERVAL	5
#define BURST		(10 + 1)

#define RECORD_SIZE	2048

static double start;
static int fd = -1;

void log_watch(void)
{
	if (fd < 0)
		fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	expect(fd >= 0 && !lseek(fd, 0, SEEK_END));
	start = deadline_start();
}

bool log_has(const char *text)
{
	char record[RECORD_SIZE];
	ssize_t len;

	while ((len = read(fd, record, sizeof(record))) > 0)
		if (memmem(record, len, text, strlen(text)))
			return true;
	return false;
}

void expect_log_limited(int messages)
{
	/* One interval may have been about to end. */
	int intervals = (deadline_start() - start) / INTERVAL + 2, lines = 0;
	char record[RECORD_SIZE];

	while (read(fd, record, sizeof(record)) > 0)
		lines++;
	expect_eq(errno, EAGAIN);
	if (lines > messages * intervals * BURST)
		fail("the kernel has logged %d lines", lines);
}
