/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A field describes one setting: a u32 netlink attribute with its keyword, JSON key and
 * type. One table of fields serves "set", "show", "save" and "restore".
 *
 * To add a setting, add a line to cc_fields[] in cc.c, or to port_fields[] or
 * port_prio_fields[] in port.c, and add its keyword to the usage text there and to
 * weirctl.8. If its default is not 0, add that to settings/defaults.c. If it has a range,
 * add that to settings/check.c.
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
	uint32_t automatic;		/* the value of "auto", if that is not 0 */
};

#define FIELD_READ_ONLY	BIT(0)
#define FIELD_NEW_LINE	BIT(1)

/* A table of fields ends with an empty entry. */
struct field {
	uint16_t attr;
	const char *keyword;
	const char *key;
	const struct type *type;
	unsigned int flags;
};

/* The change that a command makes to one field */
struct change {
	bool wanted;
	bool percent;		/* @value is in millionths of the priority's buffer */
	uint32_t value;
	unsigned int line;	/* in the settings file, or 0 */
};

extern const struct type type_rate, type_us, type_ms, type_ms_or_off, type_size,
	type_threshold, type_percent, type_number, type_number_or_off, type_switch,
	type_prios, type_prios_or_off, type_size_or_off, type_size_or_auto, type_multiple;
extern const struct type type_plain_rate, type_plain_us, type_plain_64_bytes, type_plain_percent;

/* The parse and print operations for a number with a unit */
uint32_t parse_quantity(const struct type *type, struct args *args);
void print_quantity(const struct field *field, uint32_t value);

/* The parse and print operations for an enumeration */
uint32_t parse_name(const struct type *type, struct args *args);
void print_name(const struct field *field, uint32_t value);

/* Each consumes the value of the keyword just matched. */
uint32_t parse_value(const struct type *type, struct args *args);
uint32_t parse_below(uint32_t limit, struct args *args);

/* Formats @value so that parse_value() reads it back. */
void format_value(const struct type *type, uint32_t value, char text[QUANTITY_TEXT_SIZE]);

/* Consumes the next word if it is the keyword of a field that can be set. */
const struct field *field_match(const struct field *fields, struct args *args);

void field_print(const struct field *field, uint32_t value);

/* Prints those of @fields that the kernel sent. */
void fields_print(const struct field *fields, const struct nlattr *const *attrs);

#define REASON_SIZE	256

/* Formats the kernel's reason for @error, with the field's keyword if the extack names a field. */
void fields_explain(const struct field *fields, const struct nl *nl, int error,
		    char why[REASON_SIZE]);

/* Exits with the message from fields_explain(). */
noreturn void fields_refused(const struct field *fields, const struct nl *nl, const char *dev,
			     int error);

#endif
