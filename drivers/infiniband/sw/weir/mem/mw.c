// SPDX-License-Identifier: GPL-2.0
/*
 * A bound window borrows the page table of a user's MR, which cannot be
 * deregistered meanwhile. To the data path it is then an MR like any other.
 */

#include "mem/mw.h"

struct weir_mr *weir_mw_create(struct weir_id_table *keys, struct ib_pd *pd,
			       enum ib_mw_type type)
{
	struct weir_mr *mw;

	mw = weir_mr_alloc(pd, type == IB_MW_TYPE_1 ? WEIR_MW_TYPE_1 : WEIR_MW_TYPE_2, 0);
	return mw ? weir_mr_publish(keys, mw) : ERR_PTR(-ENOMEM);
}

/* If an MR allows this binding, count one more window on it and return it; else NULL. */
static struct weir_mr *pin_parent(const struct weir_mem_ctx *ctx,
				  const struct weir_binding *bind)
{
	struct weir_mr *mr = weir_mr_find(ctx, bind->mr_key);
	u32 needed = IB_ACCESS_MW_BIND;
	bool allowed;

	if (!mr || mr->type != WEIR_MR_USER)
		return NULL;
	if (bind->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;

	spin_lock(&mr->lock);
	allowed = weir_mr_grants(mr, ctx, bind->mr_key, bind->addr,
				 bind->length, needed);
	if (allowed)
		atomic_inc(&mr->windows);
	spin_unlock(&mr->lock);
	return allowed ? mr : NULL;
}

static bool may_bind(const struct weir_mr *mw, const struct weir_mem_ctx *ctx,
		     const struct weir_binding *bind)
{
	if (mw->pd != ctx->pd)
		return false;
	if (mw->type == WEIR_MW_TYPE_1)
		return !(bind->access & IB_ZERO_BASED);
	return bind->length && !mw->valid;
}

static void attach_window(struct weir_mr *mw, struct weir_mr *mr,
			  const struct weir_binding *bind)
{
	lockdep_assert_held(&mw->lock);

	mw->parent = mr;
	mw->pages = mr->pages;
	mw->odp = mr->odp;
	mw->page_shift = mr->page_shift;
	mw->offset = mr->offset + (bind->addr - mr->iova);
	mw->iova = bind->access & IB_ZERO_BASED ? 0 : bind->addr;
	mw->length = bind->length;
	mw->access = bind->access & WEIR_REMOTE_ACCESS;
	mw->valid = true;
}

/* For the engine: under RCU, with bottom halves off. */
int weir_mw_bind(const struct weir_mem_ctx *ctx, const struct weir_binding *bind)
{
	struct weir_mr *mw = weir_mr_find(ctx, bind->mw_key);
	struct weir_mr *mr = NULL;
	bool allowed;

	if (!mw || !weir_mr_is_window(mw))
		return -EACCES;
	if (bind->length) {
		mr = pin_parent(ctx, bind);
		if (!mr)
			return -EACCES;
	}

	spin_lock(&mw->lock);
	allowed = may_bind(mw, ctx, bind);
	if (allowed) {
		weir_mr_revoke(mw);
		mw->key = mw->index << WEIR_KEY_TAG_BITS | bind->tag;
		mw->qpn = ctx->qpn;
		if (mr)
			attach_window(mw, mr, bind);
	}
	spin_unlock(&mw->lock);

	if (!allowed && mr)
		atomic_dec(&mr->windows);
	return allowed ? 0 : -EACCES;
}
