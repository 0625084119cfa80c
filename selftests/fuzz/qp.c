// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an RC QP's settings and then a script: its owner's posts, its
 * timers, and well-formed packets from a peer that keeps to no rule. The QP may
 * fail, but touches only what it was granted and completes each request once.
 */

#include <sanitizer/asan_interface.h>

#include "input.h"
#include "mock/mock.h"

#define QPN		0x100
#define MTU		256
#define REGION_KEY	0x5e610000	/* a request's own buffer has its index for a key */
#define REGION_ADDR	0xfffff000ULL
#define REGION_LEN	(64 * MTU)
#define MAX_RUNS	64		/* of a task in a row, before it counts as spinning */

static struct mock mock;

static struct {
	struct input in;
	u32 posted;
	u32 completed;
	u32 receives;		/* posted and not completed */
	u32 lengths[MOCK_SQ_SIZE];
	bool writable[MOCK_SQ_SIZE];
	bool failed;
	u8 drops;		/* how many of the next batches are dropped */
	u8 shortages;		/* how many of the next allocations fail */
	u8 misses;		/* how many of the next accesses miss a page */
} world;

void world_queue_work(struct weir_task *task)
{
}

void world_start_timer(struct weir_task *task)
{
}

bool world_changes_cpu(void)
{
	return false;
}

bool world_starves_worker(void)
{
	return false;
}

static bool use_one(u8 *left)
{
	return *left && (*left)--;
}

bool world_has_memory(void)
{
	return !use_one(&world.shortages);
}

bool world_has_page(struct mock *mock)
{
	return !use_one(&world.misses);
}

void world_start_fault(struct weir_task *task)
{
}

int world_route(struct mock *mock, u32 len)
{
	return 0;
}

int world_transmit(struct mock *mock, const u8 *batch, u32 len, u32 stride)
{
	for (u32 at = 0; at < len; at += stride) {
		struct weir_packet pkt;

		assert(!weir_packet_parse(&pkt, batch + at, min(stride, len - at)));
		assert(pkt.qpn == mock->qp.remote_qpn && pkt.payload_len <= MTU);
	}
	return use_one(&world.drops) ? -ENOBUFS : 0;
}

static bool fits(u64 offset, u32 len, u32 room)
{
	return offset <= room && len <= room - offset;
}

bool world_grants(struct mock *mock, u32 key, u64 addr, u32 len, u32 access)
{
	if (access & ~IB_ACCESS_LOCAL_WRITE)
		return key == REGION_KEY && fits(addr - REGION_ADDR, len, REGION_LEN);

	/* The owner's keys are good, so the QP alone keeps a peer within its buffers. */
	if (key == MOCK_RECV_KEY) {
		assert(world.receives && fits(addr, len, mock->recv_buffer.length));
	} else {
		assert(key >= world.completed && key < world.posted);
		assert(fits(addr, len, world.lengths[key]) && (!access || world.writable[key]));
	}
	return true;
}

void world_load(struct mock *mock, u32 key, u64 addr, void *buf, u32 len)
{
	memset(buf, 0, len);
}

void world_store(struct mock *mock, u32 key, u64 addr, const void *buf, u32 len)
{
	assert(len <= MTU && !__asan_region_is_poisoned((void *)buf, len));
}

u64 world_atomic(struct mock *mock, u64 addr, enum weir_atomic op, u64 operand, u64 compare)
{
	assert(addr % sizeof(u64) == 0);
	return 0;
}

void world_accept_read(struct mock *mock, u64 addr, u32 len)
{
}

void world_flush(struct mock *mock, u64 addr, u32 len)
{
}

void world_complete_send(struct mock *mock, u64 wr_id, enum ib_wc_status status)
{
	assert(wr_id == world.completed && wr_id < world.posted);
	assert(!world.failed || status == IB_WC_WR_FLUSH_ERR);
	world.failed = status != IB_WC_SUCCESS;
	world.completed++;
}

void world_complete_recv(struct mock *mock, u32 len, const struct weir_packet *last)
{
	bool send = weir_packet_flags(last) & WEIR_IS_SEND;

	assert(world.receives && len <= (send ? mock->recv_buffer.length : REGION_LEN));
	world.receives--;
}

