// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replace.h"

/* @old is NULL for a new file. */
static int copy_access(int fd, const struct stat *old)
{
	mode_t mask = umask(0);

	umask(mask);
	if (!old)
		return fchmod(fd, 0666 & ~mask);
	/* Only root can give a file away. */
	if (fchown(fd, old->st_uid, old->st_gid) && errno != EPERM)
		return -1;
	return fchmod(fd, old->st_mode & 0777);
}

/* Errors are ignored: the file is already replaced, and not every directory can be synced. */
static void sync_directory_of(char *path)
{
	int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

static void write_and_rename(const char *path, const struct stat *old, const char *text)
{
	char *temporary;
	int fd;

	if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
		errx(EXIT_REFUSED, "out of memory");
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		err(EXIT_REFUSED, "%s", path);

	if (copy_access(fd, old) || dprintf(fd, "%s", text) < 0 || fsync(fd) || close(fd) ||
	    rename(temporary, path)) {
		warn("%s", path);
		unlink(temporary);
		exit(EXIT_REFUSED);
	}
	sync_directory_of(temporary);
	free(temporary);
}

static void write_in_place(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || dprintf(fd, "%s", text) < 0 || close(fd))
		err(EXIT_REFUSED, "%s", path);
}

/* Standard output or standard error, if it is open on @file; else -1 */
static int stream_on(const struct stat *file)
{
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &stream) && stream.st_dev == file->st_dev &&
		    stream.st_ino == file->st_ino)
			return fd;
	return -1;
}

void replace_file(const char *path, const char *text)
{
	sigset_t all, before;
	struct stat old;
	char *target;
	bool exists;
	int stream;

	/* /dev/stdout may lead to a log, which the shell has opened for appending. */
	exists = !stat(path, &old);
	stream = exists ? stream_on(&old) : -1;
	if (stream >= 0) {
		if (dprintf(stream, "%s", text) < 0)
			err(EXIT_REFUSED, "%s", path);
		return;
	}

	/* A pipe or a device node must not be replaced by a regular file. */
	if (exists && !S_ISREG(old.st_mode)) {
		write_in_place(path, text);
		return;
	}

	/*
	 * Replace the target of a symbolic link, and not the link. Block signals, so that
	 * none leaves the temporary file behind.
	 */
	target = realpath(path, NULL);
	if (!target && !lstat(path, &old))
		errx(EXIT_REFUSED, "%s: the symbolic link leads nowhere", path);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	write_and_rename(target ?: path, exists ? &old : NULL, text);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(target);
}
