/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults on behalf of one half of a QP, which cannot sleep. */
#ifndef WEIR_MEM_PAGER_H
#define WEIR_MEM_PAGER_H

#include <linux/types.h>

struct weir_account;
struct weir_odp;
struct weir_pager;

void weir_pager_destroy(struct weir_pager *pager);

/* With bottom halves off */
struct weir_pager *weir_pager_create(struct weir_account *account, void (*wake)(void *owner),
				     void *owner);
void weir_pager_aim(struct weir_pager *pager, u32 psn);
int weir_pager_miss(struct weir_pager *pager, struct weir_odp *odp, unsigned long first,
		    unsigned long count, bool write);
u64 weir_pager_waited(struct weir_pager *pager, u64 now);
void weir_pager_forget(struct weir_pager *pager);

#endif
