// SPDX-License-Identifier: GPL-2.0
/* Requests that need no registration. A is the requester throughout. */
#include <linux/string.h>

#include "pair.h"

static void dma_lkey(struct pair *p, long irqs_off)
{
	const u32 len = 3 * PAGE_SIZE + 1;
	struct op *recv, *send;
	unsigned long flags = 0;

	if (irqs_off)
		local_irq_save(flags);
	recv = post_recv(p, &p->b, dma_sge(&p->b, 13, len + 100));
	send = post_send(p, &p->a, dma_sge(&p->a, 0, len), 0);
	if (irqs_off) {
		expect(p, irqs_disabled());
		local_irq_restore(flags);
	}

	expect_status(p, send, IB_WC_SUCCESS);
	expect_status(p, recv, IB_WC_SUCCESS);
	expect(p, send->wc.opcode == IB_WC_SEND && send->wc.qp == p->a.qp);
	expect(p, recv->wc.opcode == IB_WC_RECV && recv->wc.qp == p->b.qp);
	expect(p, recv->wc.byte_len == len);
	expect(p, !(recv->wc.wc_flags & IB_WC_WITH_INVALIDATE));
	expect_landed(p, 13, len);
}

static void dma_rkey(struct pair *p, long unused)
{
	const u32 rkey = p->b.pd->unsafe_global_rkey, len = 2 * PAGE_SIZE + 5;

	expect_rdma(p, IB_WR_RDMA_WRITE, p->b.dma + 7, rkey, len, IB_WC_SUCCESS);
	expect_landed(p, 7, len);
	memset(p->a.buf, 0, len);
	expect_rdma(p, IB_WR_RDMA_READ, p->b.dma + 7, rkey, len, IB_WC_SUCCESS);
	expect_landed(p, 7, len);
}

static void dma_lkey_is_no_rkey(struct pair *p, long opcode)
{
	expect_rdma(p, opcode, p->b.dma, p->b.pd->local_dma_lkey, 64,
		    IB_WC_REM_ACCESS_ERR);
	expect(p, is_guard(p->b.buf, BUF_SIZE));
}

/* B has no receive, so A's sends are still queued when the drain begins. */
static void drain(struct pair *p, long unused)
{
	for (int i = 0; i < 8; i++) {
		post_recv(p, &p->a, dma_sge(&p->a, 0, 64));
		post_send(p, &p->a, dma_sge(&p->a, 0, 64), 0);
	}
	ib_drain_qp(p->a.qp);
	for (int i = 0; i < p->nr_ops; i++) {
		expect(p, completion_done(&p->ops[i].done));
		expect_status(p, &p->ops[i], IB_WC_WR_FLUSH_ERR);
	}
	/* An idle QP drains as well, and so does one in error. */
	ib_drain_qp(p->b.qp);
	ib_drain_qp(p->b.qp);
}

/* Returns a QP in ERR that has left the completions of two receives, 0 and 1, in @cq. */
static struct ib_qp *create_failed_qp(struct pair *p, struct ib_cq *cq)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp = ib_create_qp(p->a.pd, &init);

	if (!expect(p, !IS_ERR(qp)))
		return NULL;
	expect(p, !ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT |
					   IB_QP_ACCESS_FLAGS));
	for (int i = 0; i < 2; i++)
		expect(p, !ib_post_recv(qp, &(struct ib_recv_wr){ .wr_id = i }, NULL));
	attr.qp_state = IB_QPS_ERR;
	expect(p, !ib_modify_qp(qp, &attr, IB_QP_STATE));
	return qp;
}

/* When rdma_accept() fails, the iSER target frees a QP's requests without draining it. */
static void destroy_takes_completions(struct pair *p, long unused)
{
	struct ib_cq *cq = ib_alloc_cq(p->a.dev, NULL, 8, 0, IB_POLL_DIRECT);
	struct ib_qp *kept, *gone;
	struct ib_wc wc;

	if (!expect(p, !IS_ERR(cq)))
		return;
	kept = create_failed_qp(p, cq);
	gone = create_failed_qp(p, cq);
	if (gone)
		ib_destroy_qp(gone);

	for (int i = 0; i < 2; i++)
		expect(p, ib_poll_cq(cq, 1, &wc) == 1 && wc.qp == kept && wc.wr_id == i);
	expect(p, !ib_poll_cq(cq, 1, &wc));
	if (kept)
		ib_destroy_qp(kept);
	ib_free_cq(cq);
}

/* The MAD layer creates address handles in atomic context. */
static void address_handle(struct pair *p, long flags)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 };
	struct ib_ah *ah;

	rdma_ah_set_grh(&attr, &p->b.gid, 0, p->a.gid_index, 64, 0);
	ah = rdma_create_ah(p->a.pd, &attr, flags);
	p->err = PTR_ERR_OR_ZERO(ah);
	if (p->err)
		return;
	expect(p, ah->sgid_attr->index == p->a.gid_index);
	rdma_destroy_ah(ah, 0);
}

