// SPDX-License-Identifier: GPL-2.0
/*
 * A schedule is two QPs' settings and work, and everything that happens to their
 * packets. It runs until no event is left, so even the latest duplicate arrives.
 * Replaying a schedule prints every packet.
 */

#include "rc/rc.h"

#define START		NSEC_PER_SEC
#define LONGEST_PAUSE	(200 * NSEC_PER_MSEC)
#define LONGEST_FAULT	(10 * NSEC_PER_SEC)
#define MAX_IDLE_EVENTS	100000			/* in a row, with no progress */

static struct end ends[2];

static struct {
	u64 packets, lost, copied, delayed, page_faults, in_runs, executions;
	u64 wraps, failures[IB_WC_RNR_RETRY_EXC_ERR + 1], counters[WEIR_NR_COUNTERS];
} total;

static void schedule_in(u64 delay, enum event_kind kind, void *owner)
{
	schedule((struct event){ .at = mock_now + delay, .kind = kind, .owner = owner });
}

void world_queue_work(struct weir_task *task)
{
	schedule_in(random_between(1, CPU_DELAY), WORK, task);
}

void world_start_timer(struct weir_task *task)
{
	schedule_in(max(task->wake_at, mock_now) - mock_now + random_extreme(0, CPU_DELAY), TIMER,
		    task);
}

bool world_changes_cpu(void)
{
	return one_in(16);
}

bool world_starves_worker(void)
{
	return one_in(16);
}

static u64 round_trip(void)
{
	return 2 * channel.latency + 4 * CPU_DELAY;
}

/* Mostly just before a wrap: of 24 bits, of 32, or of the sign */
static u32 random_psn(u32 packets)
{
	static const u32 wraps[] = { BIT(24), BIT(31), 0 };
	u32 wrap = wraps[random_below(3)];

	return one_in(8) ? random_u64() : wrap - random_below(packets + 1);
}

static u8 random_timeout(void)
{
	u8 enough = 1;

	while (timeout_of(enough) < 4 * round_trip())
		enough++;
	if (one_in(24))
		return 0;
	if (!one_in(24))
		return enough + random_below(min(32 - enough, one_in(8) ? 32 : 10));

	/* Too short even for a clean channel */
	note_harm(TIME_NEVER);
	return random_between(1, enough);
}

static struct mock_attr random_attr(u32 qpn, u8 mtu_shift, u32 packets)
{
	struct mock_attr attr = { .qpn = qpn, .mtu_shift = mtu_shift, .recv_len = MAX_LENGTH };

	attr.sq_psn = random_psn(packets);
	attr.first_index = -random_below(16);
	attr.timeout = random_timeout();
	attr.retry_cnt = one_in(4) ? random_below(8) : 7;
	attr.rnr_retry = one_in(8) ? random_below(8) : WEIR_RNR_FOREVER;
	attr.min_rnr_timer = random_below(32);
	attr.max_rd_atomic = random_magnitude(0, WEIR_MAX_RD_ATOMIC);
	attr.profile = one_in(2) ? WEIR_PROFILE_AUTO : random_between(0, WEIR_PROFILE_CONNECTX);
	attr.selective = !one_in(3);
	attr.spray = one_in(4);
	attr.speed = random_magnitude(1, 100000);
	attr.kernel = one_in(2);
	return attr;
}

static void start_end(struct end *end, struct mock_attr attr, const struct mock_attr *peer)
{
	attr.remote_qpn = peer->qpn;
	/* Only the low 24 bits are agreed on. */
	attr.rq_psn = peer->sq_psn + (one_in(2) ? random_u64() << 24 : 0);
	attr.max_dest_rd_atomic = peer->max_rd_atomic ?: 1;
	if (one_in(4))
		attr.max_dest_rd_atomic = random_between(attr.max_dest_rd_atomic,
							 WEIR_MAX_RD_ATOMIC);

	memset(end, 0, offsetof(struct end, requests));
	end->name = 'A' + (end - ends);
	end->peer = &ends[end == ends];
	end->snd_una = attr.sq_psn;
	end->progress_at = mock_now;
	mock_start(&end->mock, &attr);
	trace(end, "MTU %lu, timeout %u, retries %u and %u, rd_atomic %u, selective %u, profile %u",
	      BIT(attr.mtu_shift), attr.timeout, attr.retry_cnt, attr.rnr_retry,
	      attr.max_rd_atomic, attr.selective, attr.profile);
}

