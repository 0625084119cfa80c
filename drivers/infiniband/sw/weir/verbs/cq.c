// SPDX-License-Identifier: GPL-2.0
/* The verbs of completion queues. */

#include "compat/compat.h"
#include "engine/cq.h"
#include "uabi/provider.h"
#include "verbs/device.h"

static int weir_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	weir_cq_cleanup(to_weir_cq(ibcq));
	atomic_dec(&to_weir_device(ibcq->device)->nr_cqs);
	return 0;
}

static int weir_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  WEIR_CREATE_CQ_TAIL)
{
	struct ib_udata *udata = weir_create_cq_udata();
	struct weir_device *dev = to_weir_device(ibcq->device);
	struct weir_cq *cq = to_weir_cq(ibcq);
	int cpu, err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > WEIR_MAX_CQE ||
	    attr->comp_vector >= ibcq->device->num_comp_vectors)
		return -EINVAL;

	err = weir_quota_take(&dev->nr_cqs, WEIR_MAX_CQ);
	if (err)
		return err;

	cpu = cpumask_local_spread(attr->comp_vector, NUMA_NO_NODE);
	err = weir_cq_init(cq, attr->cqe, cpu, weir_user_of(udata));
	if (!err && udata)
		err = weir_abi_respond_cq(udata, &cq->ring);
	if (err)
		weir_destroy_cq(ibcq, udata);
	else
		ibcq->cqe = weir_ring_capacity(&cq->ring);
	return err;
}

static int weir_resize_cq(struct ib_cq *ibcq, weir_cqe_count_t entries,
			  struct ib_udata *udata)
{
	struct weir_ring ring = {};
	int err;

	if (entries < 1 || entries > WEIR_MAX_CQE)
		return -EINVAL;

	err = weir_cq_create_ring(&ring, entries, weir_user_of(udata));
	if (!err && udata)
		err = weir_abi_respond_cq(udata, &ring);
	err = err ?: weir_cq_resize(to_weir_cq(ibcq), &ring, entries);
	weir_ring_destroy(&ring);
	return err;
}

const struct ib_device_ops weir_cq_ops = {
	.create_cq	= weir_create_cq,
	.destroy_cq	= weir_destroy_cq,
	.resize_user_cq	= weir_resize_cq,
	.modify_cq	= weir_cq_moderate,
	.poll_cq	= weir_cq_poll,
	.req_notify_cq	= weir_cq_arm,

	INIT_RDMA_OBJ_SIZE(ib_cq, weir_cq, ibcq),
};
