/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parser for one command, from the command line or from a line of a settings file. It
 * consumes a word at a time. Keywords may be in any case, but are never abbreviated.
 */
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

/* Consumes the next word if it is @keyword. */
bool args_match(struct args *args, const char *keyword);

/* Consumes and returns the value that must follow the keyword just matched. */
const char *args_value(struct args *args);

/* Consumes "dev NAME" if it is next. @size is the size of the kernel's buffer for the name. */
bool args_match_dev(struct args *args, const char **name, size_t size);

/*
 * Consumes the rest of a command, which must have "dev NAME" and at least one setting,
 * and returns NAME. @match consumes a setting if one is next. @what names the settings in
 * the error message.
 */
const char *args_settings(struct args *args, size_t name_size, const char *what,
			  bool (*match)(struct args *args, void *data), void *data);

/*
 * Consumes the next word as a file name, unless *@path is set or the word is "help" or an
 * option.
 */
bool args_match_path(struct args *args, const char **path);

/* Exits with a message, which has the line number if the command comes from a file. */
noreturn void args_fail(const struct args *args, int status, const char *format, ...)
	__printf(3, 4);

/* Exits because the next word is unexpected. If the word is "help", prints the usage instead. */
noreturn void args_reject(struct args *args);

/* Exits because the last value is invalid. If the value is "help", prints the usage instead. */
noreturn void args_invalid(const struct args *args, const char *why);

/* Exits because the command ended without @what. */
noreturn void args_missing(const struct args *args, const char *what);

#endif
