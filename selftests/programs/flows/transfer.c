// SPDX-License-Identifier: GPL-2.0
/*
 * Starts each transfer once its time has come and those that it waits for have succeeded.
 * Its QPs are connected only then, so a trace may have more transfers than a device has QPs.
 */

#include "flows.h"

/* User-Mode Linux maps each ring apart, and many hosts allow a process 65,530 mappings. */
#define MAX_CONNECTED	8192

struct transfer;

/* Links @waiter into the list of a transfer that it waits for. */
struct wait {
	struct transfer *waiter;
	struct wait *next;
};

struct transfer {
	struct flow flow;		/* first, since completions point here */
	struct wait waits[MAX_AFTER];
	struct wait *waiters;
	int obstacles;			/* its time, and each transfer that it waits for */
	struct transfer *next_ready;
	bool keep_qps;			/* for a later transfer */
	uint64_t began, ended;
};

static struct transfer *transfers, **by_time;
static struct transfer *ready, **ready_tail = &ready;
static int nr_transfers, nr_due, nr_running, nr_connected;

static int start_order(const void *a, const void *b)
{
	const struct transfer *x = *(struct transfer **)a, *y = *(struct transfer **)b;

	if (x->flow.group->start != y->flow.group->start)
		return x->flow.group->start < y->flow.group->start ? -1 : 1;
	return (x > y) - (x < y);
}

static void link_to_earlier(struct transfer *transfer)
{
	const struct group *group = transfer->flow.group;

	for (int i = 0; i < MAX_AFTER && group->after[i]; i++) {
		struct transfer *first = &transfers[group->after[i] - 1];

		transfer->waits[i] = (struct wait){ transfer, first->waiters };
		first->waiters = &transfer->waits[i];
		transfer->obstacles++;
	}
	if (group->via) {
		struct transfer *owner = &transfers[group->via - 1];
		const struct group *other = owner->flow.group;

		if (owner->keep_qps || other->from.host != group->from.host ||
		    other->to.host != group->to.host || other->op != group->op ||
		    other->depth < group->depth)
			errx(EXIT_TROUBLE, "flow %s cannot use the QPs of %s", transfer->flow.name,
			     owner->flow.name);
		owner->keep_qps = true;
	}
}

void transfers_prepare(const struct run *run)
{
	nr_transfers = run->nr_transfers;
	transfers = or_die(calloc(nr_transfers + 1, sizeof(*transfers)), "calloc");
	by_time = or_die(calloc(nr_transfers + 1, sizeof(*by_time)), "calloc");
	for (int i = 0; i < nr_transfers; i++) {
		struct transfer *transfer = &transfers[i];

		if (asprintf(&transfer->flow.name, "%d", i + 1) < 0)
			err(EXIT_TROUBLE, "asprintf");
		transfer->flow.group = &run->transfers[i];
		transfer->obstacles = 1;
		group_prepare(transfer->flow.group);
		link_to_earlier(transfer);
		by_time[i] = transfer;
	}
	qsort(by_time, nr_transfers, sizeof(*by_time), start_order);
}

static void remove_obstacle(struct transfer *transfer)
{
	if (--transfer->obstacles)
		return;
	*ready_tail = transfer;
	ready_tail = &transfer->next_ready;
}

static void connect_transfer(struct transfer *transfer)
{
	uint32_t via = transfer->flow.group->via;

	if (via) {
		flow_take_qps(&transfer->flow, &transfers[via - 1].flow);
		return;
	}
	if (++nr_connected > MAX_CONNECTED)
		errx(EXIT_TROUBLE, "more than %d finite flows are in progress at once",
		     MAX_CONNECTED);
	/* The other flows' labels count up from 1. */
	flow_connect(&transfer->flow, MAX_FLOWS - (transfer - transfers) % MAX_FLOWS);
}

/* Returns the time at which the next transfer is due. */
uint64_t transfers_start(uint64_t now)
{
	while (nr_due < nr_transfers && by_time[nr_due]->flow.group->start <= now)
		remove_obstacle(by_time[nr_due++]);

	for (struct transfer *transfer = ready; transfer; transfer = transfer->next_ready)
		connect_transfer(transfer);
	/* A transfer is timed from its post, so the time for connecting is left out. */
	if (ready)
		now = run_clock();
	for (; ready; ready = ready->next_ready) {
		ready->began = now;
		flow_start(&ready->flow);
		nr_running++;
	}
	ready_tail = &ready;
	return nr_due < nr_transfers ? by_time[nr_due]->flow.group->start : NEVER;
}

void transfer_end(struct flow *flow, uint64_t now)
{
	struct transfer *transfer = (struct transfer *)flow;

	flow->state = FLOW_STOPPED;
	transfer->ended = now;
	nr_running--;
	if (flow->status || !transfer->keep_qps) {
		flow_disconnect(flow);
		nr_connected--;
	}
	for (struct wait *wait = transfer->waiters; wait && !flow->status; wait = wait->next)
		remove_obstacle(wait->waiter);
}

/* Those that wait for a transfer that has failed never start. */
bool transfers_are_over(void)
{
	return nr_due == nr_transfers && !nr_running && !ready;
}

/* Writes "START END STATUS" for each, with -1 for what did not happen. Returns the failures. */
int transfers_report(FILE *file)
{
	int failed = 0;

	for (const struct transfer *each = transfers; each < transfers + nr_transfers; each++) {
		failed += each->flow.status != IBV_WC_SUCCESS;
		if (!file)
			continue;
		if (each->flow.state == FLOW_WAITING)
			fputs("-1 -1 not started\n", file);
		else if (each->flow.state == FLOW_RUNNING)
			fprintf(file, "%ju -1 unfinished\n", (uintmax_t)each->began);
		else
			fprintf(file, "%ju %ju %s\n", (uintmax_t)each->began,
				(uintmax_t)each->ended, ibv_wc_status_str(each->flow.status));
	}
	return failed;
}
