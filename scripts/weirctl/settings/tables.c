// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "source.h"
#include "tables.h"

/* The number of priorities, of traffic classes and of buffers */
#define NR_KEYS		8
#define TSA_VENDOR	3	/* its place in algorithms[] */

static const char *const group_names[NR_GROUPS] = {
	[GROUP_PFC]	= "pfc",
	[GROUP_ETS]	= "ets",
	[GROUP_MAXRATE]	= "maxrate",
	[GROUP_BUFFER]	= "buffer",
};

static const char *const algorithms[] = {
	[IEEE_8021QAZ_TSA_STRICT]	= "strict",
	[IEEE_8021QAZ_TSA_CB_SHAPER]	= "cbs",
	[IEEE_8021QAZ_TSA_ETS]		= "ets",
	[TSA_VENDOR]			= "vendor",
	NULL
};

static const struct type type_tsa = { parse_name, print_name, .names = algorithms };

/* How a setting is stored: as one value, or as a bit or an array element for each key */
enum shape { ONE_U8, ONE_U16, BITS, U8S, U32S, U64S };

struct table {
	enum group group;
	const char *keyword;
	const struct type *type;
	uint32_t max;
	enum shape shape;
	size_t offset;
};

#define AT(member)	offsetof(struct state, member)

static const struct table tables[] = {
	{ GROUP_PFC, "prio-pfc", &type_switch, 1, BITS, AT(qos.pfc.pfc_en) },
	{ GROUP_PFC, "macsec-bypass", &type_switch, 1, ONE_U8, AT(qos.pfc.mbc) },
	{ GROUP_PFC, "delay", &type_number, UINT16_MAX, ONE_U16, AT(qos.pfc.delay) },
	{ GROUP_ETS, "willing", &type_switch, 1, ONE_U8, AT(dcb.ets.willing) },
	{ GROUP_ETS, "prio-tc", &type_number, 7, U8S, AT(dcb.ets.prio_tc) },
	{ GROUP_ETS, "tc-tsa", &type_tsa, TSA_VENDOR, U8S, AT(dcb.ets.tc_tsa) },
	{ GROUP_ETS, "tc-bw", &type_number, 100, U8S, AT(dcb.ets.tc_tx_bw) },
	{ GROUP_ETS, "pg-bw", &type_number, 100, U8S, AT(dcb.ets.tc_rx_bw) },
	{ GROUP_ETS, "reco-prio-tc", &type_number, 7, U8S, AT(dcb.ets.reco_prio_tc) },
	{ GROUP_ETS, "reco-tc-tsa", &type_tsa, TSA_VENDOR, U8S, AT(dcb.ets.tc_reco_tsa) },
	{ GROUP_ETS, "reco-tc-bw", &type_number, 100, U8S, AT(dcb.ets.tc_reco_bw) },
	{ GROUP_MAXRATE, "tc-maxrate", &type_rate, UINT32_MAX, U64S, AT(dcb.maxrate.tc_maxrate) },
	{ GROUP_BUFFER, "prio-buffer", &type_number, 7, U8S, AT(dcb.buffer.prio2buffer) },
	{ GROUP_BUFFER, "buffer-size", &type_size, MAX_BUFFER, U32S, AT(dcb.buffer.buffer_size) },
	{}
};

static unsigned int count_of(const struct table *table)
{
	return table->shape < BITS ? 1 : NR_KEYS;
}

static uint32_t table_get(const struct table *table, const struct state *state, unsigned int key)
{
	const void *at = (const char *)state + table->offset;
	const uint8_t *bytes = at;

	switch (table->shape) {
	case BITS:
		return !!(*bytes & BIT(key));
	case ONE_U16:
		return *(const __u16 *)at;
	case U32S:
		return ((const __u32 *)at)[key];
	case U64S:
		return ((const __u64 *)at)[key];
	default:
		if (table->type == &type_tsa && bytes[key] == IEEE_8021QAZ_TSA_VENDOR)
			return TSA_VENDOR;
		return bytes[key];
	}
}

