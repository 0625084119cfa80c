// SPDX-License-Identifier: GPL-2.0
/*
 * The only file that knows the layout of <rdma/rdma_user_rxe.h>.
 *
 * A program can change a slot at any time. Each field is therefore read once,
 * into a private WQE, and checked there. No WQE slot is ever written.
 */

#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "proto/packet.h"
#include "uabi/provider.h"

static_assert(offsetof(struct rxe_queue_buf, producer_index) == WEIR_RING_PRODUCER);
static_assert(offsetof(struct rxe_queue_buf, consumer_index) == WEIR_RING_CONSUMER);
static_assert(offsetof(struct rxe_queue_buf, data) == WEIR_RING_SLOTS);
static_assert(sizeof(struct rxe_send_wqe) == WEIR_ABI_SEND_HEADER);
static_assert(sizeof(struct rxe_recv_wqe) == WEIR_ABI_RECV_HEADER);
static_assert(sizeof(struct ib_uverbs_wc) == WEIR_ABI_CQE_SIZE);
static_assert(sizeof(struct rxe_sge) == sizeof(struct ib_sge));

#define USER_SEND_FLAGS	(IB_SEND_FENCE | IB_SEND_SIGNALED | \
			 IB_SEND_SOLICITED | IB_SEND_INLINE)

/* The provider passes CQEs on unchanged, and libibverbs' flag differs from the kernel's. */
#define USER_WC_WITH_INV	BIT(3)

/* See packet_type(). */
#define USER_SL_IPV6		1
#define USER_SL_IPV4		2

void weir_abi_format_ring(struct weir_ring *ring)
{
	struct rxe_queue_buf *header = ring->memory;

	header->log2_elem_size = ring->shift;
	header->index_mask = ring->mask;
}

static void read_sges(struct ib_sge *sge, const struct rxe_dma_info *dma, u32 n)
{
	u32 i;

	for (i = 0; i < n; i++) {
		sge[i].addr = READ_ONCE(dma->sge[i].addr);
		sge[i].length = READ_ONCE(dma->sge[i].length);
		sge[i].lkey = READ_ONCE(dma->sge[i].lkey);
	}
}

static void read_destination(struct weir_send_wqe *wqe,
			     const struct rxe_send_wr *wr)
{
	wqe->ud.ah = READ_ONCE(wr->wr.ud.ah_num);
	wqe->ud.qpn = READ_ONCE(wr->wr.ud.remote_qpn);
	wqe->ud.qkey = READ_ONCE(wr->wr.ud.remote_qkey);
}

static void read_binding(struct weir_binding *bind, const struct rxe_send_wr *wr)
{
	bind->addr = READ_ONCE(wr->wr.mw.addr);
	bind->length = READ_ONCE(wr->wr.mw.length);
	bind->mr_key = READ_ONCE(wr->wr.mw.mr_lkey);
	bind->mw_key = READ_ONCE(wr->wr.mw.mw_rkey);
	bind->tag = READ_ONCE(wr->wr.mw.rkey);
	bind->access = READ_ONCE(wr->wr.mw.access);
}

#ifdef HAVE_FLUSH
#define flush_of(user)	(&(user)->wr.flush)
#else
/* What a newer provider puts in the union */
struct flush_operands {
	u64 remote_addr;
	u32 length;
	u32 rkey;
	u8 type;
	u8 level;
};

#define flush_of(user)	((const struct flush_operands *)&(user)->wr)
#endif

/* Return false for an opcode that a user may not ask for. */
static bool read_operands(struct weir_send_wqe *wqe, const struct rxe_send_wr *wr)
{
	switch (wqe->opcode) {
	case IB_WR_SEND_WITH_IMM:
		wqe->imm = be32_to_cpu(READ_ONCE(wr->ex.imm_data));
		fallthrough;
	case IB_WR_SEND:
		return true;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		wqe->imm = READ_ONCE(wr->ex.invalidate_rkey);
		return true;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->imm = be32_to_cpu(READ_ONCE(wr->ex.imm_data));
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_READ:
	case IB_WR_ATOMIC_WRITE:
		wqe->remote.addr = READ_ONCE(wr->wr.rdma.remote_addr);
		wqe->remote.rkey = READ_ONCE(wr->wr.rdma.rkey);
		return true;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->remote.addr = READ_ONCE(wr->wr.atomic.remote_addr);
		wqe->remote.rkey = READ_ONCE(wr->wr.atomic.rkey);
		wqe->remote.compare_add = READ_ONCE(wr->wr.atomic.compare_add);
		wqe->remote.swap = READ_ONCE(wr->wr.atomic.swap);
		return true;
	case IB_WR_FLUSH:
		wqe->remote.addr = READ_ONCE(flush_of(wr)->remote_addr);
		wqe->remote.rkey = READ_ONCE(flush_of(wr)->rkey);
		wqe->remote.flush_type = READ_ONCE(flush_of(wr)->type);
		wqe->remote.flush_level = READ_ONCE(flush_of(wr)->level);
		return true;
	case IB_WR_BIND_MW:
		read_binding(&wqe->bind, wr);
		return true;
	default:
		return false;
	}
}

