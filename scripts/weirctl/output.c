// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "output.h"
#include "visible.h"

#define INDENT	4

static struct {
	bool json;
	bool pretty;
	bool stream;
	unsigned int depth;	/* of open arrays and objects */
	bool empty;		/* the innermost array or object has no member yet */
} out;

void output_init(bool json, bool pretty)
{
	out.json = json;
	out.pretty = pretty;
}

void output_stream(void)
{
	out.stream = true;
	out.pretty = false;
}

bool output_is_json(void)
{
	return out.json;
}

void text_printf(const char *format, ...)
{
	va_list list;

	if (out.json)
		return;
	va_start(list, format);
	visible_vprintf(stdout, format, list);
	va_end(list);
}

void text_word(const char *word)
{
	text_printf(" %s", word);
}

void text_pair(const char *keyword, const char *value)
{
	if (keyword)
		text_word(keyword);
	text_word(value);
}

void text_new_line(unsigned int level)
{
	/* text_word() prints the indent's last space. */
	if (!out.json)
		printf("\n%*s", level * INDENT - 1, "");
}

static void put_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			printf("\\%c", *text);
		else if ((unsigned char)*text < ' ')
			printf("\\u%04x", *text);
		else
			putchar(*text);
	}
	putchar('"');
}

static void put_line_break(void)
{
	if (out.pretty)
		printf("\n%*s", out.depth * INDENT, "");
}

/* Prints the comma and the key that precede a value. Returns false if the output is not JSON. */
static bool begin_value(const char *key)
{
	if (!out.json)
		return false;

	if (out.depth) {
		if (!out.empty)
			putchar(',');
		put_line_break();
	}
	if (key) {
		put_quoted(key);
		fputs(out.pretty ? ": " : ":", stdout);
	}
	out.empty = false;
	return true;
}

static void open_bracket(const char *key, char bracket)
{
	if (!begin_value(key))
		return;
	putchar(bracket);
	out.depth++;
	out.empty = true;
}

static void close_bracket(char bracket)
{
	if (!out.json)
		return;
	out.depth--;
	if (!out.empty)
		put_line_break();
	putchar(bracket);
	out.empty = false;
	if (!out.depth)
		putchar('\n');
}

void json_open_object(const char *key)
{
	open_bracket(key, '{');
}

void json_close_object(void)
{
	close_bracket('}');
}

void json_open_array(const char *key)
{
	open_bracket(key, '[');
}

void json_close_array(void)
{
	close_bracket(']');
}

void json_string(const char *key, const char *value)
{
	if (begin_value(key))
		put_quoted(value);
}

void json_number(const char *key, uint64_t value)
{
	if (begin_value(key))
		printf("%ju", (uintmax_t)value);
}

/* Ten digits are enough for any 32-bit count of millionths. */
void json_fraction(const char *key, double value)
{
	if (begin_value(key))
		printf("%.10g", value);
}

void json_bool(const char *key, bool value)
{
	if (begin_value(key))
		fputs(value ? "true" : "false", stdout);
}

void json_null(const char *key)
{
	if (begin_value(key))
		fputs("null", stdout);
}

void output_flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_REFUSED, "cannot write the output");
}

/* The array is opened as late as possible, so that a refused request prints nothing. */
static void begin_records(void)
{
	if (!out.stream && !out.depth)
		json_open_array(NULL);
}

void record_open(const char *dev)
{
	begin_records();
	json_open_object(NULL);
	if (dev) {
		json_string("dev", dev);
		text_printf("%s:", dev);
	}
}

void record_close(void)
{
	json_close_object();
	if (!out.json)
		putchar('\n');
	if (out.stream)
		output_flush();
}

void records_end(void)
{
	begin_records();
	json_close_array();
	output_flush();
}