/* Return a wait about as long as the QP takes to give up, or a much shorter one. */
static u64 random_wait(const struct end *end)
{
	u64 patience = patience_of(&end->mock.qp.req.proto) * 5 / 4;

	return one_in(2) ? random_below(patience) : random_below(8 * round_trip());
}

void world_start_fault(struct weir_task *task)
{
	struct end *end = end_of(mock_of(task->qp));
	u64 wait = min_t(u64, random_wait(&ends[random_below(2)]), LONGEST_FAULT);

	/* Timers tick meanwhile, and must not count as spinning. */
	for (int i = 0; i < 2; i++)
		if (ends[i].mock.qp.req.proto.timeout)
			wait = min(wait, 1000 * timeout_of(ends[i].mock.qp.req.proto.timeout));

	trace(end, "waits for a page for %.3f us", wait / 1e3);
	channel.page_faults++;
	schedule_in(wait, FAULT_ENDS, task);
}

static void plan_events(struct end *end)
{
	if (end->count)
		schedule_in(random_below(round_trip()), POST_SEND, end);

	if (one_in(4)) {
		schedule_in(0, POST_RECV, end);
	} else {
		end->mock.receives = end->receives_to_post;
		end->receives_to_post = 0;
	}
	if (!channel.dirty_packets)
		return;

	if (one_in(16))
		schedule_in(random_below(8 * round_trip()), PAUSE, end);
	while (one_in(8))
		schedule_in(random_below(8 * round_trip()), SWITCH_SELECTIVE, end);
	if (one_in(16)) {
		channel.outage[0] = mock_now + random_below(4 * round_trip());
		channel.outage[1] = channel.outage[0] + random_wait(end);
		channel.outage_ends = random_between(1, 3);
	}
}

/* Many short schedules find more bugs than a few long ones, but only long ones open the window. */
static void plan_schedule(void)
{
	u32 packets = one_in(48) ? random_magnitude(256, 4095) : random_magnitude(2, 127);
	u8 mtu_shift = packets >= 256 || one_in(2) ? 8 : random_between(8, 12);
	u32 longest = random_magnitude(1, packets) << mtu_shift;
	struct mock_attr attr[2];

	longest = min(longest, MAX_LENGTH / 2);
	make_channel(2 * packets);
	for (int i = 0; i < 2; i++)
		attr[i] = random_attr(0x100 + i, mtu_shift, packets);
	for (int i = 0; i < 2; i++) {
		start_end(&ends[i], attr[i], &attr[!i]);
		make_region(&ends[i], 2 * longest);
	}
	make_work(&ends[0], packets, longest);
	make_work(&ends[1], random_extreme(0, packets), longest);
	for (int i = 0; i < 2; i++)
		plan_events(&ends[i]);
}

static void post_sends(struct end *end)
{
	for (u32 n = random_extreme(1, end->count - end->posted); n; n--)
		post(end);
	mock_run(&end->mock.qp.req.task);
	if (end->posted < end->count)
		schedule_in(random_magnitude(1, 4 * round_trip()), POST_SEND, end);
}

static void post_receives(struct end *end)
{
	u64 turn = round_trip() + weir_rnr_delay(end->mock.qp.resp.min_rnr_timer);
	u32 n = random_magnitude(0, end->receives_to_post);

	end->mock.receives += n;
	end->receives_to_post -= n;
	if (end->receives_to_post)
		schedule_in(random_below(2 * turn), POST_RECV, end);
}

static void pause_txq(struct end *end)
{
	struct weir_prio_txq *txq = &end->mock.txq;

	txq->paused_until = mock_now + min_t(u64, random_wait(end), LONGEST_PAUSE);
	txq->narrow = one_in(2);
	note_harm(txq->paused_until + channel.latency);
	trace(end, "is paused until %.3f us", txq->paused_until / 1e3);
}

static void end_fault(struct weir_task *task)
{
	trace(end_of(mock_of(task->qp)), "has its page");
	/* Recovery was impossible during the page fault. */
	if (channel.harm_until)
		note_harm(mock_now + channel.latency);
	mock_end_fault(task);
}

