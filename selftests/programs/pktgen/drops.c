// SPDX-License-Identifier: GPL-2.0
/* Packets that are counted and dropped, and leave the QP as it was. */
#include "cases.h"

#define GSI_QPN		1
#define GSI_QKEY	0x80010000
#define MULTICAST_QPN	0xffffff
#define MAD_SIZE	256

static const struct packet message = { SEND_ONLY, .ack_req = true, .len = 16 };

static void expect_dropped(enum counter counter, u32 packets)
{
	expect_rise(counter, packets);
	expect_nothing_else();
}

static void connect_with_buffer(void)
{
	target_connect();
	post_buffer(RECV_SIZE);
}

static void inject_malformed(const struct bytes *bytes)
{
	wire_send(&path, bytes, 1);
	expect_rise(MALFORMED, 1);
}

/* Sends a packet that is too short, one with a stray pad and one that is too long. */
static void send_misshapen(u8 opcode)
{
	struct packet pkt = with_rkey(to_target((struct packet) { opcode }), KEY_GOOD, 0);
	struct bytes bytes;

	packet_build(&bytes, &pkt);
	bytes.len -= 4;
	inject_malformed(&bytes);

	/* A pad count, but no payload */
	bytes.len += 4;
	bytes.at[1] |= (1 + opcode % 3) << 4;
	inject_malformed(&bytes);

	pkt.len = parts_of(opcode) & PAYLOAD ? MAX_PAYLOAD + 1 : 4;
	packet_build(&bytes, &pkt);
	inject_malformed(&bytes);
}

static void send_opcodes(void)
{
	for (int opcode = 0; opcode < 256; opcode++) {
		bool ours = (opcode & ~OPERATION) == transport();
		struct packet pkt = to_target(message);

		if (parts_of(opcode) && (ours || opcode == CNP)) {
			send_misshapen(opcode);
		} else if (!parts_of(opcode) && (ours || opcode % 16 == 1 || nr_families() > 1)) {
			pkt.opcode = opcode;
			inject_on(&path, pkt);
			expect_rise(MALFORMED, 1);
		}
	}
}

static void send_corrupt_message(void)
{
	struct packet pkt = to_target(message);
	struct path with_options = path;
	struct bytes bytes;

	for (int i = 1; i < 4; i++) {
		packet_build(&bytes, &pkt);
		bytes.len -= i;
		inject_malformed(&bytes);

		/* The transport's version */
		bytes.len += i;
		bytes.at[1] |= i * i;
		inject_malformed(&bytes);
	}
	bytes.len = 0;
	inject_malformed(&bytes);

	with_options.options = true;
	inject_on(&with_options, pkt);
	expect_rise(MALFORMED, 1);
}

void malformed_packets(long type)
{
	target_open(type);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		connect_with_buffer();
		step("opcodes");
		send_opcodes();
		expect_nothing_else();
		step("lengths, versions and IP options");
		send_corrupt_message();
		expect_nothing_else();
		expect_alive(0, 1);
	}
}

static void send_pkeys(void)
{
	static const u16 pkeys[] = { 0, 0x8000, 0xfffe, 0x7ffe, 0xbfff };
	struct packet pkt = to_target(message);

	for (size_t i = 0; i < ARRAY_SIZE(pkeys); i++) {
		pkt.pkey = pkeys[i];
		inject_on(&path, pkt);
	}
	expect_dropped(BAD_KEY, ARRAY_SIZE(pkeys));
}

static void send_other_services(void)
{
	static const u8 services[] = { RC, UC, UD };
	struct packet pkt = to_target(message);

	for (size_t i = 0; i < ARRAY_SIZE(services); i++) {
		pkt.opcode = services[i] | SEND_ONLY;
		if (services[i] != transport())
			inject_on(&path, pkt);
	}
	expect_dropped(UNEXPECTED, 2);
}

/* Three of these reach the QP. The one with IPv4-mapped IPv6 addresses finds no device. */
static void send_on_wrong_paths(struct packet pkt, enum counter counter)
{
	struct path paths[] = { path, path, path, path };

	paths[0].from = STRANGER;
	paths[1].to = TARGETS_ALIAS;
	paths[2].family = !path.family;
	paths[3].family = IPV4_IN_IPV6;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		inject_on(&paths[i], to_target(pkt));
	expect_dropped(counter, 3);
}

static void send_strangers_responses(void)
{
	post_request(IBV_WR_RDMA_READ, 16);
	wire_receive(true);
	send_on_wrong_paths((struct packet) { READ_ONLY, .len = 16 }, UNEXPECTED);
	send_on_wrong_paths((struct packet) { ACK, .syndrome = NAK_ACCESS }, UNEXPECTED);
}

void misdirected_packets(long type)
{
	target_open(type);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		connect_with_buffer();
		step("P_Keys");
		send_pkeys();
		step("services");
		send_other_services();
		step("addresses");
		if (type != IBV_QPT_UD)
			send_on_wrong_paths(message, UNEXPECTED);
		if (type == IBV_QPT_RC)
			send_strangers_responses();
		expect_alive(0, 1);
	}
}

static void send_to_stale(u32 qpn, enum counter counter)
{
	struct packet pkt = to_target(message);

	if (params.type != IBV_QPT_UD)
		pkt = to_target(with_rkey((struct packet) { WRITE_ONLY, .length = 8, .len = 8 },
					  KEY_GOOD, 0));
	pkt.qpn = qpn;
	inject_on(&path, pkt);
	expect_dropped(counter, 1);
}

