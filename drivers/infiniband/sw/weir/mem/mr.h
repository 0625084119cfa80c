/* SPDX-License-Identifier: GPL-2.0 */
/* Memory regions and their keys. */
#ifndef WEIR_MEM_MR_H
#define WEIR_MEM_MR_H

#include <rdma/ib_verbs.h>

#include "compat/compat.h"
#include "id_table.h"
#include "mem/odp/fault.h"

/* A key is an index into the device's table above a tag of eight bits. */
#define WEIR_KEY_TAG_BITS	8
#define WEIR_FIRST_KEY_INDEX	1
#define WEIR_LAST_KEY_INDEX	0xfffffe

/* With this key, addresses are kernel addresses. Only kernel QPs may use it. */
#define WEIR_LOCAL_DMA_LKEY	0

#define WEIR_REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_FLUSH_GLOBAL)

enum weir_mr_type {
	WEIR_MR_USER,
	WEIR_MR_DMA,
	/* Work requests can change the types from here on. */
	WEIR_MR_FAST,
	WEIR_MW_TYPE_1,
	WEIR_MW_TYPE_2,
};

/* Whatever a key names: an MR, or a window, whose @ibmr is unused. */
struct weir_mr {
	struct ib_mr ibmr;
	enum weir_mr_type type;
	u32 index;

	/* What the key grants. Read under weir_mr_begin_access(). */
	bool valid;
	u32 key;
	u32 access;
	const struct ib_pd *pd;
	u64 iova;
	u64 length;
	u64 offset;		/* of @iova from the start of @pages */
	u32 page_shift;
	void **pages;		/* NULL in a DMA MR */
	struct weir_odp *odp;	/* in place of @pages, if they are not pinned */
	u64 *ends;		/* with gaps: the offset in the MR at which each of @pages ends */
	u32 nr_pages;		/* with gaps: the number of @pages */
	u32 qpn;		/* of a type 2 window */

	spinlock_t lock;	/* see mr.c */
	struct ib_umem *umem;
	atomic_t windows;	/* the number bound to this MR; grows under @lock */
	struct weir_mr *parent;	/* of a bound window */

	/* Fast registration: the next list is built while this one is in use. */
	void **staged;
	u64 *staged_ends;
	u32 nr_staged;
	u32 max_pages;

	struct rcu_head rcu;
};

/* The context of an access: what a key is checked against, and who handles a miss. */
struct weir_mem_ctx {
	struct weir_id_table *keys;
	const struct ib_pd *pd;
	/*
	 * Returns the fault handler for an access that has missed a page. If it returns
	 * NULL, the owner tries again without being woken.
	 */
	struct weir_odp_fault *(*get_fault)(const struct weir_mem_ctx *ctx, u32 access);
	u32 qpn;
	bool kernel;
};

static inline struct weir_mr *to_weir_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct weir_mr, ibmr);
}

static inline bool weir_mr_is_window(const struct weir_mr *mr)
{
	return mr->type >= WEIR_MW_TYPE_1;
}

/* The offset of @addr from the start of the MR's first page. */
static inline u64 weir_mr_offset(const struct weir_mr *mr, u64 addr)
{
	return addr - mr->iova + mr->offset;
}

void weir_mr_init(void);
struct weir_mr *weir_mr_alloc(struct ib_pd *pd, enum weir_mr_type type,
			      size_t table_size);
struct weir_mr *weir_mr_publish(struct weir_id_table *keys, struct weir_mr *mr);
struct weir_mr *weir_mr_create_user(struct weir_id_table *keys, struct ib_pd *pd,
				    struct ib_umem *umem, u64 iova, u32 access);
struct weir_mr *weir_mr_create_odp(struct weir_id_table *keys, struct ib_pd *pd, u64 start,
				   u64 length, u64 iova, u32 access);
struct weir_mr *weir_mr_create_dma(struct weir_id_table *keys, struct ib_pd *pd,
				   u32 access);
int weir_mr_destroy(struct weir_id_table *keys, struct weir_mr *mr);
void weir_mr_wait_for_accesses(void);

/* The rest is for the engine: under RCU, with bottom halves off. */
static inline struct weir_mr *weir_mr_find(const struct weir_mem_ctx *ctx, u32 key)
{
	lockdep_assert_in_softirq();
	return weir_id_table_find(ctx->keys, key >> WEIR_KEY_TAG_BITS);
}

static inline bool weir_mr_is_owner(const struct weir_mr *mr, const struct weir_mem_ctx *ctx)
{
	return mr->pd == ctx->pd &&
	       (mr->type != WEIR_MW_TYPE_2 || mr->qpn == ctx->qpn);
}

/* With no @len there is no range to check. */
static inline bool weir_mr_grants(const struct weir_mr *mr, const struct weir_mem_ctx *ctx,
				  u32 key, u64 addr, u64 len, u32 access)
{
	/* Pairs with the release in weir_mr_publish(). */
	if (!smp_load_acquire(&mr->valid) || mr->key != key ||
	    !weir_mr_is_owner(mr, ctx) || (mr->access & access) != access)
		return false;
	if (weir_mr_is_window(mr) && !(access & WEIR_REMOTE_ACCESS))
		return false;
	return !len || (addr >= mr->iova && len <= mr->length &&
			addr - mr->iova <= mr->length - len);
}

struct weir_mr *weir_mr_begin_access(const struct weir_mem_ctx *ctx, u32 key,
				     u64 addr, u64 len, u32 access);
void weir_mr_end_access(struct weir_mr *mr);
void weir_mr_revoke(struct weir_mr *mr);
int weir_mr_invalidate(const struct weir_mem_ctx *ctx, u32 key);

#endif
