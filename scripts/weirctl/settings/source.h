/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a settings file into lines of words, whatever its line ends and kinds of space. */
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

/*
 * Puts the words of the next line that has any in @args. The words stay valid until
 * source_close(), but the caller must free() the array @args->next.
 */
bool source_next(struct source *source, struct args *args);

/* Writes a space and @name, escaped so that source_next() reads it back as one word. */
void source_put_name(FILE *file, const char *name);

#endif
