/* SPDX-License-Identifier: GPL-2.0 */
/* Names and words may hold any byte. A terminal must show them, and not obey them. */
#ifndef WEIRCTL_VISIBLE_H
#define WEIRCTL_VISIBLE_H

#include <stdarg.h>
#include <stdio.h>

#include "weirctl.h"

/* A copy to free(), with \xNN for each byte that is not of a printable UTF-8 character */
char *visible(const char *text);

/* Like vfprintf() and warnx(), with that spelling. A newline that ends @format is kept. */
void visible_vprintf(FILE *file, const char *format, va_list list) __printf(2, 0);
void visible_warn(const char *format, ...) __printf(1, 2);

#endif
