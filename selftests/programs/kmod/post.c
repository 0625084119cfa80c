// SPDX-License-Identifier: GPL-2.0
/* Posting requests on a pair, and checking what they leave in B's buffer. */
#include <linux/string.h>

#include "pair.h"

struct op *post_wr(struct pair *p, struct end *end, struct ib_send_wr *wr)
{
	struct op *op = op_new(p);

	wr->wr_cqe = &op->cqe;
	wr->send_flags |= IB_SEND_SIGNALED;
	expect(p, !ib_post_send(end->qp, wr, NULL));
	return op;
}

struct ib_sge dma_sge(struct end *end, size_t offset, u32 len)
{
	return (struct ib_sge) {
		.addr = end->dma + offset,
		.length = len,
		.lkey = end->pd->local_dma_lkey,
	};
}

struct op *post_recv(struct pair *p, struct end *end, struct ib_sge sge)
{
	struct op *op = op_new(p);
	struct ib_recv_wr wr = {
		.wr_cqe = &op->cqe,
		.sg_list = &sge,
		.num_sge = 1,
	};

	expect(p, !ib_post_recv(end->qp, &wr, NULL));
	return op;
}

/* If @key is not 0, the SEND invalidates it. */
struct op *post_send(struct pair *p, struct end *end, struct ib_sge sge, u32 key)
{
	struct ib_send_wr wr = {
		.opcode = key ? IB_WR_SEND_WITH_INV : IB_WR_SEND,
		.ex.invalidate_rkey = key,
		.sg_list = &sge,
		.num_sge = 1,
	};

	return post_wr(p, end, &wr);
}

/* Posts a READ or WRITE between the start of A's buffer and @addr of B, and expects @status. */
void expect_rdma(struct pair *p, enum ib_wr_opcode opcode, u64 addr, u32 rkey,
		 u32 len, enum ib_wc_status status)
{
	struct ib_sge sge = dma_sge(&p->a, 0, len);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = addr,
		.rkey = rkey,
	};

	expect_status(p, post_wr(p, &p->a, &wr.wr), status);
}

bool is_guard(const u8 *buf, size_t len)
{
	return !memchr_inv(buf, GUARD_BYTE, len);
}

/* B holds the start of A's buffer at @offset, and nothing else. */
void expect_landed(struct pair *p, size_t offset, size_t len)
{
	const u8 *buf = p->b.buf;

	expect(p, is_guard(buf, offset));
	expect(p, !memcmp(buf + offset, p->a.buf, len));
	expect(p, is_guard(buf + offset + len, BUF_SIZE - offset - len));
}
