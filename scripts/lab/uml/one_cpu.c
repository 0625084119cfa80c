// SPDX-License-Identifier: GPL-2.0
/* Spares a guest with one CPU the costs of a kernel that is built for several. */
#include <linux/smp.h>
#include <smp.h>

#include "wrap.h"

/*
 * UML masks the signal that carries IPIs with a system call, each time that it
 * disables or enables interrupts. With one CPU nobody sends that signal.
 */
void __wrap_os_local_ipi_disable(void)
{
	if (uml_ncpus > 1)
		__real_os_local_ipi_disable();
}

void __wrap_os_local_ipi_enable(void)
{
	if (uml_ncpus > 1)
		__real_os_local_ipi_enable();
}

/*
 * A writer spins on a semaphore that readers hold until the scheduler's clock has
 * moved, which in virtual time takes ten million turns. This refuses it the right
 * to spin.
 */
bool __wrap_osq_lock(struct optimistic_spin_queue *queue)
{
	return uml_ncpus > 1 && __real_osq_lock(queue);
}
