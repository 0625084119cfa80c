// SPDX-License-Identifier: GPL-2.0
/*
 * ib_map_mr_sg() only stages a list of pages, since consumers call it while the
 * old one is still valid. IB_WR_REG_MR puts it in force. In an MR with gaps the
 * "pages" are the scatterlist's own segments, of any size and alignment.
 */

#include "mem/fastreg.h"

struct weir_mr *weir_mr_create_fast(struct weir_id_table *keys, struct ib_pd *pd,
				    u32 max_pages, bool gaps)
{
	size_t entry = sizeof(void *) + (gaps ? sizeof(u64) : 0);
	struct weir_mr *mr;

	mr = weir_mr_alloc(pd, WEIR_MR_FAST, array3_size(2, max_pages, entry));
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->max_pages = max_pages;
	mr->staged = mr->pages + max_pages;
	if (gaps) {
		mr->ends = (u64 *)(mr->staged + max_pages);
		mr->staged_ends = mr->ends + max_pages;
	}
	return weir_mr_publish(keys, mr);
}

static int stage_page(struct ib_mr *ibmr, u64 addr)
{
	struct weir_mr *mr = to_weir_mr(ibmr);

	if (mr->nr_staged == mr->max_pages)
		return -ENOMEM;

	mr->staged[mr->nr_staged++] = ib_virt_dma_to_ptr(addr);
	return 0;
}

static int stage_segments(struct weir_mr *mr, struct scatterlist *sgl, int nents,
			  unsigned int *offset)
{
	unsigned int skip = offset ? *offset : 0;
	struct ib_mr *ibmr = &mr->ibmr;
	struct scatterlist *sg;
	int i;

	if (nents <= 0 || skip > sg_dma_len(sgl))
		return -EINVAL;

	ibmr->iova = sg_dma_address(sgl) + skip;
	ibmr->length = 0;
	for_each_sg(sgl, sg, nents, i) {
		if (stage_page(ibmr, sg_dma_address(sg) + skip))
			break;
		ibmr->length += sg_dma_len(sg) - skip;
		mr->staged_ends[i] = ibmr->length;
		skip = 0;
	}
	if (offset)
		*offset = skip;
	return i;
}

int weir_mr_map_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		   unsigned int *offset)
{
	struct weir_mr *mr = to_weir_mr(ibmr);

	if (mr->type != WEIR_MR_FAST || !is_power_of_2(ibmr->page_size))
		return -EINVAL;

	mr->nr_staged = 0;
	if (mr->ends)
		return stage_segments(mr, sg, nents, offset);
	return ib_sg_to_pages(ibmr, sg, nents, offset, stage_page);
}

static int activate_staged(struct weir_mr *mr, u32 key, u32 access)
{
	const struct ib_mr *ibmr = &mr->ibmr;
	u32 n = mr->nr_staged;
	u64 size;

	lockdep_assert_held(&mr->lock);
	if (!n)
		return -EINVAL;

	memcpy(mr->pages, mr->staged, n * sizeof(*mr->pages));
	if (mr->ends) {
		memcpy(mr->ends, mr->staged_ends, n * sizeof(*mr->ends));
		size = mr->ends[n - 1];
	} else {
		mr->page_shift = ilog2(ibmr->page_size);
		mr->offset = ibmr->iova & (ibmr->page_size - 1);
		size = (u64)n * ibmr->page_size - mr->offset;
	}

	/* The consumer may have changed these since the mapping. */
	mr->iova = ibmr->iova;
	mr->length = ibmr->length;
	mr->nr_pages = n;
	mr->key = key;
	mr->access = access;
	mr->valid = mr->length <= size;
	return mr->valid ? 0 : -EINVAL;
}

int weir_mr_register(const struct weir_mem_ctx *ctx, u32 key, u32 access)
{
	struct weir_mr *mr = weir_mr_find(ctx, key);
	int err = -EACCES;

	if (!mr || mr->type != WEIR_MR_FAST)
		return -EACCES;

	spin_lock(&mr->lock);
	if (mr->pd == ctx->pd && !mr->valid)
		err = activate_staged(mr, key, access);
	spin_unlock(&mr->lock);
	return err;
}
