// SPDX-License-Identifier: GPL-2.0
/*
 * Tests the verbs that only kernel consumers can reach. Load it with dev_a,
 * gid_a, dev_b and gid_b, then write a case's name to the parameter "run": the
 * write fails if the case does, and the kernel log says why.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/random.h>
#include <rdma/ib_cache.h>

#include "pair.h"

#define PORT		1
#define OP_TIMEOUT	(30 * HZ)

static char *names[2];
module_param_named(dev_a, names[0], charp, 0444);
module_param_named(dev_b, names[1], charp, 0444);

static int gid_indices[2];
module_param_named(gid_a, gid_indices[0], int, 0444);
module_param_named(gid_b, gid_indices[1], int, 0444);

static const struct test_case *const suites[] = { request_cases, region_cases, watch_cases };

/* Held while a case runs, so that its devices stay. */
static DEFINE_MUTEX(devices_lock);
static struct ib_device *devices[2];

bool expect_at(struct pair *p, bool ok, const char *text, const char *func,
	       int line)
{
	if (!ok && !p->failed) {
		pr_info("%s:%d: expected %s\n", func, line, text);
		p->failed = true;
	}
	return ok;
}

static void op_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct op *op = container_of(wc->wr_cqe, struct op, cqe);

	op->wc = *wc;
	complete(&op->done);
}

struct op *op_new(struct pair *p)
{
	struct op *op;

	if (!expect(p, p->nr_ops < MAX_OPS))
		return &p->ops[0];
	op = &p->ops[p->nr_ops++];
	op->cqe.done = op_done;
	init_completion(&op->done);
	return op;
}

void expect_status(struct pair *p, struct op *op, enum ib_wc_status status)
{
	bool done;

	if (p->failed)
		return;
	done = wait_for_completion_timeout(&op->done, OP_TIMEOUT);
	if (done && op->wc.status == status)
		return;
	pr_info("request %td: %s, expected %s\n", op - p->ops,
		done ? ib_wc_status_msg(op->wc.status) : "no completion",
		ib_wc_status_msg(status));
	p->failed = true;
}

static int end_create_qp(struct end *end)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end->srq,
		.cap = {
			.max_send_wr = MAX_OPS,
			.max_recv_wr = MAX_OPS,
			.max_send_sge = 1,
			.max_recv_sge = 1,
			.max_inline_data = MAX_INLINE,
		},
	};

	end->qp = ib_create_qp(end->pd, &init);
	return PTR_ERR_OR_ZERO(end->qp);
}

/* The caller must call end_destroy(), even if this fails. */
static int end_create(struct end *end, int side, unsigned int pd_flags, bool has_srq)
{
	struct ib_srq_init_attr srq = { .attr = { .max_wr = MAX_OPS, .max_sge = 1 } };
	struct ib_device *dev = devices[side];
	struct page *pages;

	if (!dev)
		return -ENODEV;
	end->dev = dev;
	end->gid_index = gid_indices[side];

	pages = alloc_pages(GFP_KERNEL, BUF_ORDER);
	if (!pages)
		return -ENOMEM;
	end->buf = page_address(pages);
	end->dma = ib_dma_map_single(dev, end->buf, BUF_SIZE,
				     DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(dev, end->dma)) {
		end->dma = 0;
		return -ENOMEM;
	}

	end->pd = ib_alloc_pd(dev, pd_flags);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, MR_PAGES);
	if (IS_ERR(end->mr))
		return PTR_ERR(end->mr);
	/* As in NVMe-oF: the host polls in softirq, and the target in a workqueue. */
	end->cq = ib_alloc_cq(dev, NULL, 2 * MAX_OPS, 0,
			      side ? IB_POLL_WORKQUEUE : IB_POLL_SOFTIRQ);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	end->srq = has_srq ? ib_create_srq(end->pd, &srq) : NULL;
	if (IS_ERR(end->srq))
		return PTR_ERR(end->srq);

	return end_create_qp(end) ?:
	       rdma_query_gid(dev, PORT, end->gid_index, &end->gid);
}