static void handle_event(const struct event *event)
{
	struct weir_task *task = event->owner;
	struct end *end = event->owner;

	switch (event->kind) {
	case ARRIVAL:
		deliver(event);
		break;
	case WORK:
		mock_run_work(task);
		break;
	case TIMER:
		if (task->wake_at <= mock_now)
			mock_run_timer(task);
		break;
	case POST_SEND:
		post_sends(end);
		break;
	case POST_RECV:
		post_receives(end);
		break;
	case PAUSE:
		pause_txq(end);
		break;
	case SWITCH_SELECTIVE:
		end->mock.adapter.port.params.selective ^= 1;
		break;
	case FAULT_ENDS:
		end_fault(task);
		break;
	}
}

static void run(void)
{
	u32 idle = 0;

	while (next_event_time() != TIME_NEVER) {
		u32 progress = ends[0].snd_una + ends[1].snd_una;
		struct event event = next_event();

		mock_now = event.at;
		handle_event(&event);
		observe(&ends[0]);
		observe(&ends[1]);

		idle = progress == ends[0].snd_una + ends[1].snd_una ? idle + 1 : 0;
		assert(idle < MAX_IDLE_EVENTS);
	}
}

static void add_to_totals(const struct end *end, u32 first_psn)
{
	total.executions += end->executed;
	total.in_runs += end->mock.middle_packets;
	total.wraps += (first_psn ^ end->snd_una) > WEIR_PSN_MASK;
	total.failures[end->failure]++;
	for (int i = 0; i < WEIR_NR_COUNTERS; i++)
		total.counters[i] += end->mock.adapter.port.counters[i];
}

static void exactly_once_and_in_order(void)
{
	u32 first_psn[2];

	mock_now = START;
	plan_schedule();
	for (int i = 0; i < 2; i++)
		first_psn[i] = ends[i].snd_una;
	run();

	for (int i = 0; i < 2; i++)
		check_outcome(&ends[i]);
	for (int i = 0; i < 2; i++) {
		add_to_totals(&ends[i], first_psn[i]);
		mock_stop(&ends[i].mock);
		free_work(&ends[i]);
	}
	assert(!mock_allocations);

	total.packets += channel.packets;
	total.lost += channel.lost;
	total.copied += channel.copied;
	total.delayed += channel.delayed;
	total.page_faults += channel.page_faults;
}

/* Require that an event occurred, or the schedules prove nothing about it. */
static void require_seen(u64 times, const char *what)
{
	printf("# %12llu %s\n", times, what);
	assert(times);
}

static void sum_up(void)
{
	const u64 *counters = total.counters;

	require_seen(total.executions, "requests executed");
	require_seen(counters[WEIR_RX_ATOMICS], "of them atomic");
	require_seen(total.packets, "packets");
	require_seen(total.lost, "lost");
	require_seen(total.copied, "duplicated");
	require_seen(total.delayed, "delayed");
	require_seen(total.in_runs, "received in runs");
	require_seen(counters[WEIR_NOT_HELD], "out of order, and not queued for lack of memory");
	require_seen(counters[WEIR_TX_DROPPED], "bursts that the host dropped");
	require_seen(counters[WEIR_SEQUENCE_NAKS], "NAKs");
	require_seen(counters[WEIR_IMPLIED_NAKS], "implied NAKs");
	require_seen(counters[WEIR_RX_ADVICE], "packets of advice");
	require_seen(counters[WEIR_RNR_NAKS], "RNR NAKs");
	require_seen(total.page_faults, "page faults");
	require_seen(counters[WEIR_FAULT_RNR], "RNR NAKs for them");
	require_seen(counters[WEIR_FAULT_DROPPED], "packets that could not wait for them");
	require_seen(counters[WEIR_PROBES], "probes");
	require_seen(counters[WEIR_TIMEOUTS], "timeouts");
	require_seen(counters[WEIR_CNP_HANDLED], "CNPs");
	require_seen(total.wraps, "QPs whose PSN wrapped");
	require_seen(total.failures[IB_WC_RETRY_EXC_ERR], "QPs out of retries");
	require_seen(total.failures[IB_WC_RNR_RETRY_EXC_ERR], "QPs out of RNR retries");
	require_seen(total.failures[IB_WC_REM_ACCESS_ERR], "QPs refused");
}

int main(void)
{
	static const struct property properties[] = {
		PROPERTY(exactly_once_and_in_order, 5000, sum_up),
		{}
	};

	return check_properties(properties);
}