static u8 byte(void)
{
	return take(&world.in, 1);
}

/* Mostly whole packets, or a byte either side */
static u32 take_length(void)
{
	u8 code = byte();

	if (code == 0xff)
		return take(&world.in, 4);
	return code < 16 ? code : (code - 12) / 4 * MTU + (code % 4 == 3 ? -1 : code % 4 / 2);
}

static void start(void)
{
	struct mock_attr attr = {
		.qpn = QPN, .remote_qpn = QPN + 1, .mtu_shift = fls(MTU) - 1,
		.recv_len = 16 * MTU, .speed = 100, .min_rnr_timer = 1,
	};
	u8 bits = byte();

	attr.selective = bits & 1;
	attr.spray = bits & 0x80;
	attr.kernel = bits & 2;
	attr.profile = (bits >> 2) % (WEIR_PROFILE_CONNECTX + 1);
	attr.sq_psn = -byte();
	attr.rq_psn = -byte();
	attr.timeout = byte() % 32;
	attr.retry_cnt = 7 - byte() % 8;
	attr.rnr_retry = 7 - byte() % 8;
	attr.max_rd_atomic = byte() % 17;
	attr.max_dest_rd_atomic = byte() % 17;
	mock_now = NSEC_PER_SEC;
	mock_start(&mock, &attr);
}

static void post_send(void)
{
	struct weir_send_wqe wqe = { .wr_id = world.posted, .remote.flush_type = IB_FLUSH_GLOBAL };
	u8 code = byte();
	u32 length = take_length() % (4 * REGION_LEN);

	if (world.posted == MOCK_SQ_SIZE)
		return;

	wqe.opcode = code % 16 <= IB_WR_BIND_MW ? code % 16 : IB_WR_RDMA_READ;
	wqe.flags = code & 16 ? IB_SEND_FENCE : 0;
	if (wqe.opcode >= IB_WR_FLUSH)
		length = 0;
	world.lengths[world.posted] = length;
	world.writable[world.posted] = weir_wqe_is_read(&wqe);
	mock_post(&mock, &wqe, (struct ib_sge){ 0, length, world.posted++ });
	mock_run(&mock.qp.req.task);
}

/* Take a PSN that is usually near the QP's current one, and otherwise anywhere. */
static u32 take_psn(bool response)
{
	u8 code = byte();

	if (code == 0x80)
		return take(&world.in, 3);
	return (response ? mock.qp.req.proto.snd_una : mock.qp.resp.proto.epsn) + (signed char)code;
}

static void take_headers(struct weir_packet *pkt, u8 bits)
{
	unsigned int flags = weir_packet_flags(pkt);

	pkt->psn = take_psn(flags & WEIR_IS_RESPONSE);
	pkt->ack_req = bits & 1;
	pkt->rkey = REGION_KEY + !!(bits & 2);
	if (flags & WEIR_HAS_PAYLOAD)
		pkt->payload_len = bits & 4 ? take_length() % (2 * MTU) : MTU;
	if (flags & (WEIR_HAS_RETH | WEIR_HAS_ATOMIC))
		pkt->addr = bits & 8 ? take(&world.in, 8) : REGION_ADDR + take_length();
	if (flags & WEIR_HAS_RETH)
		pkt->length = take_length();
	if (flags & WEIR_HAS_AETH)
		pkt->syndrome = byte();
	if (flags & WEIR_HAS_FETH) {
		pkt->flush_type = byte();
		pkt->flush_level = pkt->flush_type >> 4;
	}
}

/* A packet, or a batch of like ones with PSNs that count up */
static void receive(u8 opcode)
{
	struct weir_packet pkt = { .opcode = opcode, .pkey = WEIR_DEFAULT_PKEY, .qpn = QPN };
	u8 bits = byte(), *batch;
	u32 count = 1 + (bits >> 5), stride;

	if (!weir_packet_flags(&pkt))
		return;

	take_headers(&pkt, bits);
	stride = weir_packet_len(&pkt);
	batch = calloc(count, stride);
	for (u32 i = 0; i < count; i++, pkt.psn++)
		weir_packet_build(&pkt, batch + i * stride);
	mock_receive(&mock, batch, count * stride, stride, bits & 16);
	free(batch);
}

