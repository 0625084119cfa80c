/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A field is a u32 netlink attribute with a keyword, a JSON key and a type.
 * One table of them serves both "set" and "show", so a new setting is one line.
 */
#ifndef WEIRCTL_FIELD_H
#define WEIRCTL_FIELD_H

#include "args.h"
#include "units.h"

struct field;
struct nl;
struct nlattr;

struct type {
	uint32_t (*parse)(const struct type *type, struct args *args);
	void (*print)(const struct field *field, uint32_t value);
	const struct quantity *quantity;
	const char *zero;		/* the word for 0, if it has one */
	const char *const *names;	/* of an enumeration; ends with NULL */
};

#define FIELD_READ_ONLY	BIT(0)
#define FIELD_NEW_LINE	BIT(1)

/* A table of these ends with an empty one. */
struct field {
	uint16_t attr;
	const char *keyword;
	const char *key;
	const struct type *type;
	unsigned int flags;
};

/* What a command asks of a field */
struct change {
	bool wanted;
	bool percent;		/* @value is in millionths of the priority's buffer */
	uint32_t value;
	unsigned int line;	/* of the file that asks, or 0 */
};

extern const struct type type_rate, type_us, type_ms, type_ms_or_off, type_size,
	type_threshold, type_percent, type_number, type_number_or_off, type_switch,
	type_prios, type_prios_or_off;
extern const struct type type_plain_rate, type_plain_us, type_plain_64_bytes, type_plain_percent;

void print_quantity(const struct field *field, uint32_t value);

/* The operations of an enumeration */
uint32_t parse_name(const struct type *type, struct args *args);
void print_name(const struct field *field, uint32_t value);

/* Each takes the value of the keyword just matched. */
uint32_t parse_value(const struct type *type, struct args *args);
uint32_t parse_below(uint32_t limit, struct args *args);

/* Writes what parse_value() reads back as @value. */
void format_value(const struct type *type, uint32_t value, char text[QUANTITY_TEXT_SIZE]);

/* Takes the next word if it is the keyword of a field that can be set. */
const struct field *field_match(const struct field *fields, struct args *args);

void field_print(const struct field *field, uint32_t value);

/* Prints those of @fields that the kernel sent. */
void fields_print(const struct field *fields, const struct nlattr *const *attrs);

#define REASON_SIZE	256

/* Writes the kernel's reason for @error, with the one of @fields that it blames. */
void fields_explain(const struct field *fields, const struct nl *nl, int error,
		    char why[REASON_SIZE]);

/* Ends the program with that. */
noreturn void fields_refused(const struct field *fields, const struct nl *nl, const char *dev,
			     int error);

#endif
