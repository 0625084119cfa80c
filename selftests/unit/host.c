// SPDX-License-Identifier: GPL-2.0
/* The CRC that the kernel supplies to the driver, and the sanitizers' settings. */

#include <sanitizer/asan_interface.h>

#include "proto/icrc.h"

#define POLYNOMIAL	0xedb88320

static u32 table[256];

static void fill_table(void)
{
	for (u32 byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? POLYNOMIAL : 0);
	}
}

u32 weir_crc32(u32 crc, const void *buf, unsigned int len)
{
	if (!table[1])
		fill_table();
	for (const u8 *p = buf; len--; p++)
		crc = crc >> 8 ^ table[(crc ^ *p) & 0xff];
	return crc;
}

/* Cases are short, and a larger quarantine would only make them miss every cache. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=8:malloc_context_size=4:allow_addr2line=1";
}
