// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "field.h"
#include "netlink.h"
#include "output.h"

/* A space may stand between a number and its unit, since no keyword is a unit. */
uint32_t parse_quantity(const struct type *type, struct args *args)
{
	const char *word = args_value(args), *unit = args_peek(args), *problem;
	char joined[2 * QUANTITY_TEXT_SIZE];
	uint32_t value;

	if (!unit || !quantity_has_unit(type->quantity, unit) ||
	    word[strspn(word, "0123456789.,")] ||
	    snprintf(joined, sizeof(joined), "%s%s", word, unit) >= (int)sizeof(joined)) {
		problem = quantity_parse(type->quantity, word, &value);
		if (problem)
			args_invalid(args, problem);
		return value;
	}

	problem = quantity_parse(type->quantity, joined, &value);
	if (problem)
		args_fail(args, EXIT_USAGE, "%s \"%s %s\": %s",
			  args->next[-2], word, unit, problem);
	args->next++;
	return value;
}

void print_quantity(const struct field *field, uint32_t value)
{
	char text[QUANTITY_TEXT_SIZE];

	format_value(field->type, value, text);
	text_pair(field->keyword, text);
	json_number(field->key, value);
}

static void print_percent(const struct field *field, uint32_t ppm)
{
	char text[QUANTITY_TEXT_SIZE];

	format_value(field->type, ppm, text);
	text_pair(field->keyword, text);
	json_fraction(field->key, (double)ppm / PERCENT);
}

/* A fraction is rounded, since a switch's usual least alpha, 1/128, is not whole millionths. */
static uint32_t parse_multiple(const struct type *type, struct args *args)
{
	const char *text = args_peek(args);
	uint64_t above, below, value;

	if (!text || !strchr(text, '/'))
		return parse_quantity(type, args);

	args_value(args);
	if (!scan_number(&text, UINT32_MAX, &above) || !scan_char(&text, '/') ||
	    !scan_number(&text, UINT32_MAX, &below) || *text || !below)
		args_invalid(args, "expected a fraction such as 1/8");
	value = (above * MILLION + below / 2) / below;
	if (value > UINT32_MAX)
		args_invalid(args, "too large");
	return value;
}

static void print_multiple(const struct field *field, uint32_t millionths)
{
	char text[QUANTITY_TEXT_SIZE];

	format_value(field->type, millionths, text);
	text_pair(field->keyword, text);
	json_fraction(field->key, (double)millionths / MILLION);
}

/* To the kernel, a threshold of 0 bytes means "auto", so an explicit 0 is refused. */
static uint32_t parse_threshold(const struct type *type, struct args *args)
{
	uint32_t value = parse_quantity(type, args);

	if (!value)
		args_invalid(args, "must be above 0, or auto");
	return value;
}

uint32_t parse_name(const struct type *type, struct args *args)
{
	const char *word = args_value(args);
	char why[128] = "expected one of:";

	for (uint32_t i = 0; type->names[i]; i++) {
		size_t used = strlen(why);

		if (!strcasecmp(word, type->names[i]))
			return i;
		snprintf(why + used, sizeof(why) - used, " %s", type->names[i]);
	}
	args_invalid(args, why);
}

/* A value that this program has no name for, from a newer driver, is shown as a number. */
static void format_name(const struct type *type, uint32_t value, char text[QUANTITY_TEXT_SIZE])
{
	quantity_format(&in_ones, value, text);
	for (uint32_t i = 0; type->names[i]; i++)
		if (i == value)
			snprintf(text, QUANTITY_TEXT_SIZE, "%s", type->names[i]);
}

void print_name(const struct field *field, uint32_t value)
{
	char name[QUANTITY_TEXT_SIZE];

	format_name(field->type, value, name);
	text_pair(field->keyword, name);
	json_string(field->key, name);
}

static void print_switch(const struct field *field, uint32_t value)
{
	text_pair(field->keyword, value ? "on" : "off");
	json_bool(field->key, value);
}

