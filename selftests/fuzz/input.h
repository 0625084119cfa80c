/* SPDX-License-Identifier: GPL-2.0 */
/* A fuzzer's input, read from the front. Reads past its end return zeros. */
#ifndef WEIR_FUZZ_INPUT_H
#define WEIR_FUZZ_INPUT_H

#include <assert.h>
#include <stddef.h>
#include <stdlib.h>

#include "pure.h"

struct input {
	const u8 *data;
	size_t left;
};

/* What libFuzzer calls. The first is optional; both return 0. */
int set_up(int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
int try_input(const u8 *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

static inline void take_bytes(struct input *in, void *buf, size_t len)
{
	size_t n = min(len, in->left);

	memcpy(buf, in->data, n);
	memset(buf + n, 0, len - n);
	in->data += n;
	in->left -= n;
}

/* Take an integer that is @bytes bytes long. */
static inline u64 take(struct input *in, int bytes)
{
	u8 buf[sizeof(u64)];

	take_bytes(in, buf, bytes);
	return get_be(buf, bytes);
}

#endif
