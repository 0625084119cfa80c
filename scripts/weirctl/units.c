// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "units.h"

/* With this limit, a fraction times any unit's factor fits in 64 bits. */
#define MAX_DECIMALS	9

#define KILO	1000
#define MEGA	1000000
#define GIGA	1000000000

struct unit {
	const char *suffix;
	uint64_t factor;
};

struct quantity {
	const struct unit *units;	/* ascending; the first synonym is printed */
	uint64_t step;			/* the factor of the kernel's unit */
	uint32_t max;
	bool plain;			/* a bare number is in the kernel's unit */
	const char *expected;
	const char *too_fine;
};

static const struct unit rates[] = {
	{ "bit", 1 },		{ "bit/s", 1 },		{ "bits/s", 1 },	{ "b/s", 1 },
	{ "kbit", KILO },	{ "kbit/s", KILO },	{ "kbits/s", KILO },	{ "kb/s", KILO },
	{ "kbits", KILO },	{ "kbits/sec", KILO },	{ "kb", KILO },		{ "k", KILO },
	{ "mbit", MEGA },	{ "mbit/s", MEGA },	{ "mbits/s", MEGA },	{ "mb/s", MEGA },
	{ "mbits", MEGA },	{ "mbits/sec", MEGA },	{ "mb", MEGA },		{ "m", MEGA },
	{ "gbit", GIGA },	{ "gbit/s", GIGA },	{ "gbits/s", GIGA },	{ "gb/s", GIGA },
	{ "gbits", GIGA },	{ "gbits/sec", GIGA },	{ "gb", GIGA },		{ "g", GIGA },
	{}
};

static const struct unit times[] = {
	{ "ns", 1 },		{ "nsec", 1 },
	{ "us", KILO },		{ "usec", KILO },	{ "usecs", KILO },
	/* The micro sign, the Greek letter that looks like it, and the capital of both */
	{ "\u00b5s", KILO },	{ "\u03bcs", KILO },	{ "\u039cs", KILO },
	{ "ms", MEGA },		{ "msec", MEGA },	{ "msecs", MEGA },
	{ "s", GIGA },		{ "sec", GIGA },	{ "secs", GIGA },
	{}
};

static const struct unit sizes[] = {
	{ "", 1 },		{ "b", 1 },		{ "byte", 1 },		{ "bytes", 1 },
	{ "k", 1 << 10 },	{ "kb", 1 << 10 },	{ "ki", 1 << 10 },	{ "kib", 1 << 10 },
	{ "m", 1 << 20 },	{ "mb", 1 << 20 },	{ "mi", 1 << 20 },	{ "mib", 1 << 20 },
	{ "g", 1 << 30 },	{ "gb", 1 << 30 },	{ "gi", 1 << 30 },	{ "gib", 1 << 30 },
	{}
};

static const struct unit percent[] = { { "%", PERCENT }, {} };
static const struct unit ones[] = { { "", 1 }, {} };
static const struct unit multiples[] = { { "", MILLION }, {} };

const struct quantity in_kbps = {
	.units = rates, .step = KILO, .max = UINT32_MAX,
	.expected = "expected a rate such as 200mbit, 200Mb/s or 1.5g",
	.too_fine = "not a whole number of kbit",
};

const struct quantity in_us = {
	.units = times, .step = KILO, .max = UINT32_MAX,
	.expected = "expected a time such as 55us, 200ms or 1s",
	.too_fine = "not a whole number of microseconds",
};

const struct quantity in_ms = {
	.units = times, .step = MEGA, .max = UINT32_MAX,
	.expected = "expected a time such as 200ms or 1s",
	.too_fine = "not a whole number of milliseconds",
};

const struct quantity in_bytes = {
	.units = sizes, .step = 1, .max = UINT32_MAX,
	.expected = "expected a size such as 9000, 256k or 1m",
	.too_fine = "not a whole number of bytes",
};

const struct quantity in_ppm = {
	.units = percent, .step = 1, .max = 100 * PERCENT,
	.expected = "expected a percentage such as 20% or 0.5%",
	.too_fine = "finer than 0.0001%",
};

const struct quantity in_ones = {
	.units = ones, .step = 1, .max = UINT32_MAX,
	.expected = "expected a number",
	.too_fine = "not a whole number",
};

const struct quantity in_millionths = {
	.units = multiples, .step = 1, .max = UINT32_MAX,
	.expected = "expected a number such as 2, 0.125 or 1/8",
	.too_fine = "finer than 0.000001",
};

const struct quantity in_plain_mbps = {
	.units = rates, .step = MEGA, .max = UINT32_MAX, .plain = true,
	.expected = "expected a number of Mb/s, or a rate such as 200mbit or 1.5g",
	.too_fine = "not a whole number of Mb/s",
};

