// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams. */
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "pair.h"

#define GRH_LEN		40
#define DSCP		26
#define FLOW_LABEL	0x5ba59
/* UDP, BTH, DETH and ICRC */
#define OVERHEAD	(8 + 12 + 8 + 4)
#define USE_OWN_QKEY	0x80000000

static struct ibv_ah *to_rsp;

static struct ibv_ah *keep_ah(struct ibv_ah *ah)
{
	expect(ah);
	defer(destroy_ah, ah);
	return ah;
}

static void ud_connect(void)
{
	struct ibv_ah_attr path = path_to_peer(&req);

	params.type = IBV_QPT_UD;
	pair_connect();
	path.grh.traffic_class = DSCP << 2;
	path.grh.flow_label = FLOW_LABEL;
	to_rsp = keep_ah(ibv_create_ah(req.pd, &path));
}

static void datagram_init(struct work *work, u64 id, u32 len)
{
	fill(req.buf, len, id);
	work_init(work, &req, IBV_WR_SEND, id, 0, len);
	work->wr.wr.ud.ah = to_rsp;
	work->wr.wr.ud.remote_qpn = rsp.qp->qp_num;
	work->wr.wr.ud.remote_qkey = QKEY;
}

static void send_datagram(struct work *work)
{
	post_work(&req, work);
	expect_eq(expect_send(&req, work->wr.wr_id, IBV_WC_SUCCESS).opcode,
		  IBV_WC_SEND);
}

static void await_datagram(void)
{
	fill_guard(rsp.buf, 16 * KIB);
	post_recv(&rsp, 1, 0, 16 * KIB);
}

static struct ibv_wc expect_datagram(u32 len)
{
	struct ibv_wc wc = expect_recv(&rsp, 1, IBV_WC_SUCCESS);

	expect_eq(wc.opcode, IBV_WC_RECV);
	expect_eq(wc.byte_len, GRH_LEN + len);
	expect_eq(wc.src_qp, req.qp->qp_num);
	expect(wc.wc_flags & IBV_WC_GRH);
	expect_same(rsp.buf + GRH_LEN, req.buf, len);
	expect_guard(rsp.buf + GRH_LEN + len, GUARD);
	return wc;
}

static struct ibv_wc exchange(u32 len)
{
	struct work work;

	await_datagram();
	datagram_init(&work, len, len);
	send_datagram(&work);
	return expect_datagram(len);
}

static void sizes(long unused)
{
	const u32 mtu = mtu_bytes(active_mtu(&req));
	const u32 lengths[] = { 0, 1, 2, 3, 4, mtu - 1, mtu };

	ud_connect();
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		step("%u bytes", lengths[i]);
		expect(!(exchange(lengths[i]).wc_flags & IBV_WC_WITH_IMM));
	}
}

