// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "source.h"

#define MAX_MIB		4
#define MAX_SIZE	(MAX_MIB << 20)

/* Word separators, including the invisible ones that text pasted from the web may contain */
static const char *const blanks[] = {
	" ", "\t", "\f", "\v",
	"\u00a0", "\u2007", "\u2009", "\u202f", "\u200b", "\u3000", "\ufeff",
};

void source_open(struct source *source, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	size_t size;

	if (!file)
		err(EXIT_REFUSED, "%s", path);
	*source = (struct source){
		.name = file == stdin ? "stdin" : path,
		.bytes = malloc(MAX_SIZE + 1),
	};
	if (!source->bytes)
		errx(EXIT_REFUSED, "out of memory");

	size = fread(source->bytes, 1, MAX_SIZE + 1, file);
	if (ferror(file))
		err(EXIT_REFUSED, "%s", source->name);
	if (size > MAX_SIZE)
		errx(EXIT_USAGE, "%s: a settings file has at most %d MiB", source->name, MAX_MIB);
	if (file != stdin)
		fclose(file);

	source->next = source->bytes;
	source->end = source->bytes + size;
	*source->end = '\0';
}

void source_close(struct source *source)
{
	free(source->bytes);
}

/* Cuts off a line at LF, CRLF or CR, and returns it without its comment. */
static char *next_line(struct source *source, const struct args *args)
{
	char *line = source->next, *end = line + strcspn(line, "\r\n");

	if (!*end && end != source->end)
		args_fail(args, EXIT_USAGE, "a NUL byte, as in UTF-16; save the file as UTF-8");

	source->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : !!*end);
	*end = '\0';
	*strchrnul(line, '#') = '\0';
	return line;
}

static size_t blank_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(blanks); i++)
		if (!strncmp(text, blanks[i], strlen(blanks[i])))
			return strlen(blanks[i]);
	return 0;
}

/* Consumes and returns one byte of a word, which may be written \xNN. */
static char decode_byte(char **text, const struct args *args)
{
	unsigned char byte = *(*text)++;
	const char *rest = *text;

	if (iscntrl(byte))
		args_fail(args, EXIT_USAGE, "a control character (0x%02x)", byte);
	if (byte != '\\')
		return byte;

	if ((rest[0] != 'x' && rest[0] != 'X') || strspn(rest + 1, "0123456789abcdefABCDEF") < 2 ||
	    !strncmp(rest + 1, "00", 2))
		args_fail(args, EXIT_USAGE,
			  "a backslash must start \\x01 to \\xff; a line cannot be continued");
	*text += 3;
	return strtoul((char[]){ rest[1], rest[2], '\0' }, NULL, 16);
}

/* Returns the next word of *@text, decoded in place, or NULL. */
static char *next_word(char **text, const struct args *args)
{
	char *word, *end;

	while (blank_at(*text))
		*text += blank_at(*text);
	if (!**text)
		return NULL;

	for (word = *text, end = word; **text && !blank_at(*text); end++)
		*end = decode_byte(text, args);
	*text += blank_at(*text);
	*end = '\0';
	return word;
}

bool source_next(struct source *source, struct args *args)
{
	while (source->next != source->end) {
		size_t count = 0;
		char *text;

		*args = (struct args){
			.object = &restore_object,
			.file = source->name,
			.line = ++source->line,
		};
		text = next_line(source, args);
		do {
			args->next = array_grow(args->next, count, sizeof(*args->next));
			args->next[count] = next_word(&text, args);
		} while (args->next[count++]);

		if (args_peek(args))
			return true;
		free(args->next);
	}
	return false;
}

void source_put_name(FILE *file, const char *name)
{
	fputc(' ', file);
	for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
		if (isgraph(*byte) && *byte != '#' && *byte != '\\')
			fputc(*byte, file);
		else
			fprintf(file, "\\x%02x", *byte);
	}
}