/* The QP that replaces the destroyed one has the same peer and PSNs. */
static void send_to_destroyed(void)
{
	struct ibv_qp_init_attr init = { NULL, target.scq, target.rcq, NULL, params.cap,
					 params.type };
	struct end old = target;
	u32 qpn;

	old.qp = ibv_create_qp(target.pd, &init);
	expect(old.qp);
	qpn = old.qp->qp_num;
	bring_up(&old, IBV_QPS_RTS);
	expect_eq(ibv_destroy_qp(old.qp), 0);

	target_open(params.type);
	connect_with_buffer();
	send_to_stale(qpn, NO_QP);
	expect_alive(0, 1);
}

void stale_qp(long type)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_ERR, IBV_QPS_RESET, IBV_QPS_INIT };

	target_open(type);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect();
		for (size_t j = 0; j < ARRAY_SIZE(states); j++) {
			step("state %d", states[j]);
			move_to(&target, states[j]);
			send_to_stale(target.qp->qp_num, UNEXPECTED);
		}
	}

	if (type == IBV_QPT_RC) {
		step("a response before RTS");
		target_connect_to(PEER, IBV_QPS_RTR);
		inject((struct packet) { READ_ONLY, .len = 16 });
		expect_dropped(UNEXPECTED, 1);
	}
	step("destroyed");
	send_to_destroyed();
}

static void send_datagram(u32 qpn, u32 qkey, u32 len, enum counter counter)
{
	struct packet pkt = to_target((struct packet) { SEND_ONLY, .len = len });

	step("QP %#x, Q_Key %#x, %u bytes", qpn, qkey, len);
	pkt.qpn = qpn;
	pkt.qkey = qkey;
	inject_on(&path, pkt);
	expect_dropped(counter, 1);
}

/* The buffer is left untouched for the next datagram. */
static void overflow_buffer(u32 size, u32 len)
{
	post_buffer(size);
	send_datagram(target.qp->qp_num, QKEY, len, OUT_OF_BUFFER);
	expect_alive(0, 0);
}

/* No datagram could ever fit this buffer, so it must fail rather than block the queue. */
static void post_useless_buffer(void)
{
	step("a buffer with no room for the GRH");
	post_buffer(sizeof(struct ibv_grh) - 1);
	inject((struct packet) { SEND_ONLY });
	expect_recv_error(IBV_WC_LOC_LEN_ERR);
	memcpy(model + RECV_AT, region + RECV_AT, sizeof(struct ibv_grh) - 1);
	expect_nothing_else();
}

void bad_datagrams(long unused)
{
	u32 grh = sizeof(struct ibv_grh);

	target_open(IBV_QPT_UD);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		u32 qpn = target.qp->qp_num;

		target_connect();
		send_datagram(qpn, QKEY, 16, OUT_OF_BUFFER);
		post_useless_buffer();
		overflow_buffer(grh + 100, 101);
		overflow_buffer(RECV_SIZE, MAX_PAYLOAD);

		post_buffer(RECV_SIZE);
		send_datagram(qpn, 0, 16, BAD_KEY);
		send_datagram(qpn, QKEY ^ 1, 16, BAD_KEY);
		send_datagram(qpn, QKEY | 1U << 31, 16, BAD_KEY);
		send_datagram(0, QKEY, MAD_SIZE, NO_QP);
		send_datagram(MULTICAST_QPN, QKEY, 16, NO_QP);
		send_datagram(GSI_QPN, QKEY, MAD_SIZE, BAD_KEY);
		send_datagram(GSI_QPN, GSI_QKEY, MAD_SIZE - 1, MALFORMED);
		send_datagram(GSI_QPN, GSI_QKEY, MAD_SIZE + 1, MALFORMED);
		expect_alive(0, 0);
	}
}

static void send_spoofed_cnps(void)
{
	struct packet cnp = to_target((struct packet) { CNP });

	send_on_wrong_paths((struct packet) { CNP }, CNP_IGNORED);

	cnp.pkey = 0x8001;
	inject_on(&path, cnp);
	expect_rise(BAD_KEY, 1);

	cnp.pkey = DEFAULT_PKEY;
	cnp.qpn = GSI_QPN;
	inject_on(&path, cnp);
	expect_dropped(CNP_IGNORED, 1);
}

/* A UD QP accepts CNPs only from the host that it last sent to. */
static void send_to_peer(void)
{
	inject((struct packet) { CNP });
	expect_dropped(CNP_IGNORED, 1);
	post_request(IBV_WR_SEND, 0);
	expect_packet((struct packet) { SEND_ONLY });
	expect_send(&target, SEND_ID, IBV_WC_SUCCESS);
}

void spoofed_cnps(long type)
{
	struct cc_state before, after;

	target_open(type);
	for (int i = 0; i < BOTH_FAMILIES; i++) {
		target_connect();
		if (type == IBV_QPT_UD)
			send_to_peer();

		before = query_cc_state(target.qp);
		send_spoofed_cnps();
		after = query_cc_state(target.qp);
		expect_eq(after.rate, 0);
		expect_same(&after, &before, sizeof(after));

		/* The rate may recover before we look, but alpha decays slowly. */
		inject((struct packet) { CNP });
		expect_dropped(CNP_HANDLED, 1);
		after = query_cc_state(target.qp);
		expect(memcmp(&after, &before, sizeof(after)));
	}
}
