/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Standard output, as text or as JSON. A caller describes its data in both forms:
 * text_*() print nothing with -j, and json_*() print nothing without it.
 */
#ifndef WEIRCTL_OUTPUT_H
#define WEIRCTL_OUTPUT_H

#include <stdio.h>

#include "weirctl.h"

void output_init(bool json, bool pretty);

/* Makes each record a line of its own, written at once, and not part of an array. */
void output_stream(void);

/* Is the output JSON? */
bool output_is_json(void);

/* Exits if the output cannot be written. */
void output_flush(void);

/*
 * A record is a line of text, or an object in the JSON array. It is about the device
 * @dev, unless that is NULL. Call records_end() after the last record, even if there were
 * none.
 */
void record_open(const char *dev);
void record_close(void);
void records_end(void);

void text_printf(const char *format, ...) __printf(1, 2);
void text_word(const char *word);
void text_pair(const char *keyword, const char *value);	/* @keyword may be NULL */
void text_new_line(unsigned int level);

/* @key is NULL for an element of an array. */
void json_open_object(const char *key);
void json_close_object(void);
void json_open_array(const char *key);
void json_close_array(void);
void json_string(const char *key, const char *value);
void json_number(const char *key, uint64_t value);
void json_fraction(const char *key, double value);
void json_bool(const char *key, bool value);
void json_null(const char *key);

#endif