static void table_set(const struct table *table, struct state *state, unsigned int key,
		      uint32_t value)
{
	void *at = (char *)state + table->offset;
	uint8_t *bytes = at;

	switch (table->shape) {
	case BITS:
		*bytes = (*bytes & ~BIT(key)) | value << key;
		break;
	case ONE_U16:
		*(__u16 *)at = value;
		break;
	case U32S:
		((__u32 *)at)[key] = value;
		break;
	case U64S:
		((__u64 *)at)[key] = value;
		break;
	default:
		if (table->type == &type_tsa && value == TSA_VENDOR)
			value = IEEE_8021QAZ_TSA_VENDOR;
		bytes[key] = value;
	}
}

/* Reads @text as if it alone followed the table's keyword. */
static uint32_t parse_element(const struct table *table, const struct args *args, const char *text)
{
	char *words[3] = { (char *)table->keyword, (char *)text, NULL };
	char max[QUANTITY_TEXT_SIZE];
	struct args element = *args;
	uint32_t value;

	element.next = words + 1;
	value = parse_value(table->type, &element);
	if (value <= table->max)
		return value;
	format_value(table->type, table->max, max);
	args_fail(args, EXIT_USAGE, "%s \"%s\": out of range (0 to %s)", table->keyword, text, max);
}

static void parse_mapping(const struct table *table, struct args *args, struct state *state)
{
	const char *word = args_value(args), *text = word;
	uint64_t first = 0, last = NR_KEYS - 1;
	bool valid = true;

	if (!strncasecmp(text, "all", strlen("all"))) {
		text += strlen("all");
	} else {
		valid = scan_number(&text, NR_KEYS - 1, &first);
		last = first;
	}
	if (!valid || !scan_char(&text, ':'))
		args_fail(args, EXIT_USAGE,
			  "%s \"%s\": expected KEY:VALUE, with a KEY from 0 to 7 or all",
			  table->keyword, word);

	for (unsigned int key = first; key <= last; key++)
		table_set(table, state, key, parse_element(table, args, text));
}

static bool match_table(struct args *args, enum group group, struct state *state)
{
	for (const struct table *table = tables; table->keyword; table++) {
		if (table->group != group || !args_match(args, table->keyword))
			continue;
		if (count_of(table) == 1) {
			table_set(table, state, 0, parse_element(table, args, args_value(args)));
			return true;
		}
		do
			parse_mapping(table, args, state);
		while (args_peek(args) && strchr(args_peek(args), ':'));
		return true;
	}
	return false;
}

struct target {
	enum group group;
	struct state *state;
};

static bool match_target(struct args *args, void *data)
{
	const struct target *target = data;

	return match_table(args, target->group, target->state);
}

const char *tables_parse(struct args *args, enum group group, struct state *state)
{
	struct target target = { group, state };

	return args_settings(args, IF_NAMESIZE, "a setting", match_target, &target);
}

static bool table_equal(const struct table *table, const struct state *a, const struct state *b)
{
	for (unsigned int key = 0; key < count_of(table); key++)
		if (table_get(table, a, key) != table_get(table, b, key))
			return false;
	return true;
}

bool tables_equal(enum group group, const struct state *a, const struct state *b)
{
	for (const struct table *table = tables; table->keyword; table++)
		if (table->group == group && !table_equal(table, a, b))
			return false;
	return true;
}

static void write_table(FILE *file, const struct table *table, const struct state *state,
			const struct state *defaults)
{
	char text[QUANTITY_TEXT_SIZE];

	fprintf(file, " %s", table->keyword);
	for (unsigned int key = 0; key < count_of(table); key++) {
		if (table_get(table, state, key) == table_get(table, defaults, key))
			continue;
		format_value(table->type, table_get(table, state, key), text);
		if (count_of(table) == 1)
			fprintf(file, " %s", text);
		else
			fprintf(file, " %u:%s", key, text);
	}
}

void tables_write(FILE *file, const char *dev, const struct state *state,
		  const struct state *defaults)
{
	for (enum group group = 0; group < NR_GROUPS; group++) {
		if (tables_equal(group, state, defaults))
			continue;
		fprintf(file, "dcb %s set dev", group_names[group]);
		source_put_name(file, dev);
		for (const struct table *table = tables; table->keyword; table++)
			if (table->group == group && !table_equal(table, state, defaults))
				write_table(file, table, state, defaults);
		fputc('\n', file);
	}
}
