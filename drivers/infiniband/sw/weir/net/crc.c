// SPDX-License-Identifier: GPL-2.0
/* The fastest CRC-32 that this kernel has. */

#include <crypto/hash.h>
#include <linux/crc32.h>

#include "compat/compat.h"
#include "net/crc.h"
#include "proto/icrc.h"

/* For fewer bytes than this, the vector code does not repay saving the FPU's state. */
#define ACCELERATED_MIN	128

/* Older kernels accelerate CRC-32 only behind the crypto API. */
static struct crypto_shash *accelerator;

u32 weir_crc32(u32 crc, const void *buf, unsigned int len)
{
	if (!__is_defined(HAVE_FAST_CRC32) && len >= ACCELERATED_MIN &&
	    accelerator) {
		u8 space[sizeof(struct shash_desc) + sizeof(u32)]
			__aligned(__alignof__(struct shash_desc));
		struct shash_desc *desc = (struct shash_desc *)space;
		u32 *state = shash_desc_ctx(desc);

		desc->tfm = accelerator;
		*state = crc;
		if (!crypto_shash_update(desc, buf, len))
			return *state;
	}
	return crc32_le(crc, buf, len);
}

void weir_crc_init(void)
{
	struct crypto_shash *tfm;

	if (__is_defined(HAVE_FAST_CRC32))
		return;

	tfm = crypto_alloc_shash("crc32", 0, 0);
	if (!IS_ERR(tfm)) {
		/* We resume a CRC by setting the state, so that must be the bare CRC. */
		if (crypto_shash_descsize(tfm) == sizeof(u32))
			accelerator = tfm;
		else
			crypto_free_shash(tfm);
	}
	pr_info("computing ICRCs with %s\n", accelerator ?
		crypto_shash_driver_name(accelerator) : "lookup tables");
}

void weir_crc_exit(void)
{
	if (accelerator)
		crypto_free_shash(accelerator);
}
