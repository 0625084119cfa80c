// SPDX-License-Identifier: GPL-2.0
/*
 * Drives both ends of many RDMA flows from one process, and measures their
 * goodput. It sleeps between completions, because busy polling would use up
 * the lab's counted time (see Documentation/lab.md). `flows -h` lists the options.
 */

#include <time.h>

#include "flows.h"

#define BATCH	32

/* The run's time 0, on CLOCK_MONOTONIC */
static uint64_t origin;

static uint64_t clock_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

uint64_t run_clock(void)
{
	return clock_ns() - origin;
}

static char *flow_name(const struct group *group, int in_group, int in_run)
{
	char *name;
	int len;

	if (!group->name)
		len = asprintf(&name, "%d", in_run);
	else if (group->qps == 1)
		len = asprintf(&name, "%s", group->name);
	else
		len = asprintf(&name, "%s.%d", group->name, in_group);
	return or_die(len < 0 ? NULL : name, "asprintf");
}

static void connect_flows(struct run *run)
{
	uint64_t began;
	int n = 0;

	for (int i = 0; i < run->nr_groups; i++)
		group_prepare(&run->groups[i]);
	transfers_prepare(run);
	hosts_prepare(run->controlled);

	run->flows = or_die(calloc(run->nr_flows + 1, sizeof(*run->flows)), "calloc");
	began = clock_ns();
	for (struct group *group = run->groups; group < run->groups + run->nr_groups; group++) {
		for (uint32_t i = 1; i <= group->qps; i++) {
			struct flow *flow = &run->flows[n++];

			flow->group = group;
			flow->name = flow_name(group, i, n);
			/* The busy flows are spread evenly among the idle ones. */
			if (i * group->busy % group->qps >= group->busy)
				flow->state = FLOW_IDLE;
			flow_connect(flow, n);
		}
	}
	run->setup = clock_ns() - began;
}

/* Starts and stops the flows that are due, and returns the time of the next such change. */
static uint64_t follow_schedule(const struct run *run, uint64_t now)
{
	uint64_t next = run->time;

	for (struct flow *flow = run->flows; flow < run->flows + run->nr_flows; flow++) {
		const struct group *group = flow->group;

		if (flow->state == FLOW_IDLE)
			continue;
		if (now >= group->stop) {
			flow->state = FLOW_STOPPED;
		} else if (now >= group->start) {
			if (flow->state == FLOW_WAITING)
				flow_start(flow);
			next = earlier(next, group->stop);
		} else {
			next = earlier(next, group->start);
		}
	}
	return next;
}

/* Returns true if the CQ may have more completions. */
static bool poll_batch(struct run *run, struct host *host, uint64_t now)
{
	struct ibv_wc wc[BATCH];
	int n = ibv_poll_cq(host->cq, BATCH, wc);

	if (n < 0)
		errx(EXIT_TROUBLE, "cannot poll the CQ of %s", host->name);
	for (int i = 0; i < n; i++) {
		struct flow *flow = (struct flow *)(uintptr_t)wc[i].wr_id;

		if (!flow_complete(flow, &wc[i], now >= run->warmup))
			continue;
		if (flow->group->bytes)
			transfer_end(flow, now);
		else
			run->unfinished--;
	}
	return n == BATCH;
}

/* Polls each host once, so that none starves. Returns true if any may have more completions. */
static bool serve_hosts(struct run *run, uint64_t now)
{
	bool more = false;

	for (struct host *host = hosts; host; host = host->next) {
		if (host->armed)
			continue;
		/* Arm before polling, or a completion between the two would raise no event. */
		host_arm(host);
		host->armed = !poll_batch(run, host, now);
		more |= !host->armed;
	}
	return more;
}

static uint64_t next_sample(struct run *run, uint64_t now)
{
	while (run->samples && now / run->interval >= run->samples)
		run->interval *= 2;
	return (now / run->interval + 1) * run->interval;
}

static void run_flows(struct run *run)
{
	uint64_t now = 0, change = 0, sample = 0;

	for (;;) {
		uint64_t wake;
		bool more;

		if (now >= sample || now >= run->time) {
			report_interval(run, now);
			sample = next_sample(run, now);
		}
		if (now >= run->time)
			return;
		if (now >= change)
			change = follow_schedule(run, now);

		more = serve_hosts(run, now);
		wake = earlier(earlier(change, sample), transfers_start(now));
		if (!run->unfinished && transfers_are_over() && !run->controlled)
			run->time = run_clock();
		else if (hosts_wait(more ? 0 : origin + wake))
			run->controlled = false;
		now = run_clock();
	}
}

static void wait_for_start(void)
{
	struct timespec time;
	uintmax_t start;

	if (puts("ready") == EOF || fflush(stdout) || scanf("%ju", &start) != 1)
		errx(EXIT_TROUBLE, "standard input gave no start");
	origin = start;
	time = (struct timespec){ origin / NSEC_PER_SEC, origin % NSEC_PER_SEC };
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

int main(int argc, char **argv)
{
	struct run run = {};
	int failed;

	parse_args(&run, argc, argv);
	connect_flows(&run);
	if (run.command && system(run.command))
		errx(EXIT_TROUBLE, "the command of -x failed");
	report_header(&run);
	if (run.controlled)
		wait_for_start();
	else
		origin = clock_ns();
	run_flows(&run);

	failed = transfers_report(run.completions) + report_summary(&run);
	if (fflush(NULL))
		err(EXIT_TROUBLE, "writing the results");
	return failed ? EXIT_QP_FAILED : 0;
}
