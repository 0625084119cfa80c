// SPDX-License-Identifier: GPL-2.0
/*
 * Executes the request packet that is next in sequence. Each kind of request has a
 * function that returns 0, PAGE_MISSING, or the syndrome of the NAK to send.
 */

#include "engine/payload.h"
#include "engine/responder/responder.h"
#include "engine/rq.h"
#include "mem/mr.h"

/* Not a syndrome: a page is missing, and the packet can safely be executed again later. */
#define PAGE_MISSING	0xff

/* Count a lack of buffers, and return the syndrome of the RNR NAK for it. */
u8 weir_responder_not_ready(struct weir_qp *qp)
{
	weir_qp_count(qp, WEIR_OUT_OF_BUFFER);
	return WEIR_AETH_RNR | qp->resp.min_rnr_timer;
}

/*
 * Report a fatal NAK to the QP's owner, by a completion if a receive buffer is in use and
 * otherwise by an event. UC has no NAKs, and just loses the message. Return @syndrome.
 */
u8 weir_responder_reject(struct weir_qp *qp, u8 syndrome)
{
	bool access = syndrome == WEIR_NAK_ACCESS;

	if (!weir_qp_is_reliable(qp))
		weir_qp_count(qp, WEIR_RX_BAD_KEY);
	else if (qp->rq.busy)
		weir_rq_fail(qp, access ? IB_WC_LOC_ACCESS_ERR :
					  IB_WC_REM_INV_REQ_ERR);
	else
		weir_qp_raise_event(qp, access ? IB_EVENT_QP_ACCESS_ERR :
						 IB_EVENT_QP_REQ_ERR);
	return syndrome;
}

static u8 responder_access_error(struct weir_qp *qp, int err)
{
	return err == -EAGAIN ? PAGE_MISSING : weir_responder_reject(qp, WEIR_NAK_ACCESS);
}

static void responder_complete_recv(struct weir_qp *qp, const struct weir_packet *pkt)
{
	struct ib_wc wc = {
		.byte_len	= qp->resp.proto.offset + pkt->payload_len,
		.src_qp		= qp->remote_qpn,
	};

	weir_rq_complete(qp, &wc, pkt);
}

static u8 execute_send(struct weir_qp *qp, const struct weir_packet *pkt)
{
	unsigned int flags = weir_packet_flags(pkt);
	int status;

	if (!weir_rq_take(qp))
		return weir_responder_not_ready(qp);

	status = weir_rq_scatter(qp, qp->resp.proto.offset, pkt->payload, pkt->payload_len,
				 flags & WEIR_IS_LAST);
	if (status == -EAGAIN)
		return PAGE_MISSING;
	if (status != IB_WC_SUCCESS) {
		weir_rq_fail(qp, status);
		return status == IB_WC_LOC_LEN_ERR ? WEIR_NAK_INVALID :
						     WEIR_NAK_OPERATIONAL;
	}

	if ((flags & WEIR_HAS_IETH) && weir_mr_invalidate(&qp->mem_ctx, pkt->imm))
		return weir_responder_reject(qp, WEIR_NAK_ACCESS);
	if (flags & WEIR_IS_LAST)
		responder_complete_recv(qp, pkt);
	return 0;
}

/* Open @cursor for the next @len bytes of the current WRITE. @range must outlive @cursor. */
static void open_write_target(struct weir_qp *qp, u32 len, struct ib_sge *range,
			      struct weir_cursor *cursor)
{
	const struct weir_resp_state *r = &qp->resp.proto;

	*range = (struct ib_sge){ r->write_addr + r->offset, r->write_len - r->offset,
				  r->write_rkey };
	weir_cursor_open(cursor, &qp->mem_ctx, range, 1, 0, len, IB_ACCESS_REMOTE_WRITE);
}

static u8 execute_write(struct weir_qp *qp, const struct weir_packet *pkt)
{
	const struct weir_resp_state *r = &qp->resp.proto;
	unsigned int flags = weir_packet_flags(pkt);
	struct weir_cursor cursor __uninitialized;
	struct ib_sge range;
	int err;

	if (!(qp->resp.access & IB_ACCESS_REMOTE_WRITE))
		return weir_responder_reject(qp, WEIR_NAK_INVALID);

	/* Write nothing of a message that would run out of its region. */
	if ((flags & WEIR_IS_FIRST) && !(flags & WEIR_IS_LAST) &&
	    weir_mem_check(&qp->mem_ctx, r->write_rkey, r->write_addr,
			   r->write_len, IB_ACCESS_REMOTE_WRITE))
		return weir_responder_reject(qp, WEIR_NAK_ACCESS);

	if ((flags & WEIR_HAS_IMM) && !weir_rq_take(qp))
		return weir_responder_not_ready(qp);

	open_write_target(qp, pkt->payload_len, &range, &cursor);
	err = weir_cursor_write_and_close(&cursor, pkt->payload, pkt->payload_len);
	if (err)
		return responder_access_error(qp, err);

	if (flags & WEIR_IS_LAST)
		weir_qp_count(qp, WEIR_RX_WRITES);
	if (flags & WEIR_HAS_IMM)
		responder_complete_recv(qp, pkt);
	return 0;
}

