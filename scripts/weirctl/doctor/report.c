// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "doctor/report.h"
#include "output.h"

#define TEXT_WIDTH	79

struct entry {
	const char *id;
	const char *dev;
	const char *message;
	const char *command;
	enum place where;
};

struct list {
	struct entry *entry;
	size_t count;
};

static const struct {
	const char *key;
	const char *label;
} places[] = {
	[HERE]		= { "here", "mend" },
	[AT_PEER]	= { "peer", "mend, at the peer" },
	[ON_PATH]	= { "path", "mend, on the path" },
};

static struct list findings, unchecked;

static void append_entry(struct list *list, struct entry entry)
{
	list->entry = array_grow(list->entry, list->count, sizeof(entry));
	list->entry[list->count++] = entry;
}

void add_finding(const char *id, const char *dev, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	append_entry(&findings,
		     (struct entry){ id, dev ? textf("%s", dev) : NULL, vtextf(format, list) });
	va_end(list);
}

void suggest_fix(enum place where, const char *command)
{
	findings.entry[findings.count - 1].where = where;
	findings.entry[findings.count - 1].command = command;
}

void not_checked(const char *id, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	append_entry(&unchecked, (struct entry){ .id = id, .message = vtextf(format, list) });
	va_end(list);
}

/* Lines break at spaces, but not inside quotes, because those hold commands. */
static void print_paragraph(const char *rest)
{
	while (*rest) {
		bool quoted = false;
		int len = 0;

		for (int i = 0; !len || i <= TEXT_WIDTH - 4; i++) {
			quoted ^= rest[i] == '"';
			if (!rest[i] || (rest[i] == ' ' && i && !quoted))
				len = i;
			if (!rest[i])
				break;
		}
		text_printf("    %.*s\n", len, rest);
		rest += len + strspn(rest + len, " ");
	}
}

static void json_string_or_null(const char *key, const char *value)
{
	if (value)
		json_string(key, value);
	else
		json_null(key);
}

static void print_finding(const struct entry *finding)
{
	text_printf("%s%s%s\n", finding->id, finding->dev ? ": " : "", finding->dev ?: "");
	print_paragraph(finding->message);
	if (finding->command)
		text_printf("    %s: %s\n", places[finding->where].label, finding->command);

	json_open_object(NULL);
	json_string("id", finding->id);
	json_string_or_null("dev", finding->dev);
	json_string("message", finding->message);
	json_string("where", places[finding->where].key);
	json_string_or_null("command", finding->command);
	json_close_object();
}

static void print_unchecked(const struct entry *item)
{
	text_printf("not checked: %s\n", item->id);
	print_paragraph(item->message);

	json_open_object(NULL);
	json_string("id", item->id);
	json_string("message", item->message);
	json_close_object();
}

static void print_list(const char *key, struct list *list, void (*print)(const struct entry *))
{
	json_open_array(key);
	for (size_t i = 0; i < list->count; i++)
		print(&list->entry[i]);
	json_close_array();
	free(list->entry);
}

int report_print(void)
{
	json_open_object(NULL);
	print_list("findings", &findings, print_finding);
	print_list("unchecked", &unchecked, print_unchecked);
	json_close_object();

	if (findings.count)
		text_printf("%zu finding%s.\n", findings.count, findings.count > 1 ? "s" : "");
	else
		text_printf("No findings.\n");
	output_flush();
	return findings.count ? EXIT_FINDINGS : EXIT_SUCCESS;
}
