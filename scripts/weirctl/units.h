/* SPDX-License-Identifier: GPL-2.0 */
/* Parses and formats rates, times and sizes with units. Nothing is rounded here. */
#ifndef WEIRCTL_UNITS_H
#define WEIRCTL_UNITS_H

#include "weirctl.h"

#define QUANTITY_TEXT_SIZE	32

struct quantity;

/* A percentage is kept in millionths. */
#define PERCENT			10000
#define MILLION			1000000

/* Each is named for the unit that the kernel counts it in. */
extern const struct quantity in_kbps, in_us, in_ms, in_bytes, in_ppm, in_ones, in_millionths;

/* These also accept a bare number in the kernel's unit, and are printed as one. */
extern const struct quantity in_plain_mbps, in_plain_us, in_plain_64_bytes, in_plain_percent;

/* Is @word a unit of @quantity, or a unit that is recognised but refused as ambiguous? */
bool quantity_has_unit(const struct quantity *quantity, const char *word);

/* Returns NULL, or what is wrong with @text. */
const char *quantity_parse(const struct quantity *quantity, const char *text, uint32_t *value);

/* Formats @value so that quantity_parse() reads it back. */
void quantity_format(const struct quantity *quantity, uint32_t value,
		     char text[QUANTITY_TEXT_SIZE]);

/* Consumes the digits at *@text. Returns false if there are none, or the number exceeds @max. */
bool scan_number(const char **text, uint64_t max, uint64_t *number);

/* Steps over @c if it is at *@text. */
bool scan_char(const char **text, char c);

#endif
