// SPDX-License-Identifier: GPL-2.0
/* Makes the guest's random numbers a function of lab_seed= on its command line. */
#include <linux/kstrtox.h>
#include <linux/prandom.h>
#include <init.h>

#include "wrap.h"

static struct rnd_state state;

static int __init lab_seed_setup(char *value, int *add)
{
	u64 seed;

	*add = 0;
	if (!kstrtoull(value, 10, &seed))
		prandom_seed_state(&state, seed);
	return 0;
}

__uml_setup("lab_seed=", lab_seed_setup,
	    "lab_seed=<number>\n    Seeds the guest's random numbers.\n\n");

/* Two CPUs may race here, which only makes their run less repeatable still. */
ssize_t __wrap_os_getrandom(void *buf, size_t len, unsigned int flags)
{
	prandom_bytes_state(&state, buf, len);
	return len;
}

/* These would stir in addresses, and so make the numbers depend on the build. */
void __wrap_add_device_randomness(const void *buf, size_t len)
{
}

void __wrap_add_interrupt_randomness(int irq)
{
}
