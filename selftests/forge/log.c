// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>

#include "harness.h"
#include "log.h"

/* The kernel's defaults, and one line that says how many were suppressed */
#define INTERVAL	5
#define BURST		(10 + 1)

static double start;
static int fd = -1;

void log_watch(void)
{
	if (fd < 0)
		fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	expect(fd >= 0 && !lseek(fd, 0, SEEK_END));
	start = deadline_start();
}

void expect_log_limited(int messages)
{
	/* One interval may have been about to end. */
	int intervals = (deadline_start() - start) / INTERVAL + 2, lines = 0;
	char record[2048];

	while (read(fd, record, sizeof(record)) > 0)
		lines++;
	expect_eq(errno, EAGAIN);
	if (lines > messages * intervals * BURST)
		fail("the kernel has logged %d lines", lines);
}
