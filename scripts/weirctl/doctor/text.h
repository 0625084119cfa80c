/* SPDX-License-Identifier: GPL-2.0 */
/* Strings for sentences and commands. All of them last until texts_free(). */
#ifndef WEIRCTL_DOCTOR_TEXT_H
#define WEIRCTL_DOCTOR_TEXT_H

#include <netinet/in.h>
#include <stdarg.h>

#include "units.h"

const char *text(const char *format, ...) __printf(1, 2);
const char *vtext(const char *format, va_list list) __printf(1, 0);
const char *text_address(const struct in6_addr *addr);
const char *text_quantity(const struct quantity *quantity, uint32_t value);
const char *text_prios(uint8_t prios);

/* A device's name as one word for a shell */
const char *text_quoted(const char *name);

/* Is this such a word already, and one that a terminal shows as it is? */
bool is_plain_name(const char *name);

void texts_free(void);

#endif
