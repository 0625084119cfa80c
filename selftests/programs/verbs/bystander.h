/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shows that one program cannot harm another. The test's own process is the bystander: it
 * runs RC, UC and UD traffic and verifies every result. Its child, the culprit, gives up
 * root, opens the same devices and misbehaves.
 */
#ifndef VERBS_BYSTANDER_H
#define VERBS_BYSTANDER_H

#include "pair.h"

#define SECRET_LEN	(8 * KIB)

/* The bystander's resources on one device. The culprit knows all of these values. */
struct resources {
	u8 *secret;
	u32 key;		/* of an MR over @secret, with every access right */
	u32 window;		/* rkey of a type 2 window, bound over @secret */
	u32 spare_window;	/* rkey of a type 1 window, not bound */
	u32 ah;
	u32 ud_qpn;
};

/* Index 0 is on req's device, and index 1 on rsp's. */
extern struct resources bystander[2];

void bystander_start(void);

/* Keeps the traffic going until @culprit has ended, and returns its wait status. */
int bystander_run_until_exit(pid_t culprit);

/* A culprit calls this first. It gives up root, reopens req and rsp, and seeds random(). */
void become_nobody(void);

/* An entry of cases[] that runs @function as a culprit, which must pass. */
#define CULPRIT(function)	{ #function, run_culprit, (long)(function) }

void run_culprit(long function);

#endif