static bool scan_prio_range(const char **text, uint32_t *range)
{
	uint64_t first, last;

	if (!scan_number(text, NR_PRIOS - 1, &first))
		return false;
	last = first;
	if (scan_char(text, '-') && !scan_number(text, NR_PRIOS - 1, &last))
		return false;

	*range = BIT(last + 1) - BIT(first);
	return first <= last;
}

/* Is @text a 0 or a 1 for each priority, as mlnx_qos takes them? */
static bool read_prio_flags(const char *text, uint32_t *prios)
{
	uint32_t flags = 0;
	uint64_t flag;

	for (unsigned int prio = 0; prio < NR_PRIOS; prio++) {
		if ((prio && !scan_char(&text, ',')) || !scan_number(&text, 1, &flag))
			return false;
		flags |= flag << prio;
	}
	if (*text)
		return false;
	*prios = flags;
	return true;
}

static uint32_t parse_prios(const struct type *type, struct args *args)
{
	const char *text = args_value(args);
	uint32_t prios = 0, flags = 0, range;

	if (!strcasecmp(text, "all"))
		return ALL_PRIOS;
	if (read_prio_flags(text, &prios)) {
		if (!prios && !type->zero)
			args_invalid(args, "it names no priority");
		return prios;
	}

	while (scan_prio_range(&text, &range)) {
		/* A repeated 0 or 1 most likely means per-priority flags, but not eight of them. */
		if (flags & range && range <= BIT(1))
			args_invalid(args,
				     "a priority is named twice; write a list such as 3,4, or eight flags such as 0,0,0,1,1,0,0,0");
		if (range <= BIT(1))
			flags |= range;
		prios |= range;
		if (!*text)
			return prios;
		if (!scan_char(&text, ','))
			break;
	}
	args_invalid(args, type->zero ?
		     "expected priorities from 0 to 7, such as 3,4 or 0-2, or all, or off" :
		     "expected priorities from 0 to 7, such as 3,4 or 0-2, or all");
}

static void format_prios(uint32_t prios, char text[QUANTITY_TEXT_SIZE])
{
	char *end = text;

	sprintf(text, prios ? "all" : "off");
	for (unsigned int prio = 0; prios != ALL_PRIOS && prio < NR_PRIOS; prio++)
		if (prios & BIT(prio))
			end += sprintf(end, end == text ? "%u" : ",%u", prio);
}

static void print_prios(const struct field *field, uint32_t prios)
{
	char list[QUANTITY_TEXT_SIZE];

	json_open_array(field->key);
	for (unsigned int prio = 0; prio < NR_PRIOS; prio++)
		if (prios & BIT(prio))
			json_number(NULL, prio);
	json_close_array();

	format_prios(prios, list);
	text_pair(field->keyword, list);
}

static const char *const off_on[] = { "off", "on", NULL };

const struct type type_rate		= { parse_quantity, print_quantity, &in_kbps, "none" };
const struct type type_us		= { parse_quantity, print_quantity, &in_us };
const struct type type_ms		= { parse_quantity, print_quantity, &in_ms };
const struct type type_ms_or_off	= { parse_quantity, print_quantity, &in_ms, "off" };
const struct type type_size		= { parse_quantity, print_quantity, &in_bytes };
const struct type type_threshold	= { parse_threshold, print_quantity, &in_bytes, "auto" };
const struct type type_size_or_auto	= { parse_threshold, print_quantity, &in_bytes, "auto" };
const struct type type_size_or_off	= { parse_quantity, print_quantity, &in_bytes, "off" };
const struct type type_multiple		= { parse_multiple, print_multiple, &in_millionths };
const struct type type_percent		= { parse_quantity, print_percent, &in_ppm };
const struct type type_number		= { parse_quantity, print_quantity, &in_ones };
const struct type type_number_or_off	= { parse_quantity, print_quantity, &in_ones, "off" };
const struct type type_switch		= { parse_name, print_switch, .names = off_on };
const struct type type_prios		= { parse_prios, print_prios };
const struct type type_prios_or_off	= { parse_prios, print_prios, .zero = "off" };
const struct type type_plain_rate	= { parse_quantity, print_quantity, &in_plain_mbps };
const struct type type_plain_us		= { parse_quantity, print_quantity, &in_plain_us };
const struct type type_plain_64_bytes	= { parse_quantity, print_quantity, &in_plain_64_bytes };
const struct type type_plain_percent	= { parse_quantity, print_quantity, &in_plain_percent };

