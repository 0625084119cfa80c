// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "args.h"
#include "visible.h"

const char *args_peek(const struct args *args)
{
	return *args->next;
}

bool args_match(struct args *args, const char *keyword)
{
	if (!*args->next || strcasecmp(*args->next, keyword))
		return false;
	args->next++;
	return true;
}

const char *args_value(struct args *args)
{
	if (!*args->next)
		args_fail(args, EXIT_USAGE, "\"%s\" needs a value", args->next[-1]);
	return *args->next++;
}

bool args_match_dev(struct args *args, const char **name, size_t size)
{
	if (!args_match(args, "dev"))
		return false;
	if (*name)
		args_fail(args, EXIT_USAGE, "\"dev\" is given twice");

	*name = args_value(args);
	if (!**name || strlen(*name) >= size)
		args_invalid(args, "too long or too short for a device's name");
	return true;
}

bool args_match_path(struct args *args, const char **path)
{
	const char *word = args_peek(args);

	if (*path || !word || !strcasecmp(word, "help") || (word[0] == '-' && word[1]))
		return false;
	*path = *args->next++;
	return true;
}

const char *args_settings(struct args *args, size_t name_size, const char *what,
			  bool (*match)(struct args *args, void *data), void *data)
{
	const char *dev = NULL;
	bool any = false;

	while (args_peek(args)) {
		if (match(args, data))
			any = true;
		else if (!args_match_dev(args, &dev, name_size))
			args_reject(args);
	}
	if (!dev)
		args_missing(args, "\"dev\"");
	if (!any)
		args_missing(args, what);
	return dev;
}

void args_fail(const struct args *args, int status, const char *format, ...)
{
	va_list list;

	fprintf(stderr, "%s: ", program_invocation_short_name);
	if (args->file)
		fprintf(stderr, "%s:%u: ", args->file, args->line);
	va_start(list, format);
	visible_vprintf(stderr, format, list);
	va_end(list);
	fputc('\n', stderr);
	exit(status);
}

static void answer_help(const struct args *args, const char *word)
{
	if (args->file || strcasecmp(word, "help"))
		return;
	fputs(args->object->usage, stdout);
	exit(EXIT_SUCCESS);
}

void args_reject(struct args *args)
{
	answer_help(args, *args->next);
	args_fail(args, EXIT_USAGE, "unexpected \"%s\"; try \"weirctl %s help\"",
		  *args->next, args->object->name);
}

void args_invalid(const struct args *args, const char *why)
{
	answer_help(args, args->next[-1]);
	args_fail(args, EXIT_USAGE, "%s \"%s\": %s", args->next[-2], args->next[-1], why);
}

void args_missing(const struct args *args, const char *what)
{
	args_fail(args, EXIT_USAGE, "%s is missing; try \"weirctl %s help\"",
		  what, args->object->name);
}