const struct quantity in_plain_us = {
	.units = times, .step = KILO, .max = UINT32_MAX, .plain = true,
	.expected = "expected a number of microseconds, or a time such as 55us or 1.5ms",
	.too_fine = "not a whole number of microseconds",
};

const struct quantity in_plain_64_bytes = {
	.units = sizes, .step = 64, .max = UINT32_MAX, .plain = true,
	.expected = "expected a number of 64 bytes, or a size such as 256k or 10m",
	.too_fine = "not a whole number of 64 bytes",
};

const struct quantity in_plain_percent = {
	.units = percent, .step = PERCENT, .max = UINT32_MAX, .plain = true,
	.expected = "expected a percentage such as 50 or 50%",
	.too_fine = "not a whole percentage",
};

bool scan_number(const char **text, uint64_t max, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; isdigit((unsigned char)**text); (*text)++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	return *text != start && *number <= max;
}

bool scan_char(const char **text, char c)
{
	if (**text != c)
		return false;
	(*text)++;
	return true;
}

/* The digits after a decimal point are *@numerator / *@denominator. */
static bool scan_fraction(const char **text, uint64_t *numerator, uint64_t *denominator)
{
	const char *digit = *text;

	if (!scan_number(text, UINT64_MAX, numerator) || *text - digit > MAX_DECIMALS)
		return false;
	for (*denominator = 1; digit < *text; digit++)
		*denominator *= 10;
	return true;
}

/* Returns 0 if there is no such unit. */
static uint64_t factor_of(const struct quantity *quantity, const char *suffix)
{
	if (quantity->plain && !*suffix)
		return quantity->step;
	for (const struct unit *unit = quantity->units; unit->suffix; unit++)
		if (!strcasecmp(suffix, unit->suffix))
			return unit->factor;
	return 0;
}

/* To tc, "mbps" is megabytes; to nearly everyone else, megabits. */
static bool might_mean_bytes(const char *suffix)
{
	if (*suffix && strchr("kKmMgG", *suffix))
		suffix++;
	return !strcasecmp(suffix, "bps") || (suffix[0] == 'B' && (!suffix[1] || suffix[1] == '/'));
}

static const char *why_ambiguous(const struct quantity *quantity, const char *suffix)
{
	if (quantity->units == rates && might_mean_bytes(suffix))
		return "the unit may mean bits or bytes; write kbit, mbit or gbit";
	if (quantity->units == times && !strcasecmp(suffix, "m"))
		return "the unit may mean minutes or milliseconds; write s or ms";
	return NULL;
}

bool quantity_has_unit(const struct quantity *quantity, const char *word)
{
	return *word && (factor_of(quantity, word) || why_ambiguous(quantity, word));
}

const char *quantity_parse(const struct quantity *quantity, const char *text, uint32_t *value)
{
	uint64_t total = 0, numerator = 0, denominator = 1, factor;

	*value = 0;
	if (!strcmp(text, "0"))
		return NULL;

	if (*text != '.' && !isdigit((unsigned char)*text))
		return quantity->expected;
	if (*text != '.' && !scan_number(&text, UINT64_MAX, &total))
		return "too large";
	if (scan_char(&text, '.') && !scan_fraction(&text, &numerator, &denominator))
		return quantity->expected;
	if (*text == ',')
		return "a comma may mean decimals or thousands; write 1.5 or 1500";
	if (!*text && denominator == 1000 && quantity->units != multiples)
		return "the point may mean decimals or thousands; leave it out";

	if (why_ambiguous(quantity, text))
		return why_ambiguous(quantity, text);
	factor = factor_of(quantity, text);
	if (!factor)
		return quantity->expected;

	numerator *= factor;
	if (__builtin_mul_overflow(total, factor, &total) ||
	    __builtin_add_overflow(total, numerator / denominator, &total) ||
	    total / quantity->step > quantity->max)
		return "too large";
	if (numerator % denominator || total % quantity->step)
		return quantity->too_fine;

	*value = total / quantity->step;
	return NULL;
}

void quantity_format(const struct quantity *quantity, uint32_t value,
		     char text[QUANTITY_TEXT_SIZE])
{
	unsigned long long total = value * quantity->step;
	const struct unit *best = quantity->units;
	char *end = text;

	if (quantity->plain) {
		snprintf(text, QUANTITY_TEXT_SIZE, "%u", value);
		return;
	}

	/* Use the largest unit that divides the value, or the kernel's unit for 0. */
	for (const struct unit *unit = best; unit->suffix; unit++)
		if (unit->factor > best->factor && (total ?: quantity->step) % unit->factor == 0)
			best = unit;
	end += sprintf(end, "%llu", total / best->factor);

	/* Only a percentage or a multiple can be finer than its least unit. */
	total %= best->factor;
	if (total)
		*end++ = '.';
	for (; total; total = total * 10 % best->factor)
		*end++ = '0' + total * 10 / best->factor;
	sprintf(end, "%s", best->suffix);
}
