// SPDX-License-Identifier: GPL-2.0
/*
 * The target QP. See target.h.
 *
 * A dropped packet causes nothing that a test could wait for. So sync_with_target() sends a
 * READ to a helper QP on the same device, which has a peer of its own. Once that READ is
 * answered, the device has processed all of the packets before it.
 */
#include <arpa/inet.h>

#include "target.h"

#define DIRT	0xee

struct end target;
struct path path;

static struct ibv_qp peer_qp = { .qp_num = PEER_QPN };
static struct end peer = { .qp = &peer_qp };
static struct ibv_ah *ah;
static int before_target;
static int gid_indices[BOTH_FAMILIES];

static const struct path helpers_path = { IPV4, HELPERS_PEER, TARGET };
static struct end helper;
static u32 helpers_psn;

int nr_families(void)
{
	return env_long("WEIR_LONG", 0) ? BOTH_FAMILIES : 1;
}

/* GIDs appear a moment after their addresses. */
static int wait_for_gid(enum family family, enum host host)
{
	double deadline = deadline_start();
	union ibv_gid want, gid;

	host_address(want.raw, family, host);
	for (;;) {
		for (int i = 0; i < 8; i++)
			if (!ibv_query_gid(req.ctx, PORT, i, &gid) && !memcmp(&gid, &want, 16))
				return i;
		deadline_wait(deadline, "a GID");
	}
}

static void aim_end(struct end *end, enum family family, enum host host)
{
	host_address(peer.gid.raw, family, host);
	end->gid_index = gid_indices[family];
	end->peer = &peer;
}

/* The helper outlasts the case, so end_create() cannot create it. */
static void create_helper(void)
{
	struct ibv_cq *cq = ibv_create_cq(req.ctx, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1 },
	};

	expect(cq);
	helper.qp = ibv_create_qp(req.pd, &init);
	expect(helper.qp);
	aim_end(&helper, IPV4, HELPERS_PEER);
	bring_up(&helper, IBV_QPS_RTS);
	helpers_psn = params.psn;
	memset(req.buf, DIRT, MAX_PAYLOAD);
}

static void open_once(void)
{
	if (helper.qp)
		return;

	wire_open(getenv("PKTGEN_NETDEV") ?: "");
	memory_open();
	for (enum family family = IPV4; family <= IPV6; family++) {
		gid_indices[family] = wait_for_gid(family, TARGET);
		wait_for_gid(family, TARGETS_ALIAS);
	}
	path.family = env_long("WEIR_SEED", 1) % BOTH_FAMILIES;
	create_helper();
}

void target_open(enum ibv_qp_type type)
{
	struct ibv_async_event event;

	open_once();
	/* A case that failed may have left packets and events behind. */
	sync_with_target(ignore_packet);
	while (!ibv_get_async_event(req.ctx, &event))
		ibv_ack_async_event(&event);

	params.type = type;
	params.psn = FIRST_PSN;
	params.timeout = 0;
	params.cqe = 63;
	params.cap.max_send_wr = 15;
	params.cap.max_recv_wr = 15;
	target = req;
	before_target = defer_mark();
	end_create(&target);
}

void target_renew(void)
{
	undo_since(before_target);
	end_create(&target);
}

static void replace_ah(void)
{
	struct ibv_ah_attr attr = path_to_peer(&target);

	expect(!ah || !ibv_destroy_ah(ah));
	ah = ibv_create_ah(target.pd, &attr);
	expect(ah);
}

void target_connect_to(enum host host, enum ibv_qp_state state)
{
	path = (struct path) { !path.family, host, TARGET, .id = 0xfffe, .sport = 0xc000 };
	aim_end(&target, path.family, host);
	move_to(&target, IBV_QPS_RESET);
	bring_up(&target, state);
	if (params.type == IBV_QPT_UD)
		replace_ah();
	memory_reset();
	counters_watch();
}

void target_connect(void)
{
	target_connect_to(PEER, IBV_QPS_RTS);
}

u8 transport(void)
{
	return params.type == IBV_QPT_RC ? RC : params.type == IBV_QPT_UC ? UC : UD;
}

void post_buffer(u32 len)
{
	struct ibv_sge sge = { (uintptr_t)region + RECV_AT, len, rkeys[KEY_GOOD].key };

	post_recv_list(&target, RECV_ID, &sge, 1);
}

void post_request(enum ibv_wr_opcode op, u32 len)
{
	struct work work;

	work_init(&work, &req, op, SEND_ID, 0, len);
	work.sge = (struct ibv_sge) { (uintptr_t)region + LOCAL_AT, len, rkeys[KEY_GOOD].key };
	work.wr.imm_data = op == IBV_WR_SEND_WITH_INV ? IMMEDIATE : htonl(IMMEDIATE);
	work_target(&work, (void *)PEER_ADDR, PEER_KEY);
	if (is_atomic(op)) {
		work.wr.wr.atomic.compare_add = 1;
		work.wr.wr.atomic.swap = 2;
	}
	if (params.type == IBV_QPT_UD) {
		work.wr.wr.ud.ah = ah;
		work.wr.wr.ud.remote_qpn = PEER_QPN;
		work.wr.wr.ud.remote_qkey = QKEY;
	}
	post_work(&target, &work);
}

static struct packet with_defaults(struct packet pkt, u32 qpn, u32 src_qpn)
{
	if (pkt.opcode <= OPERATION)
		pkt.opcode |= transport();
	if (pkt.opcode != CNP)
		pkt.psn += FIRST_PSN;
	pkt.pkey = DEFAULT_PKEY;
	pkt.qpn = qpn;
	pkt.qkey = QKEY;
	pkt.src_qpn = src_qpn;
	pkt.syndrome = pkt.syndrome ?: ACKED;
	pkt.imm = pkt.imm ?: IMMEDIATE;
	pkt.data = pkt.data ?: sample;
	return pkt;
}

