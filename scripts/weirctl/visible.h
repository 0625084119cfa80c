/* SPDX-License-Identifier: GPL-2.0 */
/* Names and words may hold any byte. These escape them, so that a terminal cannot obey them. */
#ifndef WEIRCTL_VISIBLE_H
#define WEIRCTL_VISIBLE_H

#include <stdarg.h>
#include <stdio.h>

#include "weirctl.h"

/* Returns a copy to free(), with \xNN for each byte that is not part of printable UTF-8. */
char *visible_copy(const char *text);

/* Like vfprintf() and warnx(), with the same escaping. A newline that ends @format is kept. */
void visible_vprintf(FILE *file, const char *format, va_list list) __printf(2, 0);
void visible_warn(const char *format, ...) __printf(1, 2);

#endif
