// SPDX-License-Identifier: GPL-2.0
/* One flow: two QPs, with the requester's queue kept full. */

#include "flows.h"

#define GRH_SIZE	40
#define QKEY		0x11111111
#define RNR_FOREVER	7
#define RNR_TIMER	12	/* 0.64 ms */

/* On UC and UD, nothing tells the sender that the receiver is running out of receives. */
#define SPARE_RECEIVES	256

static void check_verb(int error, const struct flow *flow, const char *what)
{
	if (error)
		errx(EXIT_TROUBLE, "flow %s: %s: %s", flow->name, what, strerror(error));
}

/* On UC only the receiver knows what arrived, so a WRITE has an immediate and needs a receive. */
static uint32_t nr_receives(const struct group *group)
{
	if (group->service != IBV_QPT_RC)
		return 2 * group->depth + SPARE_RECEIVES;
	return group->op == OP_SEND ? 2 * group->depth : 0;
}

static void reserve(struct host *host, uint32_t *buffer_size, const struct group *group)
{
	uint64_t *cqes = group->bytes ? &host->transfer_cqes : &host->cq_size;

	if (*buffer_size < group->size + GRH_SIZE)
		*buffer_size = group->size + GRH_SIZE;
	*cqes += group->busy * (group->depth + nr_receives(group));
}

/* Tells the group's hosts what hosts_prepare() must make room for. */
void group_prepare(struct group *group)
{
	reserve(group->from.host, &group->from.host->source_size, group);
	reserve(group->to.host, &group->to.host->sink_size, group);
}

static struct ibv_qp *qp_create(const struct group *group, const struct end *end)
{
	struct ibv_qp_init_attr init = {
		.qp_type = group->service,
		.send_cq = end->host->cq,
		.recv_cq = end->host->cq,
		.sq_sig_all = 1,
		.cap = {
			.max_send_wr = group->depth,
			.max_recv_wr = nr_receives(group) ?: 1,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
	};

	return or_die(ibv_create_qp(end->host->pd, &init), "ibv_create_qp");
}

static struct ibv_ah_attr path(const struct group *group, const struct end *end,
			       const struct end *peer, uint32_t label)
{
	return (struct ibv_ah_attr) {
		.is_global = 1,
		.port_num = PORT,
		.static_rate = mbps_to_ibv_rate(group->rate),
		.grh.dgid = peer->gid,
		.grh.sgid_index = end->gid_index,
		.grh.hop_limit = 64,
		.grh.traffic_class = group->tos,
		.grh.flow_label = label,
	};
}

static void qp_bring_up(const struct flow *flow, struct ibv_qp *qp, const struct ibv_qp *peer,
			const struct ibv_ah_attr *path)
{
	const struct group *group = flow->group;
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qkey = QKEY,
		.qp_access_flags = ACCESS,
		.ah_attr = *path,
		.path_mtu = IBV_MTU_256 + __builtin_ctz(group->mtu / 256),
		.dest_qp_num = peer->qp_num,
		.max_dest_rd_atomic = group->reads,
		.max_rd_atomic = group->reads,
		.min_rnr_timer = RNR_TIMER,
		.timeout = group->timeout,
		.retry_cnt = group->retry,
		.rnr_retry = RNR_FOREVER,
	};
	int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};

	if (group->service == IBV_QPT_UD) {
		masks[IBV_QPS_INIT] |= IBV_QP_QKEY;
	} else {
		masks[IBV_QPS_INIT] |= IBV_QP_ACCESS_FLAGS;
		masks[IBV_QPS_RTR] |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	}
	if (group->service == IBV_QPT_RC) {
		masks[IBV_QPS_RTR] |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		masks[IBV_QPS_RTS] |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				      IBV_QP_MAX_QP_RD_ATOMIC;
	}
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		check_verb(ibv_modify_qp(qp, &attr, masks[attr.qp_state] | IBV_QP_STATE), flow,
			   "ibv_modify_qp");
}

