// SPDX-License-Identifier: GPL-2.0
/*
 * Creating and destroying MRs, and locking them for access.
 *
 * Once a key is invalidated or deregistered, no byte may move through it, so every
 * access holds a lock that invalidation and deregistration wait for.
 *
 * A fast-registration MR or a window changes with each I/O and serves few QPs, so it
 * has a lock of its own. Other MRs never change but are shared by many QPs, which would
 * contend for such a lock. Accesses to those take a per-CPU lock instead, and
 * deregistration takes and releases each CPU's in turn. So does the invalidation of an
 * ODP page, which is why a window onto an ODP MR takes both locks.
 */

#include <linux/random.h>
#include <rdma/ib_umem.h>

#include "mem/mr.h"
#include "mem/odp/odp.h"

static DEFINE_PER_CPU(spinlock_t, access_lock);

void weir_mr_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		spin_lock_init(per_cpu_ptr(&access_lock, cpu));
}

static spinlock_t *lock_of(struct weir_mr *mr)
{
	return mr->type >= WEIR_MR_FAST ? &mr->lock : this_cpu_ptr(&access_lock);
}

/* Allocate an MR without a key, with @table_size bytes for its page table. */
struct weir_mr *weir_mr_alloc(struct ib_pd *pd, enum weir_mr_type type,
			      size_t table_size)
{
	struct weir_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);

	if (!mr)
		return NULL;

	if (table_size) {
		mr->pages = kvmalloc(table_size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!mr->pages) {
			kfree(mr);
			return NULL;
		}
	}
	mr->type = type;
	mr->pd = pd;
	spin_lock_init(&mr->lock);
	return mr;
}

/* Give @mr its key. On failure, free @mr. */
struct weir_mr *weir_mr_publish(struct weir_id_table *keys, struct weir_mr *mr)
{
	int err = weir_id_table_add(keys, mr);

	if (err) {
		kvfree(mr->pages);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->key = mr->index << WEIR_KEY_TAG_BITS | get_random_u8();
	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	/* Lookups can find @mr already. Pairs with the acquire in weir_mr_grants(). */
	smp_store_release(&mr->valid, mr->type < WEIR_MR_FAST);
	return mr;
}

/* On success the MR owns @umem. */
struct weir_mr *weir_mr_create_user(struct weir_id_table *keys, struct ib_pd *pd,
				    struct ib_umem *umem, u64 iova, u32 access)
{
	struct sg_page_iter iter;
	struct weir_mr *mr;
	size_t n = 0;

	mr = weir_mr_alloc(pd, WEIR_MR_USER,
			   array_size(ib_umem_num_pages(umem), sizeof(*mr->pages)));
	if (!mr)
		return ERR_PTR(-ENOMEM);

	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[n++] = page_address(sg_page_iter_page(&iter));

	mr->umem = umem;
	mr->access = access;
	mr->iova = iova;
	mr->length = umem->length;
	mr->offset = ib_umem_offset(umem);
	mr->page_shift = PAGE_SHIFT;
	return weir_mr_publish(keys, mr);
}

struct weir_mr *weir_mr_create_odp(struct weir_id_table *keys, struct ib_pd *pd, u64 start,
				   u64 length, u64 iova, u32 access)
{
	struct weir_odp *odp = weir_odp_create(start, length);
	struct weir_mr *mr;

	if (IS_ERR(odp))
		return ERR_CAST(odp);

	mr = weir_mr_alloc(pd, WEIR_MR_USER, 0);
	if (!mr) {
		weir_odp_close(odp);
		return ERR_PTR(-ENOMEM);
	}

	mr->odp = odp;
	mr->access = access;
	mr->iova = iova;
	mr->length = length;
	mr->offset = offset_in_page(start);
	mr = weir_mr_publish(keys, mr);
	if (IS_ERR(mr))
		weir_odp_close(odp);
	return mr;
}

struct weir_mr *weir_mr_create_dma(struct weir_id_table *keys, struct ib_pd *pd,
				   u32 access)
{
	struct weir_mr *mr = weir_mr_alloc(pd, WEIR_MR_DMA, 0);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->access = access;
	mr->length = U64_MAX;
	return weir_mr_publish(keys, mr);
}

/* Wait for all accesses under way to MRs that never change, and to ODP pages. */
void weir_mr_wait_for_accesses(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		spin_lock_bh(per_cpu_ptr(&access_lock, cpu));
		spin_unlock_bh(per_cpu_ptr(&access_lock, cpu));
	}
}

