// SPDX-License-Identifier: GPL-2.0
/* The verbs that create, query and destroy queue pairs. */

#include "engine/multicast.h"
#include "uabi/provider.h"
#include "verbs/device.h"
#include "verbs/qp.h"

static int check_init_attr(const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UC &&
	    init->qp_type != IB_QPT_UD && init->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	if (init->create_flags)
		return -EOPNOTSUPP;

	if (!init->send_cq || !init->recv_cq ||
	    cap->max_send_wr > WEIR_MAX_QP_WR ||
	    cap->max_send_sge > WEIR_MAX_SGE ||
	    cap->max_inline_data > WEIR_MAX_INLINE)
		return -EINVAL;
	if (!init->srq &&
	    (cap->max_recv_wr > WEIR_MAX_QP_WR || cap->max_recv_sge > WEIR_MAX_SGE))
		return -EINVAL;
	return 0;
}

static int weir_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			  struct ib_udata *udata)
{
	struct weir_adapter *adapter = to_weir_adapter(ibqp->device);
	struct ib_ucontext *user = weir_user_of(udata);
	int err = check_init_attr(init);
	struct weir_qp *qp;

	if (err)
		return err;

	qp = weir_qp_create(adapter, ibqp, init, user,
			    user ? weir_account_of(user) : &adapter->account);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	to_weir_verbs_qp(ibqp)->qp = qp;
	ibqp->qp_num = qp->qpn;
	if (udata)
		err = weir_abi_respond_qp(udata, &qp->sq.ring, &qp->rq.ring);
	if (err)
		weir_qp_destroy(qp);
	return err;
}

static int weir_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	WRITE_ONCE(to_weir_verbs_qp(ibqp)->dying, true);
	weir_qp_destroy(to_weir_qp(ibqp));
	return 0;
}

static void read_attributes(struct ib_qp *ibqp, struct ib_qp_attr *attr,
			    struct ib_qp_init_attr *init)
{
	struct weir_verbs_qp *vqp = to_weir_verbs_qp(ibqp);
	struct weir_qp *qp = vqp->qp;

	weir_qp_lock(qp);
	*attr = (struct ib_qp_attr) {
		.qp_state		= qp->state,
		.cur_qp_state		= qp->state,
		.path_mtu		= qp->mtu_shift ?
					  qp->mtu_shift - WEIR_MTU_SHIFT_BIAS : 0,
		.path_mig_state		= IB_MIG_MIGRATED,
		.qkey			= qp->qkey,
		.rq_psn			= qp->resp.proto.epsn & WEIR_PSN_MASK,
		.sq_psn			= qp->req.proto.snd_nxt & WEIR_PSN_MASK,
		.dest_qp_num		= qp->remote_qpn,
		.qp_access_flags	= qp->resp.access,
		.cap			= qp->cap,
		.ah_attr		= vqp->ah_attr,
		.en_sqd_async_notify	= qp->req.report_drained,
		.sq_draining		= qp->req.draining && qp->state == IB_QPS_SQD,
		.max_rd_atomic		= qp->req.proto.max_rd_atomic,
		.max_dest_rd_atomic	= vqp->max_dest_rd_atomic,
		.min_rnr_timer		= qp->resp.min_rnr_timer,
		.port_num		= WEIR_PORT,
		.timeout		= qp->req.proto.timeout,
		.retry_cnt		= qp->req.proto.retry_cnt,
		.rnr_retry		= qp->req.proto.rnr_retry,
	};
	*init = (struct ib_qp_init_attr) {
		.event_handler	= ibqp->registered_event_handler,
		.qp_context	= ibqp->qp_context,
		.send_cq	= ibqp->send_cq,
		.recv_cq	= ibqp->recv_cq,
		.srq		= ibqp->srq,
		.cap		= qp->cap,
		.sq_sig_type	= qp->sq.signal_all ? IB_SIGNAL_ALL_WR :
						      IB_SIGNAL_REQ_WR,
		.qp_type	= ibqp->qp_type,
		.port_num	= WEIR_PORT,
	};
	weir_qp_unlock(qp);
}

static int weir_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	rcu_read_lock();
	/* An error would end the whole of a netlink dump. */
	if (weir_qp_is_dying(ibqp)) {
		*attr = (struct ib_qp_attr){ .qp_state = IB_QPS_RESET };
		*init = (struct ib_qp_init_attr){ .qp_type = ibqp->qp_type };
	} else {
		read_attributes(ibqp, attr, init);
	}
	rcu_read_unlock();
	return 0;
}

static int weir_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return weir_group_attach(to_weir_qp(ibqp), (struct in6_addr *)gid);
}

static int weir_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return weir_group_detach(to_weir_qp(ibqp), (struct in6_addr *)gid);
}

const struct ib_device_ops weir_qp_ops = {
	.create_qp	= weir_create_qp,
	.modify_qp	= weir_modify_qp,
	.query_qp	= weir_query_qp,
	.destroy_qp	= weir_destroy_qp,
	.post_send	= weir_post_send,
	.post_recv	= weir_post_recv,
	.attach_mcast	= weir_attach_mcast,
	.detach_mcast	= weir_detach_mcast,

	INIT_RDMA_OBJ_SIZE(ib_qp, weir_verbs_qp, ibqp),
};