static enum ib_wc_status read_data(struct weir_send_wqe *wqe,
				   const struct rxe_dma_info *dma,
				   const struct ib_qp_cap *cap)
{
	u32 num_sge = READ_ONCE(dma->num_sge);
	u64 length = READ_ONCE(dma->length);

	/* ibv_wr_set_inline_data() leaves the flag off in some providers. */
	if ((!num_sge && length) || wqe->opcode == IB_WR_ATOMIC_WRITE)
		wqe->flags |= IB_SEND_INLINE;

	if (wqe->flags & IB_SEND_INLINE) {
		if (length > cap->max_inline_data)
			return IB_WC_LOC_LEN_ERR;
		memcpy(wqe->data, dma->inline_data, length);
	} else {
		if (num_sge > cap->max_send_sge)
			return IB_WC_LOC_QP_OP_ERR;
		read_sges(wqe->sge, dma, num_sge);
		wqe->num_sge = num_sge;

		/* The provider's own sum may have wrapped, or be wrong. */
		length = weir_sge_total(wqe->sge, num_sge);
		if (length > WEIR_MAX_MESSAGE)
			return IB_WC_LOC_LEN_ERR;
	}

	wqe->length = length;
	return IB_WC_SUCCESS;
}

/* An invalid WQE is returned with its error in @wqe->status. */
void weir_abi_read_send(struct weir_send_wqe *wqe, const void *slot,
			const struct ib_qp_cap *cap, enum ib_qp_type type)
{
	const struct rxe_send_wqe *user = slot;

	memset(wqe, 0, sizeof(*wqe));
	wqe->wr_id = READ_ONCE(user->wr.wr_id);
	wqe->opcode = READ_ONCE(user->wr.opcode);
	wqe->flags = READ_ONCE(user->wr.send_flags) & USER_SEND_FLAGS;

	if (!weir_opcode_is_allowed(wqe->opcode, type) ||
	    !read_operands(wqe, &user->wr)) {
		wqe->opcode = IB_WR_SEND;
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return;
	}

	if (type == IB_QPT_UD)
		read_destination(wqe, &user->wr);
	/* The provider leaves wr.flush.length unset. */
	if (wqe->opcode == IB_WR_FLUSH)
		wqe->remote.flush_len = READ_ONCE(user->dma.length);
	else if (!weir_opcode_is_local(wqe->opcode))
		wqe->status = read_data(wqe, &user->dma, cap);
}

void weir_abi_read_recv(struct weir_recv_wqe *wqe, const void *slot,
			u32 max_sge)
{
	const struct rxe_recv_wqe *user = slot;
	u32 num_sge = READ_ONCE(user->dma.num_sge);

	wqe->wr_id = READ_ONCE(user->wr_id);
	wqe->malformed = num_sge > max_sge;
	wqe->num_sge = wqe->malformed ? 0 : num_sge;
	read_sges(wqe->sge, &user->dma, wqe->num_sge);
}

/*
 * RoCE carries no SL, so mlx5 uses that field to say which IP header a datagram's GRH
 * holds, and UCX reads it so from any device. Only user CQEs get this: a kernel
 * consumer has network_hdr_type, and would use the value as the SL of its reply.
 */
static u8 packet_type(const struct ib_wc *wc)
{
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		return 0;
	return wc->network_hdr_type == RDMA_NETWORK_IPV4 ? USER_SL_IPV4 : USER_SL_IPV6;
}

void weir_abi_write_cqe(void *slot, const struct ib_wc *wc)
{
	struct ib_uverbs_wc cqe = {
		.wr_id		= wc->wr_id,
		.status		= wc->status,
		.opcode		= wc->opcode,
		.byte_len	= wc->byte_len,
		.ex.imm_data	= wc->ex.imm_data,
		.qp_num		= wc->qp->qp_num,
		.src_qp		= wc->src_qp,
		.wc_flags	= wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM),
		.sl		= packet_type(wc),
	};

	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		cqe.wc_flags |= USER_WC_WITH_INV;
	memcpy(slot, &cqe, sizeof(cqe));
}

static int copy_response(struct ib_udata *udata, void *resp, size_t len)
{
	if (udata->outlen < len)
		return -EINVAL;
	return ib_copy_to_udata(udata, resp, len);
}

static void describe_ring(struct mminfo *info, const struct weir_ring *ring)
{
	info->offset = rdma_user_mmap_get_offset(ring->entry);
	info->size = ring->entry->npages << PAGE_SHIFT;
}

int weir_abi_respond_ah(struct ib_udata *udata, u32 id)
{
	struct rxe_create_ah_resp resp = { .ah_num = id };

	return copy_response(udata, &resp, sizeof(resp));
}

/* Creating and resizing have the same response. */
int weir_abi_respond_cq(struct ib_udata *udata, const struct weir_ring *ring)
{
	struct rxe_create_cq_resp resp = {};

	describe_ring(&resp.mi, ring);
	return copy_response(udata, &resp, sizeof(resp));
}

int weir_abi_respond_qp(struct ib_udata *udata, const struct weir_ring *sq,
			const struct weir_ring *rq)
{
	struct rxe_create_qp_resp resp = {};

	describe_ring(&resp.sq_mi, sq);
	if (weir_ring_is_user(rq))
		describe_ring(&resp.rq_mi, rq);
	return copy_response(udata, &resp, sizeof(resp));
}

int weir_abi_respond_srq(struct ib_udata *udata, const struct weir_ring *ring)
{
	struct rxe_create_srq_resp resp = {};

	describe_ring(&resp.mi, ring);
	return copy_response(udata, &resp, sizeof(resp));
}

/* modify_srq has no response buffer, so the request gives an address to write to. */
int weir_abi_respond_srq_resize(struct ib_udata *udata, const struct weir_ring *ring)
{
	struct rxe_modify_srq_cmd cmd;
	struct mminfo info = {};

	if (udata->inlen < sizeof(cmd))
		return -EINVAL;

	describe_ring(&info, ring);
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)) ||
	    copy_to_user(u64_to_user_ptr(cmd.mmap_info_addr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}
