// SPDX-License-Identifier: GPL-2.0
/* The verbs of memory regions and windows. */

#include <rdma/ib_umem.h>

#include "compat/compat.h"
#include "mem/fastreg.h"
#include "mem/mw.h"
#include "mem/odp/prefetch.h"
#include "verbs/device.h"
#include "verbs/removal.h"

#define SUPPORTED_ACCESS	(IB_ACCESS_LOCAL_WRITE | WEIR_REMOTE_ACCESS | \
				 IB_ACCESS_MW_BIND | IB_ACCESS_HUGETLB | \
				 IB_ACCESS_ON_DEMAND | IB_ACCESS_OPTIONAL)

/* The core frees this at once, so what packets find by RCU is separate. */
struct weir_verbs_mw {
	struct ib_mw ibmw;
	struct weir_mr *window;
};

static struct weir_id_table *keys_of(struct ib_device *ibdev)
{
	return &to_weir_adapter(ibdev)->keys;
}

static struct ib_mr *to_ib_mr(struct weir_mr *mr)
{
	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ibmr;
}

static struct ib_mr *weir_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				      u64 iova, int access, WEIR_REG_MR_TAIL)
{
	struct ib_umem *umem;
	struct weir_mr *mr;

	if ((access & ~SUPPORTED_ACCESS) || weir_reg_mr_has_dmah())
		return ERR_PTR(-EOPNOTSUPP);
	if (length && iova + (length - 1) < iova)
		return ERR_PTR(-EINVAL);

	if (access & IB_ACCESS_ON_DEMAND)
		return to_ib_mr(weir_mr_create_odp(keys_of(pd->device), pd, start, length, iova,
						   access));

	umem = ib_umem_get_va(pd->device, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);

	mr = weir_mr_create_user(keys_of(pd->device), pd, umem, iova, access);
	if (IS_ERR(mr))
		ib_umem_release(umem);
	return to_ib_mr(mr);
}

static int weir_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			  struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	const struct weir_mem_ctx ctx = { .keys = keys_of(pd->device), .pd = pd };
	int err = 0;

	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return -EOPNOTSUPP;

	for (; num_sge && !err; num_sge--, sge++) {
		/* A list can take hours, and a removal waits for it. */
		if (weir_device_is_going(pd->device))
			return -EIO;
		err = weir_prefetch(&ctx, sge, advice, flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH);
	}
	return err;
}

static struct ib_mr *weir_get_dma_mr(struct ib_pd *pd, int access)
{
	return to_ib_mr(weir_mr_create_dma(keys_of(pd->device), pd, access));
}

static struct ib_mr *weir_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
				   u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG && type != IB_MR_TYPE_SG_GAPS)
		return ERR_PTR(-EOPNOTSUPP);
	if (max_pages > WEIR_MAX_FAST_PAGES)
		return ERR_PTR(-EINVAL);

	WRITE_ONCE(to_weir_pd(pd)->has_fast_mrs, true);
	return to_ib_mr(weir_mr_create_fast(keys_of(pd->device), pd, max_pages,
					    type == IB_MR_TYPE_SG_GAPS));
}

static int weir_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	return weir_mr_destroy(keys_of(ibmr->device), to_weir_mr(ibmr));
}

static int weir_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct weir_verbs_mw *mw = container_of(ibmw, struct weir_verbs_mw, ibmw);

	mw->window = weir_mw_create(keys_of(ibmw->device), ibmw->pd, ibmw->type);
	if (IS_ERR(mw->window))
		return PTR_ERR(mw->window);

	ibmw->rkey = mw->window->ibmr.rkey;
	return 0;
}

static int weir_dealloc_mw(struct ib_mw *ibmw)
{
	struct weir_verbs_mw *mw = container_of(ibmw, struct weir_verbs_mw, ibmw);

	return weir_mr_destroy(keys_of(ibmw->device), mw->window);
}

const struct ib_device_ops weir_mr_ops = {
	.reg_user_mr	= weir_reg_user_mr,
	.advise_mr	= weir_advise_mr,
	.get_dma_mr	= weir_get_dma_mr,
	.alloc_mr	= weir_alloc_mr,
	.map_mr_sg	= weir_mr_map_sg,
	.dereg_mr	= weir_dereg_mr,
	.alloc_mw	= weir_alloc_mw,
	.dealloc_mw	= weir_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, weir_verbs_mw, ibmw),
};
