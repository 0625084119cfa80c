// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "apps.h"
#include "script.h"

static const struct {
	const char *words[3];
	const struct object *help;	/* whose help an error suggests; NULL for restore */
} verbs[NR_VERBS] = {
	[VERB_LINK]	= { { "link", "add" } },
	[VERB_QOS]	= { { "qos", "set" }, &qos_object },
	[VERB_PORT]	= { { "port", "set" }, &port_object },
	[VERB_CC]	= { { "cc", "set" }, &cc_object },
	[VERB_APP]	= { { "dcb", "app", "add" } },
	[VERB_PFC]	= { { "dcb", "pfc", "set" } },
	[VERB_ETS]	= { { "dcb", "ets", "set" } },
	[VERB_MAXRATE]	= { { "dcb", "maxrate", "set" } },
	[VERB_BUFFER]	= { { "dcb", "buffer", "set" } },
};

static enum verb parse_verb(struct args *args)
{
	struct args furthest = *args;

	for (enum verb verb = 0; verb < NR_VERBS; verb++) {
		const char *const *word = verbs[verb].words, *const *end = word + (word[2] ? 3 : 2);
		struct args rest = *args;

		while (word < end && args_match(&rest, *word))
			word++;
		if (word == end) {
			args->next = rest.next;
			args->object = verbs[verb].help ?: args->object;
			return verb;
		}
		if (rest.next > furthest.next)
			furthest = rest;
	}
	if (!args_peek(&furthest))
		args_missing(args, "the rest of the command");
	args_reject(&furthest);
}

static void parse_address(struct args *args, uint8_t address[ETH_ALEN])
{
	const char *text = args_value(args);
	uint8_t any = 0;

	for (size_t i = 0; i < ETH_ALEN; i++, text += 3) {
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]) ||
		    text[2] != (i < ETH_ALEN - 1 ? ':' : '\0'))
			args_invalid(args, "expected a MAC address such as 02:00:00:00:00:01");
		address[i] = strtoul(text, NULL, 16);
		any |= address[i];
	}
	if (!any || address[0] & 1)
		args_invalid(args, "not a unicast address");
}

static bool match_port_link(struct args *args, struct link_state *state)
{
	if (args_match(args, "mtu")) {
		state->mtu = parse_value(&type_number, args);
		if (state->mtu < ETH_MIN_MTU)
			args_invalid(args, "too small for Ethernet");
	} else if (args_match(args, "address")) {
		parse_address(args, state->address);
	} else if (args_match(args, "up")) {
		state->up = true;
	} else if (args_match(args, "down")) {
		state->up = false;
	} else {
		return false;
	}
	return true;
}

static enum kind parse_kind(struct args *args)
{
	const char *word = args_value(args);

	if (!strcasecmp(word, kind_name(KIND_PORT)))
		return KIND_PORT;
	if (!strcasecmp(word, kind_name(KIND_WEIR)))
		return KIND_WEIR;
	args_invalid(args, "expected swdcb or weir");
}

/* What dev_valid_name() refuses. To the kernel, 0xa0 is a space. */
#define NOT_IN_NETDEV	"/: \t\n\v\f\r\xa0"

/* The kernel would put a number in place of "%d", and so make another device each time. */
static void check_new_name(const struct args *args, enum kind kind, const char *name)
{
	if (strlen(name) >= (kind == KIND_PORT ? IF_NAMESIZE : RDMA_NAME_SIZE))
		args_fail(args, EXIT_USAGE, "\"%s\" is too long for a device's name", name);
	if (strpbrk(name, kind == KIND_PORT ? "%" NOT_IN_NETDEV : "%") ||
	    !strcmp(name, ".") || !strcmp(name, ".."))
		args_fail(args, EXIT_USAGE, "\"%s\" cannot be a device's name", name);
}

static const char *parse_link(struct args *args, struct link_request *link)
{
	const char *name = args_value(args);

	if (!args_match(args, "type"))
		args_missing(args, "\"type\" after the link's name");
	*link = (struct link_request){ .kind = parse_kind(args), .state.up = true };
	check_new_name(args, link->kind, name);

	while (args_peek(args)) {
		if (args_match(args, "netdev")) {
			link->netdev = args_value(args);
			if (strlen(link->netdev) >= IF_NAMESIZE)
				args_invalid(args, "too long for a netdev's name");
		} else if (link->kind != KIND_PORT || !match_port_link(args, &link->state)) {
			args_reject(args);
		}
	}
	if (!link->netdev)
		args_missing(args, "\"netdev\"");
	return name;
}

