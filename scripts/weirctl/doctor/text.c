// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "doctor/text.h"
#include "gid.h"

static char **texts;
static size_t nr_texts;

const char *vtextf(const char *format, va_list list)
{
	texts = array_grow(texts, nr_texts, sizeof(*texts));
	if (vasprintf(&texts[nr_texts], format, list) < 0)
		err(EXIT_REFUSED, "cannot write the report");
	return texts[nr_texts++];
}

const char *textf(const char *format, ...)
{
	const char *result;
	va_list list;

	va_start(list, format);
	result = vtextf(format, list);
	va_end(list);
	return result;
}

const char *text_address(const struct in6_addr *addr)
{
	char buf[INET6_ADDRSTRLEN];

	return textf("%s", gid_format(addr, buf));
}

const char *text_quantity(const struct quantity *quantity, uint32_t value)
{
	char buf[QUANTITY_TEXT_SIZE];

	quantity_format(quantity, value, buf);
	return textf("%s", buf);
}

const char *text_prios(uint8_t prios)
{
	const char *list = "";

	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		if (prios & BIT(prio))
			list = textf("%s,%u", list, prio);
	return prios ? list + 1 : "off";
}

bool is_plain_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("_.-", *c))
			return false;
	return *name;
}

const char *text_quoted(const char *name)
{
	const char *word = "";

	if (is_plain_name(name))
		return name;
	for (; *name; name++)
		word = *name == '\'' ? textf("%s'\\''", word) : textf("%s%c", word, *name);
	return textf("'%s'", word);
}

void texts_free(void)
{
	while (nr_texts)
		free(texts[--nr_texts]);
	free(texts);
	texts = NULL;
}
