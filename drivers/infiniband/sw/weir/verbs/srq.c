// SPDX-License-Identifier: GPL-2.0
/* The verbs of shared receive queues. */

#include "engine/srq.h"
#include "uabi/provider.h"
#include "uabi/recv_ring.h"
#include "verbs/device.h"

static bool is_valid_size(u32 max_wr)
{
	return max_wr && max_wr <= WEIR_MAX_SRQ_WR;
}

static int weir_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	weir_srq_cleanup(to_weir_srq(ibsrq));
	atomic_dec(&to_weir_device(ibsrq->device)->nr_srqs);
	return 0;
}

static int weir_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			   struct ib_udata *udata)
{
	struct weir_srq *srq = to_weir_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!is_valid_size(init->attr.max_wr) || init->attr.max_sge > WEIR_MAX_SGE)
		return -EINVAL;

	err = weir_quota_take(&to_weir_device(ibsrq->device)->nr_srqs, WEIR_MAX_SRQ);
	if (err)
		return err;

	init->attr.max_sge = init->attr.max_sge ?: 1;
	err = weir_srq_init(srq, &init->attr, weir_user_of(udata));
	if (!err && udata)
		err = weir_abi_respond_srq(udata, &srq->ring);
	if (err)
		weir_destroy_srq(ibsrq, udata);
	else
		init->attr.max_wr = weir_ring_capacity(&srq->ring);
	return err;
}

/* Make both changes or neither. After a resize @new is the old ring. */
static int apply_srq_attr(struct weir_srq *srq, const struct ib_srq_attr *attr, int mask,
			  struct weir_ring *new)
{
	u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : READ_ONCE(srq->limit);
	bool resize = mask & IB_SRQ_MAX_WR;

	lockdep_assert_held(&srq->modify_lock);

	if (limit > weir_ring_capacity(resize ? new : &srq->ring))
		return -EINVAL;
	if (resize && weir_ring_replace(&srq->ring, new, attr->max_wr, &srq->lock))
		return -EINVAL;

	if (mask & IB_SRQ_LIMIT) {
		spin_lock_irq(&srq->lock);
		srq->limit = limit;
		spin_unlock_irq(&srq->lock);
	}
	return 0;
}

static int weir_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct weir_srq *srq = to_weir_srq(ibsrq);
	struct weir_ring ring = {};
	int err = 0;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;

	if (mask & IB_SRQ_MAX_WR) {
		if (!is_valid_size(attr->max_wr))
			return -EINVAL;
		err = weir_recv_ring_create(&ring, attr->max_wr, srq->max_sge,
					    weir_user_of(udata));
		if (!err && udata)
			err = weir_abi_respond_srq_resize(udata, &ring);
	}

	if (!err) {
		mutex_lock(&srq->modify_lock);
		err = apply_srq_attr(srq, attr, mask, &ring);
		mutex_unlock(&srq->modify_lock);
	}
	weir_ring_destroy(&ring);
	return err;
}

static int weir_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct weir_srq *srq = to_weir_srq(ibsrq);

	spin_lock_irq(&srq->lock);
	attr->max_wr = weir_ring_capacity(&srq->ring);
	attr->max_sge = srq->max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_irq(&srq->lock);
	return 0;
}

static int weir_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	struct weir_srq *srq = to_weir_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = weir_recv_ring_post(&srq->ring, srq->max_sge, wr, bad_wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

const struct ib_device_ops weir_srq_ops = {
	.create_srq	= weir_create_srq,
	.modify_srq	= weir_modify_srq,
	.query_srq	= weir_query_srq,
	.destroy_srq	= weir_destroy_srq,
	.post_srq_recv	= weir_post_srq_recv,

	INIT_RDMA_OBJ_SIZE(ib_srq, weir_srq, ibsrq),
};