/* For all but "link add" and "qos set". Returns the device's name. */
static const char *parse_settings(enum verb verb, struct args *args, struct state *state)
{
	switch (verb) {
	case VERB_PORT:
		return port_parse(args, &state->port);
	case VERB_CC:
		return cc_parse(args, &state->cc);
	case VERB_APP:
		return apps_parse(args, state);
	default:
		return tables_parse(args, (enum group)verb, state);
	}
}

void statement_edit(const struct statement *statement, struct qos_changes *qos,
		    struct state *state)
{
	struct args args = statement->args;
	struct qos_changes changes;

	if (statement->verb != VERB_QOS) {
		parse_settings(statement->verb, &args, state);
		return;
	}
	changes = qos_parse(&args);
	qos_edit_pfc(&args, &changes, &state->qos);
	qos_edit_trust(&changes, &state->qos);
	qos_merge_map(qos, &changes);
}

/* Settings are only validated here. statement_edit() parses them again for the real device. */
static void parse_statement(struct statement *statement, struct args args)
{
	struct state scratch = {};

	statement->words = args.next;
	statement->verb = parse_verb(&args);
	statement->args = args;

	if (statement->verb == VERB_LINK)
		statement->dev = parse_link(&args, &statement->link);
	else if (statement->verb == VERB_QOS)
		statement->dev = qos_parse(&args).dev;
	else
		statement->dev = parse_settings(statement->verb, &args, &scratch);
	statement->shared_buffer = scratch.port.port[SWDCB_A_SHARED_BUFFER];
}

static bool has_last_shared_buffer(const struct statement *statement)
{
	for (const struct statement *later = statement->next; later; later = later->next)
		if (later->shared_buffer.wanted && !strcmp(later->dev, statement->dev))
			return false;
	return true;
}

/* This is checked for the whole file, since "partial" plans each port without the others. */
static void check_shared_buffer(const struct script *script)
{
	const struct statement *first = NULL;

	for (const struct statement *each = script->first; each; each = each->next) {
		uint32_t size = each->shared_buffer.value;

		if (!size || (first && size == first->shared_buffer.value) ||
		    !has_last_shared_buffer(each))
			continue;
		if (first)
			args_fail(&each->args, EXIT_USAGE,
				  "line %u gives the one shared buffer another size",
				  first->args.line);
		first = each;
	}
}

/* The version is checked before anything after it, since a later version may change any syntax. */
static void parse_version(struct args args)
{
	const char *text;
	uint64_t version;

	if (!args_match(&args, "version"))
		args_fail(&args, EXIT_USAGE, "expected \"version %d\" before anything else",
			  SETTINGS_VERSION);
	text = args_value(&args);
	if (!scan_number(&text, UINT32_MAX, &version) || *text || !version)
		args_invalid(&args, "expected a whole number from 1");
	if (version > SETTINGS_VERSION)
		args_fail(&args, EXIT_USAGE,
			  "the file is of version %s, and this weirctl reads only version %d; upgrade it",
			  args.next[-1], SETTINGS_VERSION);
	if (args_peek(&args))
		args_reject(&args);
}

void script_read(struct script *script, const char *path)
{
	struct statement **tail;
	struct args args;

	*script = (struct script){};
	source_open(&script->source, path);
	if (!source_next(&script->source, &args))
		errx(EXIT_USAGE, "%s: it has no \"version %d\" line, nor any other",
		     script->source.name, SETTINGS_VERSION);
	parse_version(args);
	free(args.next);

	for (tail = &script->first; source_next(&script->source, &args); tail = &(*tail)->next) {
		*tail = calloc(1, sizeof(**tail));
		if (!*tail)
			errx(EXIT_REFUSED, "out of memory");
		parse_statement(*tail, args);
	}
	check_shared_buffer(script);
}

void script_free(struct script *script)
{
	while (script->first) {
		struct statement *statement = script->first;

		script->first = statement->next;
		free(statement->words);
		free(statement);
	}
	source_close(&script->source);
}