void format_value(const struct type *type, uint32_t value, char text[QUANTITY_TEXT_SIZE])
{
	if (!value && type->zero)
		snprintf(text, QUANTITY_TEXT_SIZE, "%s", type->zero);
	else if (value && value == type->automatic)
		snprintf(text, QUANTITY_TEXT_SIZE, "auto");
	else if (type->quantity)
		quantity_format(type->quantity, value, text);
	else if (type->names)
		format_name(type, value, text);
	else
		format_prios(value, text);
}

uint32_t parse_value(const struct type *type, struct args *args)
{
	if (type->zero && args_match(args, type->zero))
		return 0;
	if (type->automatic && args_match(args, "auto"))
		return type->automatic;
	return type->parse(type, args);
}

uint32_t parse_below(uint32_t limit, struct args *args)
{
	const char *text = args_value(args);
	uint64_t number;
	char why[64];

	if (scan_number(&text, limit - 1, &number) && !*text)
		return number;
	snprintf(why, sizeof(why), "expected a number from 0 to %u", limit - 1);
	args_invalid(args, why);
}

const struct field *field_match(const struct field *fields, struct args *args)
{
	for (const struct field *field = fields; field->type; field++)
		if (!(field->flags & FIELD_READ_ONLY) && args_match(args, field->keyword))
			return field;
	return NULL;
}

void field_print(const struct field *field, uint32_t value)
{
	if (field->flags & FIELD_NEW_LINE)
		text_new_line(2);
	field->type->print(field, value);
}

void fields_print(const struct field *fields, const struct nlattr *const *attrs)
{
	for (const struct field *field = fields; field->type; field++)
		if (attrs[field->attr])
			field_print(field, attr_u32(attrs[field->attr]));
}

/* Writes the range that @policy allows, if it has one. */
static void describe_range(const struct field *field, const struct nlattr *policy,
			   char *text, size_t size)
{
	const struct nlattr *attrs[NL_POLICY_TYPE_ATTR_MAX + 1];
	const struct quantity *quantity = field->type->quantity;
	char min[QUANTITY_TEXT_SIZE], max[QUANTITY_TEXT_SIZE];

	if (!policy || !quantity)
		return;
	attrs_of_nest(policy, attrs, NL_POLICY_TYPE_ATTR_MAX);
	if (!attrs[NL_POLICY_TYPE_ATTR_MAX_VALUE_U])
		return;

	quantity_format(quantity, attr_u64(attrs[NL_POLICY_TYPE_ATTR_MIN_VALUE_U]), min);
	quantity_format(quantity, attr_u64(attrs[NL_POLICY_TYPE_ATTR_MAX_VALUE_U]), max);
	snprintf(text, size, " (%s to %s)", min, max);
}

void fields_explain(const struct field *fields, const struct nl *nl, int error,
		    char why[REASON_SIZE])
{
	const struct nlattr *bad_attr = nl->extack.bad_attr;
	char range[3 * QUANTITY_TEXT_SIZE] = "";

	snprintf(why, REASON_SIZE, "%s", nl_strerror(nl, error));
	for (const struct field *field = fields; bad_attr && field->type; field++) {
		if (field->attr != mnl_attr_get_type(bad_attr))
			continue;
		describe_range(field, nl->extack.policy, range, sizeof(range));
		snprintf(why, REASON_SIZE, "%s: %s%s", field->keyword,
			 nl_strerror(nl, error), range);
	}
}

void fields_refused(const struct field *fields, const struct nl *nl, const char *dev, int error)
{
	char why[REASON_SIZE];

	fields_explain(fields, nl, error, why);
	errx(EXIT_REFUSED, "%s: %s", dev, why);
}
