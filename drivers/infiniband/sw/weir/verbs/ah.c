// SPDX-License-Identifier: GPL-2.0
/* The verbs of address handles. Only a user's handles get an ID, for WQEs to name them by. */

#include "uabi/provider.h"
#include "verbs/ah.h"
#include "verbs/gid.h"

static int weir_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	bool sleepable = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	struct weir_ah *ah;
	int err;

	ah = kzalloc(sizeof(*ah), sleepable ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC);
	if (!ah)
		return -ENOMEM;

	ah->pd = ibah->pd;
	err = weir_path_from_attr(&ah->path, &to_weir_adapter(ibah->device)->port, init->ah_attr);
	if (!err && udata)
		err = weir_id_table_add(&to_weir_adapter(ibah->device)->ahs, ah);
	if (err) {
		kfree(ah);
		return err;
	}

	to_weir_verbs_ah(ibah)->ah = ah;
	return 0;
}

static int weir_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct weir_ah *ah = to_weir_verbs_ah(ibah)->ah;

	if (ah->id)
		weir_id_table_remove(&to_weir_adapter(ibah->device)->ahs, ah->id);
	kfree_rcu(ah, rcu);
	return 0;
}

static int weir_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			       struct ib_udata *udata)
{
	int err;

	err = weir_gid_check(init->ah_attr->grh.sgid_attr) ?:
	      weir_create_ah(ibah, init, udata);
	if (err)
		return err;

	err = weir_abi_respond_ah(udata, to_weir_verbs_ah(ibah)->ah->id);
	if (err)
		weir_destroy_ah(ibah, RDMA_DESTROY_AH_SLEEPABLE);
	return err;
}

const struct ib_device_ops weir_ah_ops = {
	.create_ah	= weir_create_ah,
	.create_user_ah	= weir_create_user_ah,
	.destroy_ah	= weir_destroy_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, weir_verbs_ah, ibah),
};