/* Make the key grant nothing. A window lets go of its MR. */
void weir_mr_revoke(struct weir_mr *mr)
{
	lockdep_assert_held(&mr->lock);

	WRITE_ONCE(mr->valid, false);
	if (mr->parent) {
		/* Order our accesses to the parent's pages before it may be freed. */
		atomic_dec_return_release(&mr->parent->windows);
		mr->parent = NULL;
		mr->pages = NULL;
		mr->odp = NULL;
	}
}

/* Return -EBUSY while a window is bound to @mr. */
int weir_mr_destroy(struct weir_id_table *keys, struct weir_mr *mr)
{
	spin_lock_bh(&mr->lock);
	if (atomic_read_acquire(&mr->windows)) {
		spin_unlock_bh(&mr->lock);
		return -EBUSY;
	}
	weir_mr_revoke(mr);
	if (mr->type >= WEIR_MR_FAST)
		mr->pd = NULL;		/* or a work request could revive it */
	spin_unlock_bh(&mr->lock);

	weir_id_table_remove(keys, mr->index);
	if (mr->type < WEIR_MR_FAST)
		weir_mr_wait_for_accesses();

	if (mr->odp)
		weir_odp_close(mr->odp);
	ib_umem_release(mr->umem);
	kvfree(mr->pages);
	kfree_rcu(mr, rcu);
	return 0;
}

/* A key that is already invalid may be invalidated again. */
int weir_mr_invalidate(const struct weir_mem_ctx *ctx, u32 key)
{
	struct weir_mr *mr = weir_mr_find(ctx, key);
	int err = -EACCES;

	if (!mr || (mr->type != WEIR_MR_FAST && mr->type != WEIR_MW_TYPE_2))
		return -EACCES;

	spin_lock(&mr->lock);
	if (mr->valid ? mr->key == key && weir_mr_is_owner(mr, ctx) : mr->pd == ctx->pd) {
		weir_mr_revoke(mr);
		err = 0;
	}
	spin_unlock(&mr->lock);
	return err;
}

static bool takes_both_locks(const struct weir_mr *mr)
{
	return unlikely(weir_mr_is_window(mr)) && mr->odp;
}

/* Lock and return the MR if @key grants @access to the range. Hold only one at a time. */
struct weir_mr *weir_mr_begin_access(const struct weir_mem_ctx *ctx, u32 key,
				     u64 addr, u64 len, u32 access)
{
	struct weir_mr *mr = weir_mr_find(ctx, key);

	if (!mr)
		return NULL;

	spin_lock(lock_of(mr));
	if (!weir_mr_grants(mr, ctx, key, addr, len, access)) {
		spin_unlock(lock_of(mr));
		return NULL;
	}
	if (takes_both_locks(mr)) {
		spin_lock(this_cpu_ptr(&access_lock));
		__release(&access_lock);
	}
	/* Hide the lock from sparse, which cannot tie it to the return value. */
	__release(lock_of(mr));
	return mr;
}

void weir_mr_end_access(struct weir_mr *mr)
{
	if (takes_both_locks(mr)) {
		__acquire(&access_lock);
		spin_unlock(this_cpu_ptr(&access_lock));
	}
	__acquire(lock_of(mr));
	spin_unlock(lock_of(mr));
}
