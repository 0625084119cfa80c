/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives UML's crc32_le() the kernel's own x86 code. Summing a byte at a time
 * would take over half of a run.
 *
 * No registers need saving: a guest's are in another process of the host, and
 * the host saves these when it delivers an interrupt, which is a signal.
 */
#include <asm/cpufeature.h>

#include "../../../lib/crc/x86/crc-pclmul-consts.h"

/* The assembly code reads this much at least. */
#define PCLMUL_MIN_LEN	16

u32 crc32_lsb_pclmul_sse(u32 crc, const u8 *p, size_t len, const void *consts);

static inline u32 crc32_optimizations_arch(void)
{
	return boot_cpu_has(X86_FEATURE_PCLMULQDQ) ? CRC32_LE_OPTIMIZATION : 0;
}

static inline u32 crc32_le_arch(u32 crc, const u8 *p, size_t len)
{
	if (len < PCLMUL_MIN_LEN || !crc32_optimizations_arch())
		return crc32_le_base(crc, p, len);

	return crc32_lsb_pclmul_sse(crc, p, len,
				    crc32_lsb_0xedb88320_consts.fold_across_128_bits_consts);
}

#define crc32_be_arch	crc32_be_base
#define crc32c_arch	crc32c_base
