// SPDX-License-Identifier: GPL-2.0
/* The limits on what peers' packets may make us hold. account.h explains accounts. */

#include "mem/account.h"

/* Of all accounts. Anyone may open a device many times, and there may be no cgroup limit. */
static atomic_long_t all_queued_bytes;

void weir_account_uncharge(struct weir_account *account, long bytes)
{
	atomic_long_sub(bytes, &account->queued_bytes);
	atomic_long_sub(bytes, &all_queued_bytes);
}

/* Return false if @bytes more would exceed the account's limit, or twice that in all. */
bool weir_account_charge(struct weir_account *account, long bytes)
{
	long own = atomic_long_add_return(bytes, &account->queued_bytes);
	long all = atomic_long_add_return(bytes, &all_queued_bytes);

	if (own <= weir_account_limit() && all / 2 <= weir_account_limit())
		return true;

	weir_account_uncharge(account, bytes);
	return false;
}
