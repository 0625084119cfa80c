/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults on behalf of a QP's requester or responder, which cannot sleep. */
#ifndef WEIR_MEM_ODP_FAULT_H
#define WEIR_MEM_ODP_FAULT_H

#include <linux/types.h>

struct weir_account;
struct weir_odp;
struct weir_odp_fault;

void weir_odp_fault_destroy(struct weir_odp_fault *fault);

/* With bottom halves off */
struct weir_odp_fault *weir_odp_fault_create(struct weir_account *account,
					     void (*wake)(void *owner), void *owner);
void weir_odp_fault_set_psn(struct weir_odp_fault *fault, u32 psn);
int weir_odp_fault_start(struct weir_odp_fault *fault, struct weir_odp *odp, unsigned long first,
			 unsigned long count, bool write);
u64 weir_odp_fault_age(struct weir_odp_fault *fault, u64 now);
void weir_odp_fault_forget(struct weir_odp_fault *fault);

#endif
