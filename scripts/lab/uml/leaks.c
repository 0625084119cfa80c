// SPDX-License-Identifier: GPL-2.0
/*
 * A second CPU frees the argument of its host thread before RCU knows of it. kmemleak
 * would then call call_rcu() there, and the warning would fail the run. So what UML
 * allocates for its dealings with the host is not tracked.
 */
#include <linux/kmemleak.h>

#include "wrap.h"

void *__wrap_uml_kmalloc(int size, int flags)
{
	void *object = __real_uml_kmalloc(size, flags);

	kmemleak_free(object);
	return object;
}