static struct weir_psn_range take_range(u32 base)
{
	u32 psn = base + (signed char)byte();
	u8 code = byte();
	u32 count = code == 0xff ? take(&world.in, 4) : code % 16;

	return (struct weir_psn_range){ psn, psn + count };
}

/* Mostly well formed, but its blocks are anywhere, in any order, and may overlap. */
static void receive_advice(bool sack)
{
	struct weir_packet pkt = {
		.opcode = sack ? WEIR_OP_RESPONDER_ADVICE : WEIR_OP_REQUESTER_ADVICE,
		.pkey = WEIR_DEFAULT_PKEY, .qpn = QPN, .psn = take_psn(sack),
	};
	struct weir_advice advice = { .flags = byte(), .slow_psn = pkt.psn + byte() };
	u8 bits = byte(), packet[256] = {}, *exact;

	advice.sack.duplicates = take_range(pkt.psn);
	advice.sack.nr_blocks = bits % 16 % (WEIR_SACK_BLOCKS + 1);
	for (u32 i = 0; i < advice.sack.nr_blocks; i++)
		advice.sack.blocks[i] = take_range(pkt.psn);

	pkt.payload_len = bits >> 4 == 15 ? byte() % 128 : weir_advice_len(&advice);
	weir_advice_build(&advice, weir_packet_build(&pkt, packet));
	exact = memcpy(malloc(weir_packet_len(&pkt)), packet, weir_packet_len(&pkt));
	mock_receive(&mock, exact, weir_packet_len(&pkt), weir_packet_len(&pkt), false);
	free(exact);
}

static void run_work(struct weir_task *task)
{
	for (int runs = 0; task->work.pending; runs++) {
		assert(runs < MAX_RUNS);
		mock_run_work(task);
	}
}

static void run_timer(struct weir_task *task)
{
	if (task->wake_at == TIME_NEVER)
		return;
	mock_now = max(mock_now, task->wake_at);
	mock_run_timer(task);
}

enum step {
	/* Below these are the RC opcodes. */
	CNP = 0x20, POST_RECV, REQUESTER_WORK, RESPONDER_WORK, REQUESTER_TIMER, RESPONDER_TIMER,
	WAIT, DROP, SHORTAGE, MISS, END_FAULT, SWITCH_SELECTIVE, REQUESTER_ADVICE,
	RESPONDER_ADVICE, POST_SEND = RESPONDER_ADVICE + 3, NR_STEPS = POST_SEND + 4
};

static void take_step(void)
{
	u8 step = byte() % NR_STEPS;

	switch (step) {
	case 0 ... CNP - 1:
		return receive(step);
	case CNP:
		return receive(WEIR_OP_CNP);
	case POST_RECV:
		mock.receives++;
		world.receives++;
		return;
	case REQUESTER_WORK:
		return run_work(&mock.qp.req.task);
	case RESPONDER_WORK:
		return run_work(&mock.qp.resp.task);
	case REQUESTER_TIMER:
		return run_timer(&mock.qp.req.task);
	case RESPONDER_TIMER:
		return run_timer(&mock.qp.resp.task);
	case WAIT:
		mock_now += BIT(byte() % 32);
		return;
	case DROP:
		world.drops = byte() % 32;
		return;
	case SHORTAGE:
		world.shortages = byte() % 4;
		return;
	case MISS:
		world.misses = byte() % 4;
		return;
	case END_FAULT:
		return mock_end_fault(byte() % 2 ? &mock.qp.resp.task : &mock.qp.req.task);
	case SWITCH_SELECTIVE:
		mock.adapter.port.params.selective ^= 1;
		return;
	case REQUESTER_ADVICE ... POST_SEND - 1:
		return receive_advice(step != REQUESTER_ADVICE);
	default:
		return post_send();
	}
}

int try_input(const u8 *data, size_t size)
{
	memset(&world, 0, sizeof(world));
	world.in = (struct input){ data, size };

	start();
	while (world.in.left && mock.qp.state != IB_QPS_ERR) {
		take_step();
		mock_check(&mock);
	}

	weir_qp_fail(&mock.qp);
	run_work(&mock.qp.req.task);
	assert(world.completed == world.posted);
	mock_stop(&mock);
	assert(!mock_allocations);
	return 0;
}
