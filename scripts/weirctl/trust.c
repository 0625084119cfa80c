// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output.h"
#include "trust.h"

static const char *const names[UINT8_MAX + 1] = {
	[IEEE_8021QAZ_APP_SEL_ETHERTYPE]	= "ethtype",
	[IEEE_8021QAZ_APP_SEL_STREAM]		= "stream-port",
	[IEEE_8021QAZ_APP_SEL_DGRAM]		= "dgram-port",
	[IEEE_8021QAZ_APP_SEL_ANY]		= "port",
	[IEEE_8021QAZ_APP_SEL_DSCP]		= "dscp",
	[APP_SEL_PCP]				= "pcp",
};

static const char *name_of(uint8_t selector)
{
	return names[selector] ?: "unknown";
}

static uint8_t selector_named(const struct args *args, const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && strlen(names[i]) == length && !strncasecmp(name, names[i], length))
			return i;
	args_invalid(args,
		     "expected a list of ethtype, stream-port, dgram-port, port, dscp, pcp; or none");
}

struct dcb_trust trust_parse(struct args *args)
{
	struct dcb_trust trust = { .present = true };
	const char *text = args_value(args);

	if (!strcasecmp(text, "none"))
		return trust;

	do {
		size_t length = strcspn(text, ",");
		uint8_t selector = selector_named(args, text, length);

		if (memchr(trust.selectors, selector, trust.count))
			args_invalid(args, "a selector is named twice");
		trust.selectors[trust.count++] = selector;
		text += length;
	} while (*text++);
	return trust;
}

void trust_format(const struct dcb_trust *trust, char text[TRUST_TEXT_SIZE])
{
	sprintf(text, "none");
	for (size_t i = 0; i < trust->count; i++)
		text += sprintf(text, i ? ",%s" : "%s", name_of(trust->selectors[i]));
}

void trust_print(const struct dcb_trust *trust)
{
	char text[TRUST_TEXT_SIZE];

	if (!trust->present)
		return;

	json_open_array("trust");
	for (size_t i = 0; i < trust->count; i++)
		json_string(NULL, name_of(trust->selectors[i]));
	json_close_array();

	trust_format(trust, text);
	text_pair("trust", text);
}

bool trust_meets(const struct dcb_trust *now, const struct dcb_trust *goal)
{
	if (!now->present)
		return !goal->present;
	return now->count == goal->count && !memcmp(now->selectors, goal->selectors, now->count);
}
