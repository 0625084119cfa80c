// SPDX-License-Identifier: GPL-2.0
/* The CSV and the summary. A message counts when the whole of it has arrived. */

#include "flows.h"

static double mbps(uint64_t bytes, int64_t ns)
{
	return ns > 0 ? bytes * 8e3 / ns : 0;
}

void report_header(const struct run *run)
{
	if (!run->csv)
		return;

	fputs("time", run->csv);
	for (int i = 0; i < run->nr_flows; i++)
		fprintf(run->csv, ",%s", run->flows[i].name);
	counters_print_names(run->csv);
	devices_print_names(run->csv);
	fputc('\n', run->csv);
}

/* A row has the seconds at its end, the flows' Mb/s, and the counters as they stand. */
void report_interval(const struct run *run, uint64_t now)
{
	static uint64_t before;

	if (run->round_trips)
		devices_print_round_trips(run->round_trips, now);
	if (!run->csv)
		return;

	fprintf(run->csv, "%.9f", now / 1e9);
	for (struct flow *flow = run->flows; flow < run->flows + run->nr_flows; flow++) {
		fprintf(run->csv, ",%.3f", mbps(flow->bytes - flow->sampled, now - before));
		flow->sampled = flow->bytes;
	}
	counters_print_values(run->csv);
	devices_print_values(run->csv);
	fputc('\n', run->csv);
	before = now;
}

/* Return how many flows failed. */
int report_summary(const struct run *run)
{
	double sum = 0, squares = 0, least = 0, most = 0;
	int failed = 0, counted = 0;
	uint64_t bytes = 0;

	for (const struct flow *flow = run->flows; flow < run->flows + run->nr_flows; flow++) {
		const struct group *group = flow->group;
		uint64_t since = group->start > run->warmup ? group->start : run->warmup;
		uint64_t until = group->stop < run->time ? group->stop : run->time;
		double rate = mbps(flow->measured, until - since);

		if (flow->state == FLOW_IDLE)
			continue;
		printf("flow %s bytes %ju mbps %.3f status %s\n", flow->name,
		       (uintmax_t)flow->measured, rate, ibv_wc_status_str(flow->status));
		failed += flow->status != IBV_WC_SUCCESS;
		if (until <= since)
			continue;

		bytes += flow->measured;
		sum += rate;
		squares += rate * rate;
		if (!counted++ || rate < least)
			least = rate;
		if (rate > most)
			most = rate;
	}
	printf("total bytes %ju mbps %.3f min %.3f max %.3f jain %.4f failed %d setup_us %.0f\n",
	       (uintmax_t)bytes, mbps(bytes, run->time - run->warmup), least, most,
	       squares ? sum * sum / counted / squares : 0, failed, run->setup / 1e3);
	return failed;
}