static void expect_ipv4_header(u32 len)
{
	const struct iphdr *ip = (void *)(rsp.buf + GRH_LEN - sizeof(*ip));
	u16 words[sizeof(*ip) / 2];
	u32 sum = 0;

	expect_eq(ip->version, 4);
	expect_eq(ip->ihl, 5);
	expect_eq(ip->tos >> 2, DSCP);
	expect_eq(ntohs(ip->tot_len), sizeof(*ip) + OVERHEAD + len);
	expect_eq(ntohs(ip->frag_off), IP_DF);
	expect_eq(ip->protocol, IPPROTO_UDP);
	expect_same(&ip->saddr, req.gid.raw + 12, 4);
	expect_same(&ip->daddr, rsp.gid.raw + 12, 4);

	memcpy(words, ip, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	expect_eq(sum % 0xffff, 0);
}

static void expect_ipv6_header(u32 len)
{
	const struct ip6_hdr *ip = (void *)rsp.buf;

	expect_eq(ntohl(ip->ip6_flow) >> 28, 6);
	expect_eq(ntohl(ip->ip6_flow) >> 22 & 0x3f, DSCP);
	expect_eq(ntohs(ip->ip6_plen), OVERHEAD + len);
	expect_eq(ip->ip6_nxt, IPPROTO_UDP);
	expect_same(&ip->ip6_src, &req.gid, sizeof(req.gid));
	expect_same(&ip->ip6_dst, &rsp.gid, sizeof(rsp.gid));
}

static bool is_ipv4(void)
{
	struct in6_addr addr;

	memcpy(&addr, &req.gid, sizeof(addr));
	return IN6_IS_ADDR_V4MAPPED(&addr);
}

static void grh(long unused)
{
	ud_connect();
	exchange(100);
	if (is_ipv4())
		expect_ipv4_header(100);
	else
		expect_ipv6_header(100);
}

/* As on mlx5, the SL tells which header the GRH holds. UCX depends on it. */
static void packet_type(long unused)
{
	ud_connect();
	expect_eq(exchange(100).sl, is_ipv4() ? 2 : 1);
}

/* The core gives an address handle the hop limit of its route. */
static void hop_limit(long unused)
{
	const struct iphdr *ip4 = (void *)(rsp.buf + GRH_LEN - sizeof(*ip4));
	const struct ip6_hdr *ip6 = (void *)rsp.buf;

	ud_connect();
	exchange(100);
	expect_eq(is_ipv4() ? ip4->ttl : ip6->ip6_hlim,
		  env_long("VERBS_HOPS_LEFT", 64));
}

static void flow_label(long unused)
{
	const struct ip6_hdr *ip = (void *)rsp.buf;

	if (is_ipv4())
		skip("IPv4 has no flow label");
	ud_connect();
	exchange(100);
	expect_eq(ntohl(ip->ip6_flow) & 0xfffff, FLOW_LABEL);
}

static void immediate(long unused)
{
	struct work work;
	struct ibv_wc wc;

	ud_connect();
	await_datagram();
	datagram_init(&work, 2, 33);
	work.wr.opcode = IBV_WR_SEND_WITH_IMM;
	work.wr.imm_data = htonl(0x01020304);
	send_datagram(&work);
	wc = expect_datagram(33);
	expect(wc.wc_flags & IBV_WC_WITH_IMM);
	expect_eq(ntohl(wc.imm_data), 0x01020304);
}

/* The GRH may be split over SGEs like any other part of the message. */
static void inline_to_scatter_list(long unused)
{
	struct ibv_sge sge[] = {
		{ (uintptr_t)rsp.buf, 25, rsp.mr->lkey },
		{ (uintptr_t)rsp.buf + 25, 20, rsp.mr->lkey },
		{ (uintptr_t)rsp.buf + 45, KIB, rsp.mr->lkey },
	};
	struct work work;

	params.cap.max_inline_data = 64;
	params.cap.max_recv_sge = ARRAY_SIZE(sge);
	ud_connect();
	fill_guard(rsp.buf, KIB);
	post_recv_list(&rsp, 1, sge, ARRAY_SIZE(sge));
	datagram_init(&work, 2, 61);
	work.wr.send_flags |= IBV_SEND_INLINE;
	send_datagram(&work);
	expect_datagram(61);
}

/* The receive is still there for the good datagram that follows. */
static void expect_dropped(struct work *work)
{
	await_datagram();
	send_datagram(work);
	settle();
	expect_empty(rsp.rcq);
	datagram_init(work, 3, 10);
	send_datagram(work);
	expect_datagram(10);
}

static void wrong_qkey(long unused)
{
	struct work work;

	ud_connect();
	datagram_init(&work, 2, 20);
	work.wr.wr.ud.remote_qkey = QKEY + 1;
	expect_dropped(&work);
}

static void own_qkey(long unused)
{
	struct work work;

	ud_connect();
	await_datagram();
	datagram_init(&work, 2, 20);
	work.wr.wr.ud.remote_qkey = USE_OWN_QKEY;
	send_datagram(&work);
	expect_datagram(20);
}

static void longer_than_mtu(long unused)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };
	struct work work;

	ud_connect();
	await_datagram();
	datagram_init(&work, 2, mtu_bytes(active_mtu(&req)) + 1);
	work.wr.send_flags = 0;
	post_work(&req, &work);
	expect_send(&req, 2, IBV_WC_LOC_LEN_ERR);
	expect_eq(qp_state(&req), IBV_QPS_SQE);

	expect_eq(ibv_modify_qp(req.qp, &attr, IBV_QP_STATE), 0);
	datagram_init(&work, 3, 10);
	send_datagram(&work);
	expect_datagram(10);
}

static void no_receive_posted(long unused)
{
	struct work work;

	ud_connect();
	datagram_init(&work, 2, 20);
	send_datagram(&work);
	settle();
	exchange(10);
}

