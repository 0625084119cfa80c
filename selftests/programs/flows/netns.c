// SPDX-License-Identifier: GPL-2.0
/* Visits a network namespace of `ip netns`, to open a socket or a device there. */

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "flows.h"

static int own_namespace = -1;

void netns_enter(const char *name)
{
	char path[PATH_MAX];
	int fd;

	if (own_namespace < 0)
		own_namespace = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	snprintf(path, sizeof(path), "/run/netns/%s", name);
	fd = open(path, O_RDONLY);
	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(EXIT_TROUBLE, "%s", path);
	close(fd);
}

void netns_leave(void)
{
	if (setns(own_namespace, CLONE_NEWNET))
		err(EXIT_TROUBLE, "returning to the first namespace");
}
