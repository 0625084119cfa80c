// SPDX-License-Identifier: GPL-2.0
/*
 * A program corrupts its own rings, and destroys the objects that their requests refer to,
 * while traffic runs. An episode is one connection's life, from RESET until a request
 * fails.
 *
 * VERBS_EPISODES    the least number of episodes (60)
 * VERBS_KILLS       how many such programs are killed in mid-run (2)
 */
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "bystander.h"
#include "raw_traffic.h"

#define BIT(n)		(1ULL << (n))
#define ROUNDS		8	/* of an episode, unless a request fails sooner */
#define EXTRA_EPISODES	2000	/* at most, while outcomes are still missing */

#define SEND_WORD(field)	(offsetof(struct rxe_send_wqe, field) / sizeof(u32))
#define RECV_WORD(field)	(offsetof(struct rxe_recv_wqe, field) / sizeof(u32))
#define SGE_WORDS		(RAW_SGES * sizeof(struct rxe_sge) / sizeof(u32))

/* The test has covered too little until it has seen each of these outcomes. */
#define WANTED_ERRORS	(BIT(IBV_WC_LOC_LEN_ERR) | BIT(IBV_WC_LOC_QP_OP_ERR) | \
			 BIT(IBV_WC_LOC_PROT_ERR) | BIT(IBV_WC_WR_FLUSH_ERR) | \
			 BIT(IBV_WC_MW_BIND_ERR) | BIT(IBV_WC_REM_ACCESS_ERR))
#define WANTED_SUCCESSES (BIT(IBV_WC_SEND) | BIT(IBV_WC_RDMA_WRITE) | BIT(IBV_WC_RDMA_READ) | \
			  BIT(IBV_WC_COMP_SWAP) | BIT(IBV_WC_FETCH_ADD) | \
			  BIT(IBV_WC_BIND_MW) | BIT(IBV_WC_LOCAL_INV))

static struct {
	u64 errors;		/* by status */
	u64 successes;		/* by opcode */
	u64 receivers;		/* by connection */
	unsigned long good, bad;
} seen;

static u32 corrupt_value(const struct side *side, u32 old)
{
	const struct resources *other = &pick(bystander);
	const struct memory *own = one_in(2) ? side->memory : side->peer->memory;
	const u32 values[] = {
		old + 1, old - 1, old + 8, old - 8,
		old + below(REGION_LEN), old - below(REGION_LEN),
		old ^ BIT(below(8)), old ^ BIT(below(32)), below(16), below(64), random(),
		0, INT32_MAX, BIT(31), BIT(31) + 1, UINT32_MAX, -below(REGION_LEN),
		pick(own->regions)->lkey, pick(own->windows)->rkey,
		other->key, other->window, other->spare_window, other->ah, other->ud_qpn,
	};

	return pick(values);
}

/* Returns the index of a word that the driver reads in a send WQE. */
static u32 random_send_word(void)
{
	const u32 words[] = {
		SEND_WORD(wr.opcode), SEND_WORD(wr.send_flags), SEND_WORD(wr.ex),
		SEND_WORD(wr.wr) + below(4), SEND_WORD(wr.wr) + below(4),
		SEND_WORD(wr.wr) + below(8),
		SEND_WORD(dma.length), SEND_WORD(dma.num_sge),
		SEND_WORD(dma.sge) + below(4), SEND_WORD(dma.sge) + below(SGE_WORDS),
	};

	return pick(words);
}

static u32 random_recv_word(void)
{
	return one_in(3) ? RECV_WORD(dma.num_sge) : RECV_WORD(dma.sge) + below(SGE_WORDS);
}

static void corrupt_word(const struct side *side, void *slot, u32 index)
{
	u32 *word = (u32 *)slot + index;

	*word = corrupt_value(side, *word);
}

/* Each request is altered with a chance of one in @odds, if that is not zero. */
static void post_receives(struct side *side, u32 odds)
{
	struct ring *ring = recv_ring(side);
	struct rxe_recv_wqe *wqe;

	while ((wqe = ring_reserve(ring))) {
		build_recv_wqe(side, wqe);
		if (odds && one_in(odds))
			corrupt_word(side, wqe, random_recv_word());
		ring_produce(ring);
	}
}