static void receive_too_short(long unused)
{
	struct work work;

	ud_connect();
	fill_guard(rsp.buf, KIB);
	post_recv(&rsp, 1, 0, GRH_LEN + 99);
	datagram_init(&work, 2, 100);
	send_datagram(&work);
	datagram_init(&work, 3, 99);
	send_datagram(&work);
	expect_datagram(99);
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

/* The buffer stays in the SRQ, where another QP finds it. */
static void shared_receive_too_short(long unused)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 4, .max_sge = 2 } };
	struct ibv_sge sge[] = {
		{ (uintptr_t)rsp.buf, 50, rsp.mr->lkey },
		{ (uintptr_t)rsp.buf + 50, GRH_LEN + 49, rsp.mr->lkey },
	};
	struct ibv_recv_wr wr = { .wr_id = 1, .sg_list = sge, .num_sge = 2 }, *bad;
	struct end sharers[] = { rsp, rsp };
	struct ibv_srq *srq = ibv_create_srq(rsp.pd, &init);
	struct work work;

	expect(srq);
	defer(destroy_srq, srq);
	expect_eq(ibv_post_srq_recv(srq, &wr, &bad), 0);
	ud_connect();

	for (int i = 0; i < 2; i++) {
		sharers[i].srq = srq;
		end_create(&sharers[i]);
		bring_up(&sharers[i], IBV_QPS_RTS);
		datagram_init(&work, i, 100 - i);
		work.wr.wr.ud.remote_qpn = sharers[i].qp->qp_num;
		send_datagram(&work);
	}
	expect_eq(expect_recv(&sharers[1], 1, IBV_WC_SUCCESS).byte_len, GRH_LEN + 99);
	expect_same(rsp.buf + GRH_LEN, req.buf, 99);
	expect_empty(sharers[0].rcq);
}

/* A failed send stops only the send queue, and RTS restarts it. */
static void send_queue_error(long unused)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };
	struct work work;

	ud_connect();
	post_recv(&req, 9, MIB, KIB);
	datagram_init(&work, 2, 20);
	work.sge.lkey ^= 1;
	post_work(&req, &work);
	expect_send(&req, 2, IBV_WC_LOC_PROT_ERR);
	expect_eq(qp_state(&req), IBV_QPS_SQE);

	datagram_init(&work, 3, 20);
	post_work(&req, &work);
	expect_send(&req, 3, IBV_WC_WR_FLUSH_ERR);
	expect_empty(req.rcq);

	expect_eq(ibv_modify_qp(req.qp, &attr, IBV_QP_STATE), 0);
	exchange(10);
}

static void reply(long unused)
{
	struct work work;
	struct ibv_wc wc;
	struct ibv_ah *ah;

	ud_connect();
	wc = exchange(100);
	ah = keep_ah(ibv_create_ah_from_wc(rsp.pd, &wc, (void *)rsp.buf, PORT));

	post_recv(&req, 4, MIB, KIB);
	work_init(&work, &rsp, IBV_WR_SEND, 5, GRH_LEN, 100);
	work.wr.wr.ud.ah = ah;
	work.wr.wr.ud.remote_qpn = wc.src_qp;
	work.wr.wr.ud.remote_qkey = QKEY;
	post_work(&rsp, &work);
	expect_send(&rsp, 5, IBV_WC_SUCCESS);
	expect_eq(expect_recv(&req, 4, IBV_WC_SUCCESS).src_qp, rsp.qp->qp_num);
	expect_same(req.buf + MIB + GRH_LEN, req.buf, 100);
}

const struct test_case cases[] = {
	{ "sizes", sizes },
	{ "grh", grh },
	{ "packet_type", packet_type,
	  .rxe = "rxe leaves the SL at 0" },
	{ "hop_limit", hop_limit },
	{ "flow_label", flow_label,
	  .rxe = "rxe sends no flow label" },
	{ "immediate", immediate },
	{ "inline_to_scatter_list", inline_to_scatter_list },
	{ "wrong_qkey", wrong_qkey },
	{ "own_qkey", own_qkey,
	  .rxe = "rxe sends the Q_Key as it is" },
	{ "longer_than_mtu", longer_than_mtu,
	  .rxe = "rxe reports success" },
	{ "no_receive_posted", no_receive_posted },
	{ "receive_too_short", receive_too_short },
	{ "shared_receive_too_short", shared_receive_too_short,
	  .rxe = "rxe uses the buffer up" },
	{ "send_queue_error", send_queue_error,
	  .rxe = "rxe has no SQE state" },
	{ "reply", reply },
	{}
};
