// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "visible.h"

/* The length of the printable character at @text, or 0. U+0080 to U+009F are controls too. */
static size_t printable_at(const unsigned char *text)
{
	size_t len = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	if (text[0] < 0x80)
		return !!isprint(text[0]);
	if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
		return 0;
	for (size_t i = 1; i < len; i++)
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	return len;
}

char *visible_copy(const char *text)
{
	char *copy = calloc(strlen(text) + 1, strlen("\\xNN")), *end = copy;

	if (!copy)
		errx(EXIT_REFUSED, "out of memory");
	while (*text) {
		size_t len = printable_at((const unsigned char *)text);

		if (len)
			end = mempcpy(end, text, len);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += len ?: 1;
	}
	return copy;
}

void visible_vprintf(FILE *file, const char *format, va_list list)
{
	bool ends_line = *format && format[strlen(format) - 1] == '\n';
	char *text, *shown;
	int len;

	len = vasprintf(&text, format, list);
	if (len < 0)
		errx(EXIT_REFUSED, "out of memory");
	text[len - ends_line] = '\0';
	shown = visible_copy(text);
	fprintf(file, "%s%s", shown, ends_line ? "\n" : "");
	free(shown);
	free(text);
}

void visible_warn(const char *format, ...)
{
	va_list list;

	fprintf(stderr, "%s: ", program_invocation_short_name);
	va_start(list, format);
	visible_vprintf(stderr, format, list);
	va_end(list);
	fputc('\n', stderr);
}
