/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of flows share. A flow is a pair of QPs, and a group is the flows of one
 * command-line argument. Times are in nanoseconds since the run began.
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
	int cq_size;
	bool armed;
};

struct end {
	struct host *host;
	int gid_index;
	union ibv_gid gid;
	struct ibv_mr *mr;
};

struct group {
	const char *name;
	struct end from, to;
	enum operation op;
	enum ibv_qp_type service;
	uint32_t qps, busy, messages, tos, mtu, size, depth, timeout, retry, reads, rate;
	uint64_t start, stop;
};

struct flow {
	char *name;
	struct group *group;
	struct ibv_qp *from, *to;
	struct ibv_ah *ah;
	enum { FLOW_WAITING, FLOW_RUNNING, FLOW_STOPPED, FLOW_IDLE } state;
	enum ibv_wc_status status;	/* the first error */
	uint64_t posted;		/* requests */
	uint64_t bytes;			/* delivered */
	uint64_t sampled;		/* bytes delivered before this interval */
	uint64_t measured;		/* bytes delivered between the warm-up and the stop */
};

struct run {
	uint64_t time, warmup, interval;
	uint64_t setup;			/* how long making and connecting the QPs took */
	FILE *csv;
	const char *command;
	struct group *groups;
	struct flow *flows;
	int nr_groups, nr_flows;
	int unfinished;			/* busy flows that have messages to go */
};

static inline void *or_die(void *object, const char *what)
{
	if (!object)
		err(EXIT_TROUBLE, "%s", what);
	return object;
}

/* args.c */
void parse_args(struct run *run, int argc, char **argv);

/* host.c */
extern struct host *hosts;
void end_open(struct end *end, const char *device, const char *gid);
void hosts_create_cqs(void);
void hosts_wait(uint64_t ns);

/* flow.c */
void group_prepare(struct group *group);
void flow_connect(struct flow *flow, uint32_t label);
void flow_start(struct flow *flow);
bool flow_complete(const struct ibv_wc *wc, bool measured);

/* counters.c */
void counters_add(char *spec);
void counters_print_names(FILE *csv);
void counters_print_values(FILE *csv);

/* report.c */
void report_header(const struct run *run);
void report_interval(const struct run *run, uint64_t now);
int report_summary(const struct run *run);

#endif
