// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "apps.h"
#include "dscp.h"
#include "source.h"

#define MIN_ETHERTYPE	0x600
#define PCP_DEI		8

#define PORT_PAIRS	"PORT:PRIO, such as 4791:3"

static const struct selector {
	const char *keyword;
	uint8_t number;
	uint16_t min;
	uint16_t max;
	const char *expected;
} selectors[] = {
	{ "default-prio", IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0, 0, "a priority from 0 to 7" },
	{ "ethtype-prio", IEEE_8021QAZ_APP_SEL_ETHERTYPE, MIN_ETHERTYPE, UINT16_MAX,
	  "ETHERTYPE:PRIO, such as 0x8915:3" },
	{ "stream-port-prio", IEEE_8021QAZ_APP_SEL_STREAM, 1, UINT16_MAX, PORT_PAIRS },
	{ "dgram-port-prio", IEEE_8021QAZ_APP_SEL_DGRAM, 1, UINT16_MAX, PORT_PAIRS },
	{ "port-prio", IEEE_8021QAZ_APP_SEL_ANY, 1, UINT16_MAX, PORT_PAIRS },
	{ "dscp-prio", IEEE_8021QAZ_APP_SEL_DSCP, 0, NR_DSCPS - 1,
	  "DSCP:PRIO, such as 26:3 or AF31:3" },
	{ "pcp-prio", APP_SEL_PCP, 0, 2 * PCP_DEI - 1, "PCP:PRIO, such as 3nd:3 or 3de:1" },
};

static bool scan_pcp(const char **text, uint64_t *pcp)
{
	if (!scan_number(text, PCP_DEI - 1, pcp))
		return false;
	if (!strncasecmp(*text, "de", 2))
		*pcp |= PCP_DEI;
	else if (strncasecmp(*text, "nd", 2))
		return false;
	*text += 2;
	return true;
}

static bool scan_protocol(const struct selector *selector, const char **text, uint64_t *protocol)
{
	char *end;

	if (selector->number == APP_SEL_PCP)
		return scan_pcp(text, protocol);
	if (selector->number == IEEE_8021QAZ_APP_SEL_DSCP)
		return scan_dscp(text, protocol);
	/* Without its 0x, an EtherType such as 8915 would be taken for another. */
	if (selector->number != IEEE_8021QAZ_APP_SEL_ETHERTYPE)
		return scan_number(text, UINT16_MAX, protocol);
	if (strncasecmp(*text, "0x", 2))
		return false;
	*protocol = strtoull(*text, &end, 16);
	*text = end;
	return true;
}

static struct dcb_app parse_entry(const struct selector *selector, struct args *args)
{
	const char *word = args_value(args), *text = word;
	uint64_t protocol = 0, prio;
	bool valid = true;

	/* The default entry has only a priority. */
	if (selector->max)
		valid = scan_protocol(selector, &text, &protocol) && scan_char(&text, ':');
	if (!valid || protocol < selector->min || protocol > selector->max ||
	    !scan_number(&text, NR_PRIOS - 1, &prio) || *text)
		args_fail(args, EXIT_USAGE, "%s \"%s\": expected %s",
			  selector->keyword, word, selector->expected);
	return (struct dcb_app){ .selector = selector->number, .priority = prio,
				 .protocol = protocol };
}

static void append_app(struct dcb_apps *apps, const struct dcb_app *app)
{
	apps->entries[apps->count++] = *app;
}

/* Returns the index of @app, or @apps->count if it is not in the table. */
static size_t find_app(const struct dcb_apps *apps, const struct dcb_app *app)
{
	size_t i = 0;

	while (i < apps->count && memcmp(&apps->entries[i], app, sizeof(*app)))
		i++;
	return i;
}

