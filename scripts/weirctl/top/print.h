/* SPDX-License-Identifier: GPL-2.0 */
/* Each prints a sample that has been compared, with at most @max_qps of its QPs. */
#ifndef WEIRCTL_TOP_PRINT_H
#define WEIRCTL_TOP_PRINT_H

#include "top/sample.h"

void print_json(const struct sample *sample, size_t max_qps);

/* With @redraw it replaces what the terminal shows, and is cut to fit. */
void print_tables(const struct sample *sample, size_t max_qps, bool redraw);

#endif
