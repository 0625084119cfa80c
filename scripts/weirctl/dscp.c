// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dscp.h"

/*
 * IANA's names, and two usual ones for 0. iproute2's rt_dsfield is not read, so
 * that a settings file means the same on every host.
 */
static const struct {
	const char *name;
	uint8_t dscp;
} names[] = {
	{ "CS0", 0 },	{ "CS1", 8 },	{ "CS2", 16 },	{ "CS3", 24 },
	{ "CS4", 32 },	{ "CS5", 40 },	{ "CS6", 48 },	{ "CS7", 56 },
	{ "AF11", 10 },	{ "AF12", 12 },	{ "AF13", 14 },
	{ "AF21", 18 },	{ "AF22", 20 },	{ "AF23", 22 },
	{ "AF31", 26 },	{ "AF32", 28 },	{ "AF33", 30 },
	{ "AF41", 34 },	{ "AF42", 36 },	{ "AF43", 38 },
	{ "LE", 1 },	{ "VOICE-ADMIT", 44 },	{ "EF", 46 },
	{ "default", 0 }, { "BE", 0 },
};

bool scan_dscp(const char **text, uint64_t *dscp)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t len = strlen(names[i].name);

		if (!strncasecmp(*text, names[i].name, len)) {
			*text += len;
			*dscp = names[i].dscp;
			return true;
		}
	}
	return scan_number(text, NR_DSCPS - 1, dscp);
}

uint32_t parse_dscp(struct args *args)
{
	const char *text = args_value(args);
	uint64_t dscp;

	if (!scan_dscp(&text, &dscp) || *text)
		args_invalid(args, "expected a number from 0 to 63, or a name such as AF31");
	return dscp;
}

static bool name_is_next(const struct args *args)
{
	return args_peek(args) && isalpha((unsigned char)*args_peek(args));
}

static uint32_t parse_dscp_field(const struct type *type, struct args *args)
{
	return name_is_next(args) ? parse_dscp(args) : parse_value(&type_number, args);
}

/* Accepts what ip(8) does for a TOS: a number, often hexadecimal, or the name of a DSCP. */
static uint32_t parse_traffic_class(const struct type *type, struct args *args)
{
	const char *word = args_peek(args), *text;
	unsigned long value;
	uint64_t dscp;
	char *end;

	if (word && !strncasecmp(word, "0x", 2)) {
		value = strtoul(args_value(args), &end, 16);
		if (!*end && value <= UINT8_MAX)
			return value;
	} else if (name_is_next(args)) {
		text = args_value(args);
		if (scan_dscp(&text, &dscp) && !*text)
			return dscp << DSCP_SHIFT;
	} else {
		return parse_value(&type_number, args);
	}
	args_invalid(args, "expected a byte such as 104 or 0x68, or a DSCP's name such as AF31");
}

const struct type type_dscp		= { parse_dscp_field, print_quantity, &in_ones };
const struct type type_traffic_class	= { parse_traffic_class, print_quantity, &in_ones };