struct packet to_target(struct packet pkt)
{
	return with_defaults(pkt, target.qp->qp_num, PEER_QPN);
}

struct packet with_rkey(struct packet pkt, enum key_kind key, long offset)
{
	pkt.addr = rkeys[key].base + offset;
	pkt.key = rkeys[key].key;
	return pkt;
}

void inject_on(const struct path *along, struct packet pkt)
{
	struct bytes bytes;

	packet_build(&bytes, &pkt);
	wire_send(along, &bytes, 1);
}

void inject(struct packet pkt)
{
	inject_on(&path, to_target(pkt));
}

static bool precedes_last(u8 opcode)
{
	return opcode == SEND_FIRST || opcode == SEND_MIDDLE ||
	       opcode == WRITE_FIRST || opcode == WRITE_MIDDLE;
}

void expect_packet(struct packet want)
{
	struct bytes ours, theirs;

	want = with_defaults(want, PEER_QPN, target.qp->qp_num);
	wire_receive(true);
	expect_eq(last_rx.path.family, path.family);
	expect_eq(last_rx.path.to, path.from);
	expect_eq(last_rx.pkt.opcode, want.opcode);
	expect_eq(last_rx.pkt.len, want.len);
	if (parts_of(want.opcode) & AETH)
		expect_eq(last_rx.pkt.syndrome, want.syndrome);

	/* Before a message's last packet, a requester is free to set AckReq or not. */
	if (precedes_last(want.opcode))
		want.ack_req = last_rx.pkt.ack_req;
	packet_build(&ours, &want);
	packet_build(&theirs, &last_rx.pkt);
	expect_same(theirs.at, ours.at, ours.len);
}

void expect_ack(u32 psn, u8 syndrome, u32 msn)
{
	expect_packet((struct packet) { ACK, .psn = psn, .syndrome = syndrome, .msn = msn });
}

void expect_read(u32 psn, u32 msn, u32 offset, u32 len)
{
	u32 count = len ? (len + MTU - 1) / MTU : 1;

	for (u32 i = 0; i < count; i++)
		expect_packet((struct packet) {
			opcode_at(READ_ONLY, i, count), .psn = psn + i, .msn = msn,
			.len = i + 1 < count ? MTU : len - i * MTU,
			.data = model + offset + i * MTU,
		});
}

/* The provider copies out all of what the kernel wrote. */
void expect_cqe(struct ibv_cq *cq, struct ib_uverbs_wc want)
{
	double deadline = deadline_start();
	union {
		struct ibv_wc wc;
		struct ib_uverbs_wc raw;
	} cqe = { .raw = {} };

	while (!ibv_poll_cq(cq, 1, &cqe.wc))
		deadline_wait(deadline, "a completion");

	want.wr_id = cq == target.rcq ? RECV_ID : SEND_ID;
	want.qp_num = target.qp->qp_num;
	if (want.wc_flags & IBV_WC_GRH)
		want.sl = path.family == IPV4 ? 2 : 1;
	expect_eq(cqe.raw.status, want.status);
	expect_same(&cqe.raw, &want, sizeof(want));
}

void expect_recv_error(enum ibv_wc_status status)
{
	expect_cqe(target.rcq, (struct ib_uverbs_wc) { .status = status, .opcode = IBV_WC_RECV });
}

/* @len is below the MTU, or a multiple of it. */
static void read_from_helper(u32 len, void (*handler)(void))
{
	inject_on(&helpers_path, (struct packet) {
		READ, .pkey = DEFAULT_PKEY, .qpn = helper.qp->qp_num, .psn = helpers_psn,
		.addr = (uintptr_t)req.buf, .key = req.mr->rkey, .length = len,
	});
	helpers_psn += len > MTU ? len / MTU : 1;

	for (;;) {
		wire_receive(true);
		if (last_rx.path.to != HELPERS_PEER)
			handler();
		else if (last_rx.pkt.psn == ((helpers_psn - 1) & PSN_MASK))
			return;
	}
}

void sync_with_target(void (*handler)(void))
{
	read_from_helper(0, handler);
}

void ignore_packet(void)
{
}

static void refuse_packet(void)
{
	fail("unexpected packet: opcode %#x, PSN %lld, syndrome %#llx",
	     last_rx.pkt.opcode, (last_rx.pkt.psn - FIRST_PSN) & PSN_MASK, last_rx.pkt.syndrome);
}

void expect_nothing_else(void)
{
	sync_with_target(refuse_packet);
	expect_counters();
	expect_memory();
	expect_empty(target.scq);
	expect_empty(target.rcq);
	expect_no_event(&target);
}

void expect_alive(u32 psn, u32 msn)
{
	u32 grh = params.type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;

	inject((struct packet) { SEND_ONLY, .ack_req = true, .psn = psn, .len = 5 });
	if (params.type == IBV_QPT_RC)
		expect_ack(psn, ACKED, msn);
	expect_cqe(target.rcq, (struct ib_uverbs_wc) {
		.opcode = IBV_WC_RECV, .byte_len = grh + 5, .src_qp = PEER_QPN,
		.wc_flags = grh ? IBV_WC_GRH : 0,
	});

	memcpy(model + RECV_AT, region + RECV_AT, grh);
	memcpy(model + RECV_AT + grh, sample, 5);
	expect_nothing_else();
}

/* A long packet is built in a page fragment, and a short one in the skb's head. */
void dirty_pages(void)
{
	read_from_helper(3 * MTU, refuse_packet);
	read_from_helper(232, refuse_packet);
}
