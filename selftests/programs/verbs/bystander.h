/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The test's own process is a bystander, with verified RC, UC and UD traffic. A
 * child, the culprit, gives up root, opens the same devices and misbehaves.
 */
#ifndef VERBS_BYSTANDER_H
#define VERBS_BYSTANDER_H

#include "pair.h"

#define SECRET_LEN	(8 * KIB)

/* What the bystander has on a device. The culprit knows it all. */
struct belongings {
	u8 *secret;
	u32 key;		/* of an MR over that, with every right */
	u32 window;		/* type 2, bound over it too */
	u32 spare_window;	/* type 1, not bound */
	u32 ah;
	u32 ud_qpn;
};

/* On the device of req, and on that of rsp */
extern struct belongings bystander[2];

void bystander_start(void);

/* Keeps the traffic going until @culprit has ended, and returns its wait status. */
int bystander_outlast(pid_t culprit);

/* The first call of a culprit. It opens req and rsp anew, and seeds random(). */
void become_nobody(void);

/* An entry of cases[], for a function that makes a culprit and must pass. */
#define CULPRIT(function)	{ #function, run_culprit, (long)(function) }

void run_culprit(long function);

#endif
