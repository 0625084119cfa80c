// SPDX-License-Identifier: GPL-2.0
/*
 * Drives both ends of many RDMA flows from one process, and measures their
 * goodput. It sleeps between completions, because busy polling would use up
 * the lab's counted time (see Documentation/lab.md). `flows -h` lists the options.
 */

#include <time.h>

#include "flows.h"

#define BATCH	32

static uint64_t clock_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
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
	hosts_create_cqs();

	run->flows = or_die(calloc(run->nr_flows, sizeof(*run->flows)), "calloc");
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
static bool poll_batch(struct run *run, struct host *host, bool measured)
{
	struct ibv_wc wc[BATCH];
	int n = ibv_poll_cq(host->cq, BATCH, wc);

	if (n < 0)
		errx(EXIT_TROUBLE, "cannot poll the CQ of %s", host->name);
	for (int i = 0; i < n; i++)
		run->unfinished -= flow_complete(&wc[i], measured);
	return n == BATCH;
}

/* Polls each host once, so that none starves. Returns true if any may have more completions. */
static bool serve_hosts(struct run *run, bool measured)
{
	bool more = false;

	for (struct host *host = hosts; host; host = host->next) {
		if (host->armed)
			continue;
		/* Arm before polling, or a completion between the two would raise no event. */
		if (ibv_req_notify_cq(host->cq, 0))
			errx(EXIT_TROUBLE, "cannot arm the CQ of %s", host->name);
		host->armed = !poll_batch(run, host, measured);
		more |= !host->armed;
	}
	return more;
}

static void run_flows(struct run *run)
{
	uint64_t began = clock_ns(), now = 0, change = 0, sample = 0;

	for (;;) {
		uint64_t wake;
		bool more;

		if (now >= sample || now >= run->time) {
			report_interval(run, now);
			sample = (now / run->interval + 1) * run->interval;
		}
		if (now >= run->time)
			return;
		if (now >= change)
			change = follow_schedule(run, now);

		more = serve_hosts(run, now >= run->warmup);
		wake = earlier(change, sample);
		now = clock_ns() - began;
		if (!run->unfinished) {
			run->time = now;
			continue;
		}
		hosts_wait(more || now >= wake ? 0 : wake - now);
		now = clock_ns() - began;
	}
}

int main(int argc, char **argv)
{
	struct run run = {};

	parse_args(&run, argc, argv);
	connect_flows(&run);
	if (run.command && system(run.command))
		errx(EXIT_TROUBLE, "the command of -x failed");
	report_header(&run);
	run_flows(&run);
	if (run.csv && fflush(run.csv))
		err(EXIT_TROUBLE, "writing the CSV");
	return report_summary(&run) ? EXIT_QP_FAILED : 0;
}