/* Builds a WRITE that just overruns one end of its region, which chance would seldom do. */
static void build_overrun(struct side *side, struct rxe_send_wqe *wqe)
{
	const struct memory *target = side->peer->memory;
	u64 start = (uintptr_t)target->start[0];
	u32 excess = 1 << below(4);

	build_send_wqe(side, wqe, IBV_WR_RDMA_WRITE);
	wqe->wr.wr.rdma.rkey = target->regions[0]->rkey;
	wqe->wr.wr.rdma.remote_addr = one_in(3) ? start - excess :
						  start + REGION_LEN - wqe->dma.length + excess;
}

static void post_sends(struct side *side, u32 odds)
{
	struct rxe_send_wqe *wqe;

	for (u32 n = 1 + below(6); n && (wqe = ring_reserve(&side->qp.sq)); n--) {
		if (odds && one_in(2 * odds))
			build_overrun(side, wqe);
		else
			build_send_wqe(side, wqe, random_opcode(side));
		while (odds && one_in(odds))
			corrupt_word(side, wqe, random_send_word());
		ring_produce(&side->qp.sq);
	}
	raw_doorbell(&side->qp);
}

static struct ring *random_ring(struct side *side)
{
	struct ring *rings[] = { &side->qp.sq, recv_ring(side), &side->cq.ring };

	return pick(rings);
}

static void corrupt_index(struct side *side)
{
	struct rxe_queue_buf *buf = random_ring(side)->buf;

	corrupt_word(side, one_in(2) ? &buf->producer_index : &buf->consumer_index, 0);
}

static void corrupt_geometry(struct side *side)
{
	corrupt_word(side, random_ring(side)->buf, below(2));
}

static void corrupt_slot(struct side *side)
{
	struct ring *ring = random_ring(side);
	u32 len = 1 + below(1U << ring->shift);
	u8 *slot = ring_slot(ring, ring->buf->consumer_index + below(4));

	fill(slot + below((1U << ring->shift) - len + 1), len, random());
}

static void corrupt_ring(struct side *side)
{
	struct ring *ring = random_ring(side);

	fill(ring->buf, ring->place.size, random());
}

static void resize_queue(struct side *side)
{
	u32 entries = 1 + below(200);
	int err = side->srq.ring.buf && one_in(2) ? raw_srq_resize(&side->srq, entries) :
						    raw_cq_resize(&side->cq, entries);

	expect(!err || err == EINVAL);
}

static void renew_object(struct side *side)
{
	if (side->qp.qp.qp_type == IBV_QPT_UD && one_in(2))
		renew_ah(side->memory);
	else if (one_in(2))
		renew_region(side->memory);
	else
		renew_window(side->memory, below(2));
}

/* The QP's present state is not known, so the transition may be refused. */
static void change_state(struct side *side)
{
	static const enum ibv_qp_state states[] = {
		IBV_QPS_SQD, IBV_QPS_SQD, IBV_QPS_RTS, IBV_QPS_ERR, IBV_QPS_RESET,
	};
	struct ibv_qp_attr attr = { .qp_state = pick(states) };
	int err = ibv_modify_qp(side->end.qp, &attr, IBV_QP_STATE);

	expect(!err || err == EINVAL);
}

static void misbehave(struct side *side)
{
	static void (*const kinds[])(struct side *) = {
		corrupt_index, corrupt_index, corrupt_index, corrupt_geometry,
		corrupt_slot, corrupt_slot, corrupt_ring,
		resize_queue, resize_queue, resize_queue,
		renew_object, renew_object, change_state,
	};

	pick(kinds)(side);
	raw_doorbell(&side->qp);
}

/* Return false if a request has failed. */
static bool reap_completions(struct conn *conn, struct side *side)
{
	struct ib_uverbs_wc wc;
	bool ok = true;

	while (raw_poll(&side->cq, &wc)) {
		/* Skip entries that we have corrupted ourselves. */
		if (wc.qp_num != side->qp.qp.qp_num || wc.status > IBV_WC_GENERAL_ERR)
			continue;

		if (wc.status) {
			seen.errors |= BIT(wc.status);
			seen.bad++;
			ok = false;
			continue;
		}
		if (wc.opcode & IBV_WC_RECV)
			seen.receivers |= BIT(conn - conns);
		else
			seen.successes |= BIT(wc.opcode % 64);
		seen.good++;
	}
	return ok;
}