static void immediate(struct pair *p, long opcode)
{
	struct op *recv = post_recv(p, &p->b, dma_sge(&p->b, 9, 3000));
	struct ib_sge sge = dma_sge(&p->a, 0, 3000);
	const __be32 imm = cpu_to_be32(0x01020304);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1, .ex.imm_data = imm },
		.remote_addr = p->b.dma + 5,
		.rkey = p->b.pd->unsafe_global_rkey,
	};

	expect_status(p, post_wr(p, &p->a, &wr.wr), IB_WC_SUCCESS);
	expect_status(p, recv, IB_WC_SUCCESS);
	expect(p, recv->wc.wc_flags & IB_WC_WITH_IMM);
	expect(p, recv->wc.ex.imm_data == imm);
	expect_landed(p, opcode == IB_WR_SEND_WITH_IMM ? 9 : 5, 3000);
}

/* B has no receive until A's buffer has changed. */
static void send_inline(struct pair *p, long unused)
{
	struct ib_sge sge = { .addr = p->a.dma, .length = MAX_INLINE };
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_INLINE,
		.sg_list = &sge,
		.num_sge = 1,
	};
	struct op *send = post_wr(p, &p->a, &wr);
	u8 sent[MAX_INLINE];

	memcpy(sent, p->a.buf, MAX_INLINE);
	memset(p->a.buf, 0, MAX_INLINE);
	expect_status(p, post_recv(p, &p->b, dma_sge(&p->b, 0, 3000)), IB_WC_SUCCESS);
	expect_status(p, send, IB_WC_SUCCESS);
	memcpy(p->a.buf, sent, MAX_INLINE);
	expect_landed(p, 0, MAX_INLINE);
}

static void shared_receive(struct pair *p, long unused)
{
	struct ib_sge sge = dma_sge(&p->b, 3, 3000);
	struct op *recv = op_new(p);
	struct ib_recv_wr wr = { .wr_cqe = &recv->cqe, .sg_list = &sge, .num_sge = 1 };

	expect(p, ib_post_recv(p->b.qp, &wr, NULL) == -EINVAL);
	expect(p, !ib_post_srq_recv(p->b.srq, &wr, NULL));
	expect_status(p, post_send(p, &p->a, dma_sge(&p->a, 0, 3000), 0), IB_WC_SUCCESS);
	expect_status(p, recv, IB_WC_SUCCESS);
	expect(p, recv->wc.qp == p->b.qp);
	expect_landed(p, 3, 3000);
}

static bool refuses(struct end *end, struct ib_send_wr wr)
{
	const struct ib_send_wr *bad = NULL;

	return ib_post_send(end->qp, &wr, &bad) == -EINVAL && bad == &wr;
}

/* Invalid requests are refused when they are posted, and leave the QPs working. */
static void bad_requests(struct pair *p, long unused)
{
	struct ib_sge sge = dma_sge(&p->a, 0, BUF_SIZE);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = INT_MAX };
	struct ib_recv_wr recv = { .sg_list = &sge, .num_sge = INT_MAX };
	const struct ib_recv_wr *bad = NULL;

	expect(p, ib_post_recv(p->b.qp, &recv, &bad) == -EINVAL && bad == &recv);
	expect(p, refuses(&p->a, send));
	send.num_sge = 1;
	send.send_flags = IB_SEND_INLINE;
	expect(p, refuses(&p->a, send));
	expect(p, refuses(&p->a, (struct ib_send_wr){ .opcode = IB_WR_LSO }));
	dma_lkey(p, false);
}

/*
 * Blocks until the QP fails. This module does not release its devices while a case runs, so
 * it acts as a consumer that holds up their removal.
 */
static void outstay_removal(struct pair *p, long unused)
{
	expect_status(p, post_recv(p, &p->a, dma_sge(&p->a, 0, 64)), IB_WC_WR_FLUSH_ERR);
}

const struct test_case request_cases[] = {
	{ "dma_lkey", dma_lkey, false },
	{ "post_with_interrupts_off", dma_lkey, true },
	{ "dma_rkey", dma_rkey, 0, IB_PD_UNSAFE_GLOBAL_RKEY },
	{ "dma_lkey_refuses_write", dma_lkey_is_no_rkey, IB_WR_RDMA_WRITE },
	{ "dma_lkey_refuses_read", dma_lkey_is_no_rkey, IB_WR_RDMA_READ },
	{ "drain", drain },
	{ "destroy_takes_completions", destroy_takes_completions },
	{ "atomic_address_handle", address_handle, 0 },
	{ "send_with_immediate", immediate, IB_WR_SEND_WITH_IMM },
	{ "write_with_immediate", immediate, IB_WR_RDMA_WRITE_WITH_IMM, IB_PD_UNSAFE_GLOBAL_RKEY },
	{ "send_inline", send_inline },
	{ "shared_receive", shared_receive, .has_srq = true },
	{ "bad_requests", bad_requests },
	{ "outstay_removal", outstay_removal },
	{}
};