static void end_destroy(struct end *end)
{
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
	if (!IS_ERR_OR_NULL(end->srq))
		ib_destroy_srq(end->srq);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	if (end->sg_mapped)
		ib_dma_unmap_sg(end->dev, end->sg, MR_PAGES, DMA_BIDIRECTIONAL);
	if (end->dma)
		ib_dma_unmap_single(end->dev, end->dma, BUF_SIZE,
				    DMA_BIDIRECTIONAL);
	free_pages((unsigned long)end->buf, BUF_ORDER);
}

static int move_to(struct end *end, struct ib_qp_attr *attr,
		   enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(end->qp, attr, IB_QP_STATE | mask);
}

static int end_connect(struct end *end, struct end *peer)
{
	struct ib_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = IB_RNR_TIMER_005_12,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	rdma_ah_set_port_num(&attr.ah_attr, PORT);
	rdma_ah_set_grh(&attr.ah_attr, &peer->gid, 0, end->gid_index, 64, 0);

	return move_to(end, &attr, IB_QPS_INIT,
		       IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS) ?:
	       move_to(end, &attr, IB_QPS_RTR,
		       IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
		       IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
		       IB_QP_MIN_RNR_TIMER) ?:
	       move_to(end, &attr, IB_QPS_RTS,
		       IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
		       IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
}

static int run_case(const struct test_case *test)
{
	struct pair *p = kzalloc(sizeof(*p), GFP_KERNEL);
	int err;

	if (!p)
		return -ENOMEM;

	mutex_lock(&devices_lock);
	err = end_create(&p->a, 0, 0, false) ?:
	      end_create(&p->b, 1, test->pd_flags, test->has_srq) ?:
	      end_connect(&p->a, &p->b) ?: end_connect(&p->b, &p->a);
	if (err) {
		pr_info("cannot connect: %pe\n", ERR_PTR(err));
	} else {
		get_random_bytes(p->a.buf, BUF_SIZE);
		memset(p->b.buf, GUARD_BYTE, BUF_SIZE);
		test->run(p, test->arg);
		err = p->failed ? -EIO : p->err;
	}
	end_destroy(&p->a);
	end_destroy(&p->b);
	mutex_unlock(&devices_lock);

	kfree(p);
	return err;
}

static int run_set(const char *name, const struct kernel_param *param)
{
	const struct test_case *test;

	for (int i = 0; i < ARRAY_SIZE(suites); i++)
		for (test = suites[i]; test->name; test++)
			if (sysfs_streq(name, test->name))
				return run_case(test);
	return -ENOENT;
}

static int run_get(char *buf, const struct kernel_param *param)
{
	const struct test_case *test;
	int len = 0;

	for (int i = 0; i < ARRAY_SIZE(suites); i++)
		for (test = suites[i]; test->name; test++)
			len += sysfs_emit_at(buf, len, "%s\n", test->name);
	return len;
}

static const struct kernel_param_ops run_ops = {
	.set = run_set,
	.get = run_get,
};
module_param_cb(run, &run_ops, NULL, 0600);
MODULE_PARM_DESC(run, "Read for the cases, write one to run it");

static int device_added(struct ib_device *dev)
{
	guard(mutex)(&devices_lock);
	for (int side = 0; side < ARRAY_SIZE(devices); side++)
		if (names[side] && !strcmp(names[side], dev_name(&dev->dev)))
			devices[side] = dev;
	return 0;
}

static void device_removed(struct ib_device *dev, void *data)
{
	guard(mutex)(&devices_lock);
	for (int side = 0; side < ARRAY_SIZE(devices); side++)
		if (devices[side] == dev)
			devices[side] = NULL;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};

static int __init consumer_init(void)
{
	return ib_register_client(&client);
}
module_init(consumer_init);

static void __exit consumer_exit(void)
{
	ib_unregister_client(&client);
}
module_exit(consumer_exit);

MODULE_DESCRIPTION("Tests of the RDMA verbs that only kernel consumers use");
MODULE_LICENSE("GPL");
