/* SPDX-License-Identifier: GPL-2.0 */
/* Growable arrays. An array starts as NULL with a count of 0, and is released with free(). */
#ifndef WEIRCTL_ARRAY_H
#define WEIRCTL_ARRAY_H

#include "weirctl.h"

/* Returns @array, perhaps moved, with a zeroed element after its first @count. */
void *array_grow(void *array, size_t count, size_t element_size);

#endif
