/* SPDX-License-Identifier: GPL-2.0 */
/* A command, read a word at a time. Keywords may be in any case, but are never abbreviated. */
#ifndef WEIRCTL_ARGS_H
#define WEIRCTL_ARGS_H

#include <stdio.h>

#include "weirctl.h"

struct args {
	char **next;
	const struct object *object;
	const char *file;	/* NULL on the command line */
	unsigned int line;
};

/* The next word, or NULL at the end. */
const char *args_peek(const struct args *args);

/* Takes the next word if it is @keyword. */
bool args_match(struct args *args, const char *keyword);

/* Takes the word that must follow the keyword just matched. */
const char *args_value(struct args *args);

/* Takes "dev NAME" if it is next. @size is that of the kernel's buffer for a name. */
bool args_match_dev(struct args *args, const char **name, size_t size);

/*
 * Takes the rest: "dev NAME", which is returned, and at least one of @what. @match takes
 * one of those if it is next.
 */
const char *args_settings(struct args *args, size_t name_size, const char *what,
			  bool (*match)(struct args *args, void *data), void *data);

/* Takes the next word as a file's name, unless *@path is set or it is "help" or an option. */
bool args_match_path(struct args *args, const char **path);

/* Ends the program, with the line's number if the command is in a file. */
noreturn void args_fail(const struct args *args, int status, const char *format, ...)
	__printf(3, 4);

/* The next word fits nowhere, unless it is "help". */
noreturn void args_reject(struct args *args);

/* The value just taken is wrong, unless it is "help". */
noreturn void args_invalid(const struct args *args, const char *why);

/* The command ended without @what. */
noreturn void args_missing(const struct args *args, const char *what);

#endif
