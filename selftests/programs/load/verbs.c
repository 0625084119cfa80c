// SPDX-License-Identifier: GPL-2.0
/*
 *	verbs STATUS DEVICE IPV4 PEER-DEVICE IPV4
 *
 * Drives both ends of an RC connection with rounds of a WRITE, a fetch-and-add, a
 * READ and a SEND. After a failure it keeps its old QPs until it has new ones.
 */

#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <infiniband/verbs.h>

#include "load.h"

#define DEPTH		2	/* rounds in flight */
#define MAX_LEN		32768
#define TIMEOUT		17	/* half a second; with 7 retries, over four */
#define GIDS		64
#define ACCESS		(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
			 IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

enum step { WRITE, ADD, READ, SEND, STEPS };

struct end {
	struct ibv_context *ctx;
	struct ibv_comp_channel *channel;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	union ibv_gid gid;
	int gid_index;
	enum ibv_mtu mtu;
};

struct slot {
	char source[MAX_LEN], written[MAX_LEN], read[MAX_LEN], received[MAX_LEN];
	uint64_t original;
};

struct connection {
	struct end req, rsp;
	uint64_t posted;	/* rounds */
	uint64_t completed;	/* steps */
	uint64_t counter;
	struct slot slots[DEPTH];
};

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *ctx = NULL;

	for (int i = 0; list && list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			ctx = ibv_open_device(list[i]);
	if (list)
		ibv_free_device_list(list);
	return ctx;
}

static bool find_gid(struct end *end, const char *address)
{
	struct ibv_gid_entry entry;

	end->gid.raw[10] = 0xff;
	end->gid.raw[11] = 0xff;
	if (inet_pton(AF_INET, address, &end->gid.raw[12]) != 1)
		errx(2, "bad address");

	for (; end->gid_index < GIDS; end->gid_index++)
		if (!ibv_query_gid_ex(end->ctx, 1, end->gid_index, &entry, 0) &&
		    !memcmp(&entry.gid, &end->gid, sizeof(end->gid)))
			return true;
	return false;
}

static bool open_end(struct end *end, struct connection *c, char **args)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = { DEPTH * STEPS, DEPTH, 1, 1, 0 },
	};
	static enum ibv_mtu full_mtu;
	struct ibv_port_attr port;

	end->ctx = open_device(args[0]);
	if (!end->ctx || !find_gid(end, args[1]) || ibv_query_port(end->ctx, 1, &port))
		return false;
	/* A QP that connected while a fault had shrunk the MTU would survive the next one. */
	full_mtu = MAX(full_mtu, port.active_mtu);
	if (port.active_mtu < full_mtu)
		return false;
	end->mtu = port.active_mtu;
	end->channel = ibv_create_comp_channel(end->ctx);
	end->pd = ibv_alloc_pd(end->ctx);
	if (!end->channel || !end->pd)
		return false;
	end->mr = ibv_reg_mr(end->pd, c, sizeof(*c), ACCESS);
	end->cq = ibv_create_cq(end->ctx, DEPTH * STEPS, NULL, end->channel, 0);
	if (!end->mr || !end->cq || ibv_req_notify_cq(end->cq, 0))
		return false;

	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->qp = ibv_create_qp(end->pd, &init);
	return end->qp;
}