static void post_receive(struct flow *flow)
{
	const struct group *group = flow->group;
	const struct ibv_mr *mr = group->to.host->sink;
	struct ibv_sge sge = { (uintptr_t)mr->addr, group->size + GRH_SIZE, mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = (uintptr_t)flow, .sg_list = &sge, .num_sge = 1 }, *bad;

	/* A spare receive would be left to the next transfer on these QPs. */
	if (group->bytes && flow->receives++ >= group->messages)
		return;
	check_verb(ibv_post_recv(flow->to, &wr, &bad), flow, "ibv_post_recv");
}

static void post_receives(struct flow *flow)
{
	for (uint32_t i = 0; i < nr_receives(flow->group); i++)
		post_receive(flow);
}

static void post_request(struct flow *flow)
{
	const struct group *group = flow->group;
	bool read = group->op == OP_READ;
	const struct ibv_mr *local = read ? group->to.host->sink : group->from.host->source;
	const struct ibv_mr *remote = read ? group->from.host->source : group->to.host->sink;
	struct ibv_sge sge = { (uintptr_t)local->addr, group->size, local->lkey };
	struct ibv_send_wr wr = { .wr_id = (uintptr_t)flow, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (group->messages && flow->posted++ >= group->messages)
		return;
	if (group->bytes && flow->posted == group->messages)
		sge.length = group->bytes - (flow->posted - 1) * group->size;

	if (group->op == OP_SEND) {
		wr.opcode = IBV_WR_SEND;
		wr.wr.ud.ah = flow->ah;
		wr.wr.ud.remote_qpn = flow->to->qp_num;
		wr.wr.ud.remote_qkey = QKEY;
	} else {
		wr.opcode = read ? IBV_WR_RDMA_READ :
			    nr_receives(group) ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
		wr.wr.rdma.remote_addr = (uintptr_t)remote->addr;
		wr.wr.rdma.rkey = remote->rkey;
	}
	check_verb(ibv_post_send(read ? flow->to : flow->from, &wr, &bad), flow, "ibv_post_send");
}

void flow_connect(struct flow *flow, uint32_t label)
{
	const struct group *group = flow->group;
	struct ibv_ah_attr there = path(group, &group->from, &group->to, label);
	struct ibv_ah_attr back = path(group, &group->to, &group->from, label);

	flow->from = qp_create(group, &group->from);
	flow->to = qp_create(group, &group->to);
	qp_bring_up(flow, flow->from, flow->to, &there);
	qp_bring_up(flow, flow->to, flow->from, &back);
	if (group->service == IBV_QPT_UD)
		flow->ah = or_die(ibv_create_ah(group->from.host->pd, &there), "ibv_create_ah");
	if (flow->state != FLOW_IDLE)
		post_receives(flow);
}

void flow_take_qps(struct flow *flow, struct flow *previous)
{
	flow->from = previous->from;
	flow->to = previous->to;
	post_receives(flow);
}

void flow_disconnect(struct flow *flow)
{
	check_verb(ibv_destroy_qp(flow->from), flow, "ibv_destroy_qp");
	check_verb(ibv_destroy_qp(flow->to), flow, "ibv_destroy_qp");
}

void flow_start(struct flow *flow)
{
	flow->state = FLOW_RUNNING;
	for (uint32_t i = 0; i < flow->group->depth; i++)
		post_request(flow);
}

/*
 * @measured means that the warm-up is over. Returns true once the flow's last message is
 * delivered. For a transfer, that is once its last request has completed, or any has failed.
 */
bool flow_complete(struct flow *flow, const struct ibv_wc *wc, bool measured)
{
	bool received = wc->opcode & IBV_WC_RECV;
	const struct group *group = flow->group;
	bool last = false;

	if (flow->status || (group->bytes && flow->state == FLOW_STOPPED))
		return false;
	flow->status = wc->status;
	if (flow->status)
		return group->bytes;

	if (received || !nr_receives(group)) {
		flow->bytes += group->size;
		last = flow->bytes == (uint64_t)group->messages * group->size;
		if (measured && flow->state == FLOW_RUNNING)
			flow->measured += group->size;
	}
	if (received)
		post_receive(flow);
	else if (flow->state == FLOW_RUNNING)
		post_request(flow);
	return group->bytes ? !received && ++flow->completed == group->messages : last;
}
