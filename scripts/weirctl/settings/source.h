/* SPDX-License-Identifier: GPL-2.0 */
/* A settings file as lines of words, whichever editor saved it. */
#ifndef WEIRCTL_SETTINGS_SOURCE_H
#define WEIRCTL_SETTINGS_SOURCE_H

#include <stdio.h>

#include "args.h"

#define SETTINGS_DIR		"/etc/weir"
#define SETTINGS_PATH		SETTINGS_DIR "/weir.conf"
#define SETTINGS_VERSION	1

struct source {
	const char *name;
	char *bytes;
	char *next;
	char *end;
	unsigned int line;
};

/* @path may be "-". */
void source_open(struct source *source, const char *path);
void source_close(struct source *source);

/* Finds the next line that has words. They last until the close; free() their array. */
bool source_next(struct source *source, struct args *args);

/* Writes a space, and then what source_next() reads back as the one word @name. */
void source_put_name(FILE *file, const char *name);

#endif