static bool bring_up(struct end *end, const struct end *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = MIN(end->mtu, peer->mtu),
		.dest_qp_num = peer->qp->qp_num,
		/* Soon to wrap */
		.rq_psn = 0xffff00,
		.sq_psn = 0xffff00,
		.max_rd_atomic = 2 * DEPTH,
		.max_dest_rd_atomic = 2 * DEPTH,
		.min_rnr_timer = 12,
		.timeout = TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr = {
			.is_global = 1,
			.port_num = 1,
			.grh = { .dgid = peer->gid, .sgid_index = end->gid_index, .hop_limit = 64 },
		},
	};

	if (ibv_modify_qp(end->qp, &attr,
			  IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS))
		return false;
	attr.qp_state = IBV_QPS_RTR;
	if (ibv_modify_qp(end->qp, &attr,
			  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER))
		return false;
	attr.qp_state = IBV_QPS_RTS;
	return !ibv_modify_qp(end->qp, &attr,
			      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			      IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

/* Nothing here can fail, as long as RDMAV_ALLOW_DISASSOC_DESTROY is set. */
static void close_end(struct end *end)
{
	if ((end->qp && ibv_destroy_qp(end->qp)) || (end->cq && ibv_destroy_cq(end->cq)) ||
	    (end->mr && ibv_dereg_mr(end->mr)) || (end->pd && ibv_dealloc_pd(end->pd)) ||
	    (end->channel && ibv_destroy_comp_channel(end->channel)) ||
	    (end->ctx && ibv_close_device(end->ctx)))
		errx(1, "cannot destroy an object");
}

static void disconnect(struct connection *c)
{
	if (!c)
		return;
	close_end(&c->req);
	close_end(&c->rsp);
	if (c->counter > c->posted || c->counter < (c->completed + STEPS - 1 - ADD) / STEPS)
		errx(1, "%lu rounds and %lu completions made %lu additions", c->posted,
		     c->completed, c->counter);
	free(c);
}

static struct connection *try_to_connect(char **args)
{
	struct connection *c = calloc(1, sizeof(*c));

	if (!c)
		err(2, "calloc");
	if (open_end(&c->req, c, args) && open_end(&c->rsp, c, args + 2) &&
	    bring_up(&c->req, &c->rsp) && bring_up(&c->rsp, &c->req))
		return c;
	disconnect(c);
	return NULL;
}

static uint32_t length_of(uint64_t round)
{
	uint64_t bits = load_random(~round);

	return 1 + (bits >> 8) % (MAX_LEN >> bits % 8);
}

static bool post_round(struct connection *c)
{
	static const enum ibv_wr_opcode opcodes[STEPS] = {
		IBV_WR_RDMA_WRITE, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_RDMA_READ, IBV_WR_SEND,
	};
	uint64_t round = c->posted++;
	struct slot *slot = &c->slots[round % DEPTH];
	uint32_t len = length_of(round), lkey = c->req.mr->lkey;
	struct ibv_sge room = { (uintptr_t)slot->received, MAX_LEN, c->rsp.mr->lkey };
	struct ibv_recv_wr recv = { .wr_id = round, .sg_list = &room, .num_sge = 1 }, *bad_recv;
	struct ibv_sge sges[STEPS] = {
		[WRITE]	= { (uintptr_t)slot->source, len, lkey },
		[ADD]	= { (uintptr_t)&slot->original, sizeof(slot->original), lkey },
		[READ]	= { (uintptr_t)slot->read, len, lkey },
		[SEND]	= { (uintptr_t)slot->source, len, lkey },
	};
	struct ibv_send_wr wrs[STEPS], *bad;

	load_fill(slot->source, len, round);
	for (int i = 0; i < STEPS; i++)
		wrs[i] = (struct ibv_send_wr) {
			.wr_id = round * STEPS + i,
			.next = i == SEND ? NULL : &wrs[i + 1],
			.sg_list = &sges[i],
			.num_sge = 1,
			.opcode = opcodes[i],
			.wr.rdma = { (uintptr_t)slot->written, c->rsp.mr->rkey },
		};
	wrs[ADD].wr.atomic.remote_addr = (uintptr_t)&c->counter;
	wrs[ADD].wr.atomic.compare_add = 1;
	wrs[ADD].wr.atomic.rkey = c->rsp.mr->rkey;

	return !ibv_post_recv(c->rsp.qp, &recv, &bad_recv) && !ibv_post_send(c->req.qp, wrs, &bad);
}

/* A fault may cut a connection off, or make its packets too big. Any other error is a bug. */
static bool succeeded(const struct ibv_wc *wc, uint64_t id)
{
	if (wc->wr_id != id)
		errx(1, "request %lu completed in the turn of %lu", wc->wr_id, id);
	if (wc->status != IBV_WC_SUCCESS && wc->status != IBV_WC_RETRY_EXC_ERR &&
	    wc->status != IBV_WC_WR_FLUSH_ERR && wc->status != IBV_WC_LOC_QP_OP_ERR &&
	    wc->status != IBV_WC_REM_OP_ERR)
		errx(1, "request %lu: %s", id, ibv_wc_status_str(wc->status));
	return wc->status == IBV_WC_SUCCESS;
}

/* The receive must have completed by the time that the SEND completes. */
static bool was_received(struct connection *c, const struct slot *slot, uint64_t round)
{
	struct ibv_wc wc;

	return ibv_poll_cq(c->rsp.cq, 1, &wc) == 1 && succeeded(&wc, round) &&
	       wc.byte_len == length_of(round) &&
	       !memcmp(slot->received, slot->source, wc.byte_len);
}

static bool was_done(struct connection *c, uint64_t round, enum step step)
{
	const struct slot *slot = &c->slots[round % DEPTH];

	switch (step) {
	case WRITE:
		return !memcmp(slot->written, slot->source, length_of(round));
	case ADD:
		return slot->original == round;
	case READ:
		return !memcmp(slot->read, slot->source, length_of(round));
	default:
		return was_received(c, slot, round);
	}
}

static bool take_completions(struct connection *c)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(c->req.cq, 1, &wc) == 1) {
		if (!succeeded(&wc, c->completed))
			return false;
		if (!was_done(c, wc.wr_id / STEPS, wc.wr_id % STEPS))
			errx(1, "step %lu of round %lu was acknowledged, but is wrong",
			     wc.wr_id % STEPS, wc.wr_id / STEPS);
		if (++c->completed % STEPS == 0)
			load_count(true);
	}
	return true;
}

static bool wait_for_event(struct end *end)
{
	struct pollfd fd = { .fd = end->channel->fd, .events = POLLIN };
	struct ibv_cq *cq;
	void *context;

	if (poll(&fd, 1, 1000) <= 0)
		return true;
	if (ibv_get_cq_event(end->channel, &cq, &context))
		return false;
	ibv_ack_cq_events(cq, 1);
	return !ibv_req_notify_cq(cq, 0);
}

/* Returns false if the connection has failed. */
static bool run_rounds(struct connection *c)
{
	while (load_is_running()) {
		while (c->posted < c->completed / STEPS + DEPTH)
			if (!post_round(c))
				return false;
		if (!wait_for_event(&c->req) || !take_completions(c))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	struct connection *previous = NULL;

	if (argc != 6)
		errx(2, "bad usage");
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	load_begin(argv[1]);

	while (load_is_running()) {
		struct connection *c = try_to_connect(argv + 2);

		if (c) {
			disconnect(previous);
			previous = c;
			if (run_rounds(c))
				break;
			load_count(false);
		}
		load_back_off();
	}
	disconnect(previous);
	return 0;
}