/* A repeated entry becomes the newest, so that a second restore changes nothing. */
static void add_entry(const struct args *args, struct state *state, struct dcb_app app)
{
	struct dcb_apps *apps = &state->dcb.apps;
	size_t at = find_app(apps, &app);

	if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP) {
		state->qos.map.prios[app.protocol] |= BIT(app.priority);
		return;
	}
	if (at < apps->count)
		memmove(&apps->entries[at], &apps->entries[at + 1],
			(--apps->count - at) * sizeof(app));
	if (apps->count == DCB_MAX_APPS)
		args_fail(args, EXIT_USAGE, "a port has at most %d APP entries", DCB_MAX_APPS);
	append_app(apps, &app);
}

static bool is_entry(const char *word)
{
	return word && (isdigit((unsigned char)*word) || strchr(word, ':'));
}

static bool match_selector(struct args *args, void *state)
{
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++) {
		if (!args_match(args, selectors[i].keyword))
			continue;
		do
			add_entry(args, state, parse_entry(&selectors[i], args));
		while (is_entry(args_peek(args)));
		return true;
	}
	return false;
}

const char *apps_parse(struct args *args, struct state *state)
{
	const char *dev = args_settings(args, IF_NAMESIZE, "an entry", match_selector, state);

	apps_sort(&state->dcb.apps);
	return dev;
}

static void write_entry(FILE *file, const struct dcb_app *app)
{
	fputc(' ', file);
	if (app->selector == APP_SEL_PCP)
		fprintf(file, "%u%s:", app->protocol % PCP_DEI,
			app->protocol & PCP_DEI ? "de" : "nd");
	else if (app->selector != IEEE_8021QAZ_APP_SEL_ETHERTYPE)
		fprintf(file, "%u:", app->protocol);
	else if (app->protocol)
		fprintf(file, "0x%04x:", app->protocol);
	fprintf(file, "%u", app->priority);
}

static void write_selector(FILE *file, const char *dev, const struct selector *selector,
			   const struct dcb_apps *apps)
{
	bool any = false;

	for (const struct dcb_app *app = apps->entries; app < apps->entries + apps->count; app++) {
		if (app->selector != selector->number ||
		    app->protocol < selector->min || app->protocol > selector->max)
			continue;
		if (!any) {
			fputs("dcb app add dev", file);
			source_put_name(file, dev);
			fprintf(file, " %s", selector->keyword);
		}
		write_entry(file, app);
		any = true;
	}
	if (any)
		fputc('\n', file);
}

void apps_write(FILE *file, const char *dev, const struct dcb_apps *apps)
{
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		write_selector(file, dev, &selectors[i], apps);
}

static uint32_t key_of(const struct dcb_app *app)
{
	return (uint32_t)app->selector << 16 | app->protocol;
}

/* An insertion sort, because qsort() need not be stable. */
void apps_sort(struct dcb_apps *apps)
{
	for (size_t i = 1; i < apps->count; i++) {
		struct dcb_app app = apps->entries[i];
		size_t at;

		for (at = i; at && key_of(&apps->entries[at - 1]) > key_of(&app); at--)
			apps->entries[at] = apps->entries[at - 1];
		apps->entries[at] = app;
	}
}

bool apps_equal(const struct dcb_apps *a, const struct dcb_apps *b)
{
	return a->count == b->count &&
	       !memcmp(a->entries, b->entries, a->count * sizeof(*a->entries));
}

/*
 * The kernel adds an entry only as the newest. So an existing entry can stay only if all
 * the entries that must precede it, for the same traffic, stay too.
 */
void apps_compare(const struct dcb_apps *now, const struct dcb_apps *goal,
		  struct dcb_apps *surplus, struct dcb_apps *missing)
{
	bool stays[DCB_MAX_APPS] = {};
	size_t previous = 0;

	missing->count = 0;
	for (size_t i = 0; i < goal->count; i++) {
		const struct dcb_app *app = &goal->entries[i];
		size_t at = find_app(now, app);

		if (i && key_of(app) == key_of(app - 1) && at < previous)
			at = now->count;
		if (at < now->count)
			stays[at] = true;
		else
			append_app(missing, app);
		previous = at;
	}

	surplus->count = 0;
	for (size_t i = 0; i < now->count; i++)
		if (!stays[i])
			append_app(surplus, &now->entries[i]);
}