static void run_episode(struct conn *conn)
{
	u32 odds = one_in(3) ? 0 : 4 << below(4);
	bool ok = true;

	/* A CQ that has overflowed never recovers, so sometimes start afresh. */
	if (one_in(5)) {
		conn_destroy(conn);
		conn_create(conn);
	}
	conn_connect(conn, one_in(2));

	/* The episode ends with requests still under way. */
	for (int round = 0; round < ROUNDS && ok; round++) {
		struct side *side = &pick(conn->sides);

		post_receives(side->peer, 4 * odds);
		post_sends(side, odds);
		while (one_in(odds ? 4 : 2))
			misbehave(&pick(conn->sides));
		usleep(below(1000));
		ok = reap_completions(conn, side) & reap_completions(conn, side->peer);
	}
}

/* The driver must read this word only once. Toggle it, so that it is wrong half of the time. */
static void toggle_word(const struct ring *ring, u32 index)
{
	u32 *word = (u32 *)ring_slot(ring, ring->buf->producer_index - 1 - below(4)) + index;

	for (int i = 0; i < 2000; i++)
		__atomic_fetch_xor(word, 0x7fff0, __ATOMIC_RELAXED);
}

/*
 * A child shares the rings that existed when it was forked. It writes to them while the
 * driver reads them, after they have been destroyed, and after its parent has died.
 */
static void corrupt_from_child(long parent)
{
	do {
		struct conn *conn = &pick(conns);
		struct side *side = &pick(conn->sides);

		toggle_word(&side->qp.sq,
			    one_in(2) ? SEND_WORD(dma.num_sge) : SEND_WORD(dma.length));
		toggle_word(recv_ring(side), RECV_WORD(dma.num_sge));
		usleep(below(4000));
	} while (getppid() == parent);
	corrupt_ring(&conns[0].sides[0]);
}

static void kill_child(pid_t pid)
{
	int status;

	expect_eq(kill(pid, SIGKILL), 0);
	expect_eq(waitpid(pid, &status, 0), pid);
	expect_eq(status, SIGKILL);
}

static void run_episodes(int count)
{
	pid_t helper = fork_case(corrupt_from_child, getpid());

	/* Favour RC, which has the most ways to fail. */
	while (count--)
		run_episode(&conns[below(one_in(2) ? 2 : NR_CONNS)]);
	kill_child(helper);
}

static bool has_seen_all_outcomes(void)
{
	return !(WANTED_ERRORS & ~seen.errors) && !(WANTED_SUCCESSES & ~seen.successes) &&
	       seen.receivers == BIT(NR_CONNS) - 1;
}

static void scribbles(void)
{
	long least = env_long("VERBS_EPISODES", 60), done;

	raw_traffic_init();
	for (done = 0; done < least || !has_seen_all_outcomes(); done += 20) {
		if (done > least + EXTRA_EPISODES)
			fail("saw only errors %#llx, successes %#llx and receivers %#llx",
			     seen.errors, seen.successes, seen.receivers);
		run_episodes(20);
		expect_region_guards();
	}
	ksft_print_msg("%ld episodes: %lu requests succeeded and %lu failed\n",
		       done, seen.good, seen.bad);
}

/* A timer sends the SIGKILL, so that the signal may arrive in the middle of a verb. */
static void scribble_until_killed(long nth)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = {};
	timer_t timer;

	become_nobody();
	srandom(random() + nth);
	raw_traffic_init();
	when.it_value.tv_nsec = 1 + below(100 * 1000 * 1000);
	expect_eq(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
	expect_eq(timer_settime(timer, 0, &when, NULL), 0);
	run_episodes(INT32_MAX);
}

static void killed(long unused)
{
	bystander_start();
	for (long nth = env_long("VERBS_KILLS", 2); nth; nth--)
		expect_eq(bystander_run_until_exit(fork_case(scribble_until_killed, nth)), SIGKILL);
}

const struct test_case cases[] = {
	CULPRIT(scribbles),
	{ "killed", killed },
	{}
};
