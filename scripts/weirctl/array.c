// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "array.h"

void *array_grow(void *array, size_t count, size_t element_size)
{
	/* The capacity doubles whenever @count is a power of two, so it need not be stored. */
	if (!(count & (count - 1))) {
		array = reallocarray(array, 2 * count ?: 1, element_size);
		if (!array)
			errx(EXIT_REFUSED, "out of memory");
	}
	memset((char *)array + count * element_size, 0, element_size);
	return array;
}
