// SPDX-License-Identifier: GPL-2.0
/*
 * Posting work requests, from any context. A user's provider fills the rings
 * itself, and calls post_send with no request as a doorbell.
 *
 * Once a request is in its ring, another CPU may complete it, and its owner reuse
 * it or destroy the QP. Destroying waits for the ring's post_lock. Beyond that lock
 * only RCU keeps the QP, which may be in RESET, with no rings, CQs or work items.
 */

#include "uabi/recv_ring.h"
#include "verbs/ah.h"
#include "verbs/qp.h"
#include "verbs/removal.h"

static int copy_operands(struct weir_send_wqe *wqe, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND_WITH_IMM:
		wqe->imm = be32_to_cpu(wr->ex.imm_data);
		fallthrough;
	case IB_WR_SEND:
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		wqe->imm = wr->ex.invalidate_rkey;
		return 0;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->imm = be32_to_cpu(wr->ex.imm_data);
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_READ:
		wqe->remote.addr = rdma_wr(wr)->remote_addr;
		wqe->remote.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->remote.addr = atomic_wr(wr)->remote_addr;
		wqe->remote.rkey = atomic_wr(wr)->rkey;
		wqe->remote.compare_add = atomic_wr(wr)->compare_add;
		wqe->remote.swap = atomic_wr(wr)->swap;
		return 0;
	case IB_WR_REG_MR:
		wqe->reg.key = reg_wr(wr)->key;
		wqe->reg.access = reg_wr(wr)->access;
		if (wqe->reg.key >> WEIR_KEY_TAG_BITS != to_weir_mr(reg_wr(wr)->mr)->index)
			return -EINVAL;
		return 0;
	default:
		return -EINVAL;
	}
}

static int copy_destination(struct weir_send_wqe *wqe, const struct ib_send_wr *wr)
{
	if (!ud_wr(wr)->ah)
		return -EINVAL;

	wqe->ud.path = &to_weir_verbs_ah(ud_wr(wr)->ah)->ah->path;
	wqe->ud.qpn = ud_wr(wr)->remote_qpn;
	wqe->ud.qkey = ud_wr(wr)->remote_qkey;
	return 0;
}

static int copy_data(struct weir_send_wqe *wqe, const struct ib_send_wr *wr,
		     const struct ib_qp_cap *cap)
{
	bool is_inline = wr->send_flags & IB_SEND_INLINE;
	u8 *data = wqe->data;
	u64 length;
	int i;

	if (weir_opcode_is_local(wr->opcode))
		return 0;
	if ((u32)wr->num_sge > cap->max_send_sge)
		return -EINVAL;

	length = weir_sge_total(wr->sg_list, wr->num_sge);
	if (length > (is_inline ? cap->max_inline_data : WEIR_MAX_MESSAGE))
		return -EINVAL;
	wqe->length = length;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (is_inline) {
			memcpy(data, ib_virt_dma_to_ptr(sge->addr), sge->length);
			data += sge->length;
		} else {
			wqe->sge[wqe->num_sge++] = *sge;
		}
	}
	return 0;
}

static int post_one_send(struct weir_qp *qp, const struct ib_send_wr *wr)
{
	struct weir_send_wqe *wqe = weir_ring_reserve(&qp->sq.ring);

	lockdep_assert_held(&qp->sq.post_lock);

	if (!weir_qp_accepts_sends(qp))
		return -EINVAL;
	if (!wqe)
		return -ENOMEM;

	memset(wqe, 0, sizeof(*wqe));
	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags;

	if (!weir_opcode_is_allowed(wr->opcode, qp->type)) {
		/* ib_drain_sq() posts a WRITE, whatever the QP, to see it flushed. */
		if (READ_ONCE(qp->state) != IB_QPS_ERR)
			return -EINVAL;
		wqe->status = IB_WC_WR_FLUSH_ERR;
	} else if ((weir_qp_is_datagram(qp) && copy_destination(wqe, wr)) ||
		   copy_operands(wqe, wr) || copy_data(wqe, wr, &qp->cap)) {
		return -EINVAL;
	}

	weir_ring_produce(&qp->sq.ring);
	return 0;
}

int weir_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct weir_qp *qp = to_weir_qp(ibqp);
	const struct ib_send_wr *next;
	unsigned long flags;
	int err = 0;
	bool defer;

	if (!qp->mem_ctx.kernel) {
		*bad_wr = wr;
		return wr ? -EINVAL : weir_doorbell_ring(qp);
	}
	/* Refuse a list whole, since RDS cannot handle a part. At -ENOMEM, SRP would warn. */
	if (unlikely(weir_device_is_going(ibqp->device)) && wr && weir_removal_refuses(qp, wr)) {
		*bad_wr = wr;
		return -EAGAIN;
	}

	/* The stack cannot be called from there. */
	defer = irqs_disabled() || in_hardirq();

	rcu_read_lock();
	spin_lock_irqsave(&qp->sq.post_lock, flags);
	for (; wr; wr = next) {
		next = wr->next;
		err = post_one_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	if (defer)
		weir_task_kick(&qp->req.task);
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);

	if (!defer)
		weir_doorbell_post(qp);
	rcu_read_unlock();
	return err;
}

int weir_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	struct weir_qp *qp = to_weir_qp(ibqp);
	unsigned long flags;
	int err;

	if (qp->rq.srq || READ_ONCE(qp->state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->rq.post_lock, flags);
	err = weir_recv_ring_post(&qp->rq.ring, qp->cap.max_recv_sge, wr, bad_wr);

	/* A flush sees the new buffers, or we see ERR: pairs with store_state(). */
	smp_mb();
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		weir_task_kick(&qp->resp.task);
	spin_unlock_irqrestore(&qp->rq.post_lock, flags);
	return err;
}
