/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WEIRCTL_SETTINGS_REPLACE_H
#define WEIRCTL_SETTINGS_REPLACE_H

#include "weirctl.h"

/* Replaces a file atomically. A reader, even after a crash, finds the old file or all of @text. */
void replace_file(const char *path, const char *text);

#endif
