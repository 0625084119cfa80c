/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of flows share. A flow is a pair of QPs, and a group is the flows of one
 * command-line argument. A transfer is a flow of a given number of bytes, whose QPs exist
 * only while it lasts. Times are in nanoseconds since the run began.
 */
#ifndef FLOWS_H
#define FLOWS_H

#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NSEC_PER_SEC	1000000000ULL
#define PORT		1

/* Flow labels up to here give different UDP source ports. */
#define MAX_FLOWS	16383

/* The most transfers that one can wait for */
#define MAX_AFTER	2

#define NEVER		UINT64_MAX

#define ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

#define EXIT_QP_FAILED	1
#define EXIT_TROUBLE	2

enum operation { OP_SEND, OP_WRITE, OP_READ };

/* A device, with one CQ for all of its QPs */
struct host {
	struct host *next;
	const char *name;
	struct ibv_context *ctx;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *source, *sink;
	uint32_t source_size, sink_size;
	uint64_t cq_size;
	uint64_t transfer_cqes;		/* what its transfers would need if all ran at once */
	bool armed;
};

struct end {
	struct host *host;
	int gid_index;
	union ibv_gid gid;
};

struct group {
	const char *name;
	struct end from, to;
	enum operation op;
	enum ibv_qp_type service;
	uint32_t qps, busy, messages, tos, mtu, size, depth, timeout, retry, reads, rate;
	uint64_t start, stop;
	uint64_t bytes;			/* only a transfer has these three */
	uint32_t after[MAX_AFTER];	/* numbers of transfers, from 1; 0 for none */
	uint32_t via;
};

struct flow {
	char *name;
	struct group *group;
	struct ibv_qp *from, *to;
	struct ibv_ah *ah;
	enum { FLOW_WAITING, FLOW_RUNNING, FLOW_STOPPED, FLOW_IDLE } state;
	enum ibv_wc_status status;	/* the first error */
	uint64_t posted;		/* requests */
	uint64_t completed;		/* requests */
	uint64_t receives;		/* posted */
	uint64_t bytes;			/* delivered */
	uint64_t sampled;		/* bytes delivered before this interval */
	uint64_t measured;		/* bytes delivered between the warm-up and the stop */
};

struct run {
	uint64_t time, warmup, interval;
	uint64_t setup;			/* how long making and connecting the QPs took */
	uint32_t samples;		/* the interval doubles before there are more */
	FILE *csv, *completions, *round_trips;
	const char *command;
	bool controlled;		/* by standard input, until that ends */
	struct group *groups, *transfers;
	struct flow *flows;
	int nr_groups, nr_transfers, nr_flows;
	int unfinished;			/* busy flows that have messages to go */
};

static inline void *or_die(void *object, const char *what)
{
	if (!object)
		err(EXIT_TROUBLE, "%s", what);
	return object;
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* flows.c */
uint64_t run_clock(void);

/* args.c */
void parse_args(struct run *run, int argc, char **argv);

/* host.c */
extern struct host *hosts;
struct host *host_open(const char *namespace, const char *name);
void end_open(struct end *end, struct host *host, const char *gid);
void host_arm(struct host *host);
void hosts_prepare(bool watch_input);
bool hosts_wait(uint64_t deadline);

/* netns.c */
void netns_enter(const char *name);
void netns_leave(void);

/* flow.c */
void group_prepare(struct group *group);
void flow_connect(struct flow *flow, uint32_t label);
void flow_take_qps(struct flow *flow, struct flow *previous);
void flow_disconnect(struct flow *flow);
void flow_start(struct flow *flow);
bool flow_complete(struct flow *flow, const struct ibv_wc *wc, bool measured);

/* transfer.c */
void transfers_prepare(const struct run *run);
uint64_t transfers_start(uint64_t now);
void transfer_end(struct flow *flow, uint64_t now);
bool transfers_are_over(void);
int transfers_report(FILE *file);

/* counters.c */
void counters_add(char *spec);
void counters_print_names(FILE *csv);
void counters_print_values(FILE *csv);

/* devices.c */
void devices_add(char *spec);
void devices_print_names(FILE *csv);
void devices_print_values(FILE *csv);
void devices_print_round_trips(FILE *file, uint64_t now);

/* report.c */
void report_header(const struct run *run);
void report_interval(const struct run *run, uint64_t now);
int report_summary(const struct run *run);

#endif