/* Only check the READ here. The memory is read later, as the responses are sent. */
static u8 execute_read(struct weir_qp *qp, const struct weir_packet *pkt)
{
	int err;

	if (!(qp->resp.access & IB_ACCESS_REMOTE_READ))
		return weir_responder_reject(qp, WEIR_NAK_INVALID);

	err = weir_mem_prefault(&qp->mem_ctx, pkt->rkey, pkt->addr, pkt->length,
				IB_ACCESS_REMOTE_READ);
	if (err)
		return responder_access_error(qp, err);

	weir_qp_count(qp, WEIR_RX_READS);
	return 0;
}

static u8 execute_atomic(struct weir_qp *qp, const struct weir_packet *pkt,
			 enum weir_atomic op, u64 *original)
{
	bool write = op == WEIR_ATOMIC_WRITE;
	int err;

	if (!(qp->resp.access & (write ? IB_ACCESS_REMOTE_WRITE : IB_ACCESS_REMOTE_ATOMIC)))
		return weir_responder_reject(qp, WEIR_NAK_INVALID);
	err = weir_mem_atomic(&qp->mem_ctx, pkt->rkey, pkt->addr, op,
			      write ? get_unaligned((const u64 *)pkt->payload) : pkt->swap_add,
			      write ? 0 : pkt->compare, original);
	if (err)
		return responder_access_error(qp, err);

	weir_qp_count(qp, WEIR_RX_ATOMICS);
	return 0;
}

/* No MR allows a flush to persistence. */
static u8 execute_flush(struct weir_qp *qp, const struct weir_packet *pkt)
{
	int err;

	if (!pkt->flush_type || pkt->flush_level > IB_FLUSH_MR)
		return weir_responder_reject(qp, WEIR_NAK_INVALID);
	if (pkt->flush_type != IB_FLUSH_GLOBAL)
		return weir_responder_reject(qp, WEIR_NAK_ACCESS);

	err = weir_mem_flush(&qp->mem_ctx, pkt->rkey, pkt->addr,
			     pkt->flush_level == IB_FLUSH_MR ? 0 : pkt->length);
	return err ? responder_access_error(qp, err) : 0;
}

static u8 execute_request(struct weir_qp *qp, const struct weir_packet *pkt, u64 *original)
{
	switch (pkt->opcode) {
	case WEIR_OP_READ:
		return execute_read(qp, pkt);
	case WEIR_OP_COMPARE_SWAP:
		return execute_atomic(qp, pkt, WEIR_ATOMIC_COMPARE_SWAP, original);
	case WEIR_OP_FETCH_ADD:
		return execute_atomic(qp, pkt, WEIR_ATOMIC_FETCH_ADD, original);
	case WEIR_OP_ATOMIC_WRITE:
		return execute_atomic(qp, pkt, WEIR_ATOMIC_WRITE, original);
	case WEIR_OP_FLUSH:
		return execute_flush(qp, pkt);
	default:
		if (weir_packet_flags(pkt) & WEIR_IS_SEND)
			return execute_send(qp, pkt);
		return execute_write(qp, pkt);
	}
}

/* Execute @pkt, and accept or refuse it. Return false if it must wait for a page. */
bool weir_responder_execute(struct weir_qp *qp, const struct weir_packet *pkt)
{
	u64 original = 0;
	u8 nak = execute_request(qp, pkt, &original);

	if (nak == PAGE_MISSING)
		return false;

	if (!nak) {
		weir_resp_accept(&qp->resp.proto, pkt, original);
		if (weir_packet_flags(pkt) & WEIR_WANTS_REPLY)
			weir_digests_new_reply(qp, pkt);
	} else if (weir_qp_is_reliable(qp)) {
		weir_resp_nak(&qp->resp.proto, nak);
	} else if (nak == WEIR_NAK_OPERATIONAL) {
		weir_qp_fail(qp);
	}
	return true;
}

/* Place up to @count middle packets from @rx, if they continue the current SEND or WRITE. */
void weir_responder_input_middles(struct weir_qp *qp, struct weir_rx *rx, u32 count)
{
	u8 opcode = weir_qp_is_reliable(qp) ? WEIR_TRANSPORT_RC : WEIR_TRANSPORT_UC;
	struct weir_resp_state *r = &qp->resp.proto;
	struct weir_cursor cursor __uninitialized;
	bool ack_req = false;
	struct ib_sge range;

	lockdep_assert_held(&qp->lock);

	count = min(count, weir_resp_middles(r));
	if (!count || !weir_qp_can_receive(qp))
		return;

	if (r->message == WEIR_IS_SEND && qp->rq.busy) {
		opcode |= WEIR_OP_SEND_MIDDLE;
		weir_rq_open(qp, r->offset, count << qp->mtu_shift, &cursor);
	} else if (r->message == WEIR_IS_WRITE && (qp->resp.access & IB_ACCESS_REMOTE_WRITE)) {
		opcode |= WEIR_OP_WRITE_MIDDLE;
		open_write_target(qp, count << qp->mtu_shift, &range, &cursor);
	} else {
		return;
	}

	count = weir_payload_place_middles(qp, rx, opcode, r->epsn, count, &cursor, &ack_req);
	if (count)
		weir_resp_accept_middles(r, count, ack_req);
}
