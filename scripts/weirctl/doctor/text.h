/* SPDX-License-Identifier: GPL-2.0 */
/* Formats strings for the report's messages and commands. They stay valid until texts_free(). */
#ifndef WEIRCTL_DOCTOR_TEXT_H
#define WEIRCTL_DOCTOR_TEXT_H

#include <netinet/in.h>
#include <stdarg.h>

#include "units.h"

const char *textf(const char *format, ...) __printf(1, 2);
const char *vtextf(const char *format, va_list list) __printf(1, 0);
const char *text_address(const struct in6_addr *addr);
const char *text_quantity(const struct quantity *quantity, uint32_t value);
const char *text_prios(uint8_t prios);

/* Quotes a device's name as one word for a shell. */
const char *text_quoted(const char *name);

/* Is @name safe to pass to a shell unquoted, and to print on a terminal? */
bool is_plain_name(const char *name);

void texts_free(void);

#endif
