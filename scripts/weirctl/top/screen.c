// SPDX-License-Identifier: GPL-2.0
/* The terminal's modes are never changed, so nothing needs restoring after a signal. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output.h"
#include "top/screen.h"
#include "visible.h"

#define CURSOR_HOME	"\033[H"
#define ERASE_LINE	"\033[K"
#define ERASE_BELOW	"\033[J"

/* For a serial line, which has no size */
#define DEFAULT_ROWS	24
#define DEFAULT_COLUMNS	80

bool screen_can_redraw(void)
{
	return isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb");
}

void screen_begin(struct screen *screen, bool redraw)
{
	struct winsize size = {};

	*screen = (struct screen){ .redraw = redraw, .rows_left = SIZE_MAX, .columns = SIZE_MAX };
	if (!redraw)
		return;

	/* The cursor rests on the last row. Writing in the last column would wrap. */
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	screen->rows_left = (size.ws_row ?: DEFAULT_ROWS) - 1;
	screen->columns = (size.ws_col ?: DEFAULT_COLUMNS) - 1;
	fputs(CURSOR_HOME, stdout);
}

void screen_end(struct screen *screen)
{
	fputs(screen->redraw ? ERASE_BELOW : "\n", stdout);
	output_flush();
}

static void put_char(struct screen *screen, char c)
{
	if (screen->rows_left && screen->column++ < screen->columns)
		putchar(c);
}

void screen_put(struct screen *screen, int width, const char *text)
{
	char *shown = visible_copy(text);
	int len = strlen(shown);

	/* A truncated number would be misread, so a cell that does not fit is dropped whole. */
	if (width > 0 && screen->column + (len > width ? len : width) > screen->columns)
		screen->column = screen->columns;

	for (int i = len; i < width; i++)
		put_char(screen, ' ');
	for (int i = 0; i < len; i++)
		put_char(screen, shown[i]);
	for (int i = len; i < -width; i++)
		put_char(screen, ' ');
	free(shown);
}

void screen_end_line(struct screen *screen)
{
	if (!screen->rows_left)
		return;
	fputs(screen->redraw ? ERASE_LINE "\n" : "\n", stdout);
	screen->rows_left--;
	screen->column = 0;
}
