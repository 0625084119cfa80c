// SPDX-License-Identifier: GPL-2.0
/*
 * In virtual time the CPU's time-stamp counter would still give the host's time
 * to perftest, fio and UCX. So the host makes RDTSC fault in the guest's
 * processes, and the answer is the guest's clock: a counter of 1 GHz.
 */
#include <linux/init.h>
#include <linux/panic.h>
#include <linux/prctl.h>
#include <linux/signal.h>
#include <linux/string.h>
#include <linux/time-internal.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <as-layout.h>
#include <kern_util.h>

#include "wrap.h"

#define TRAP_GENERAL_PROTECTION	13

static const u8 rdtsc_code[] = { 0x0f, 0x31 };
static const u8 rdtscp_code[] = { 0x0f, 0x01, 0xf9 };

/* Steps over the instruction, if it is this one. */
static bool skip_instruction(struct uml_pt_regs *regs, const u8 *code, size_t len)
{
	u8 found[sizeof(rdtscp_code)];

	if (copy_from_user(found, (const void __user *)UPT_IP(regs), len) ||
	    memcmp(found, code, len))
		return false;

	UPT_IP(regs) += len;
	return true;
}

static bool emulate_rdtsc(struct uml_pt_regs *regs)
{
	u64 now;

	if (!UPT_IS_USER(regs) || UPT_FAULTINFO(regs)->trap_no != TRAP_GENERAL_PROTECTION)
		return false;

	if (skip_instruction(regs, rdtscp_code, sizeof(rdtscp_code)))
		UPT_CX(regs) = 0;
	else if (!skip_instruction(regs, rdtsc_code, sizeof(rdtsc_code)))
		return false;

	now = ktime_get_ns();
	UPT_AX(regs) = lower_32_bits(now);
	UPT_DX(regs) = upper_32_bits(now);
	return true;
}

static void lab_segv_handler(int sig, struct siginfo *info, struct uml_pt_regs *regs, void *mc)
{
	if (!emulate_rdtsc(regs))
		segv_handler(sig, info, regs, mc);
}

/*
 * The guest's processes inherit the mode from this one, which never reads the
 * host's clock in virtual time.
 */
static int __init lab_tsc_init(void)
{
	if (time_travel_mode == TT_MODE_OFF)
		return 0;

	sig_info[SIGSEGV] = lab_segv_handler;
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		panic("the host cannot trap RDTSC");
	return 0;
}
early_initcall(lab_tsc_init);
