/* SPDX-License-Identifier: GPL-2.0 */
/* A page of text, which either replaces the previous page on a terminal or is appended. */
#ifndef WEIRCTL_TOP_SCREEN_H
#define WEIRCTL_TOP_SCREEN_H

#include "weirctl.h"

struct screen {
	bool redraw;
	size_t rows_left;
	size_t columns;
	size_t column;
};

/* Is standard output a terminal that can be redrawn? */
bool screen_can_redraw(void);

void screen_begin(struct screen *screen, bool redraw);
void screen_end(struct screen *screen);

/*
 * Adds @text to the line, padded to @width as by printf(). What does not fit the
 * screen, across or down, is dropped.
 */
void screen_put(struct screen *screen, int width, const char *text);
void screen_end_line(struct screen *screen);

#endif
