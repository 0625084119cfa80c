// SPDX-License-Identifier: GPL-2.0
/* From two samples' counters to the figures of the interval between them. */
#include <stdlib.h>

#include "array.h"
#include "top/sample.h"

/*
 * A port's sum dips for an instant while the core folds a counter set into it. So a
 * counter that falls has gained nothing, and the next gain starts from its old value.
 */
static void subtract(uint64_t *gains, uint64_t *totals, const uint64_t *before, int count)
{
	for (int i = 0; i < count; i++) {
		if (totals[i] < before[i])
			totals[i] = before[i];
		gains[i] = totals[i] - before[i];
	}
}

static const struct top_dev *find_device(const struct sample *sample, uint32_t index)
{
	for (size_t i = 0; i < sample->nr_devices; i++)
		if (sample->device[i].link.index == index)
			return &sample->device[i];
	return NULL;
}

/* One that the last dump missed cannot be told from a new one, so neither is measured. */
static void compare_qp(struct qp *qp, const struct top_dev *device_before)
{
	const struct qp *before;

	if (!device_before || !device_before->nr_qps)
		return;
	before = bsearch(qp, device_before->qp, device_before->nr_qps, sizeof(*qp), qp_order);
	if (!before)
		return;

	/* A QP's counters never fall, so this is another with the same number. */
	for (int i = 0; i < NR_COUNTERS; i++)
		if (qp->total[i] < before->total[i])
			return;
	subtract(qp->figures.gain, qp->total, before->total, NR_COUNTERS);
	qp->figures.measured = true;
}

static void join_group(struct group *group, const struct figures *qp)
{
	struct figures *sum = &group->figures;

	group->qps++;
	for (int i = 0; i < NR_COUNTERS; i++)
		sum->gain[i] += qp->gain[i];
	sum->measured |= qp->measured;
	if (qp->alpha > sum->alpha)
		sum->alpha = qp->alpha;
	if (qp->rate_mbps && (!group->limited_qps++ || qp->rate_mbps < sum->rate_mbps))
		sum->rate_mbps = qp->rate_mbps;
}

/* Priorities are paused side by side, so the device has the time of the worst. */
static void compare_pauses(struct top_dev *device, const struct top_dev *before)
{
	uint64_t *all = device->all.pause_gain;

	device->all.pauses_measured = true;
	for (int prio = 0; prio < NR_PRIOS; prio++) {
		uint64_t *gain = device->prio[prio].pause_gain;

		device->prio[prio].pauses_measured = true;
		subtract(gain, device->pause_total[prio], before->pause_total[prio],
			 NR_PAUSE_COUNTERS);
		all[TX_PAUSE] += gain[TX_PAUSE];
		all[RX_PAUSE] += gain[RX_PAUSE];
		for (int i = TX_PAUSE_US; i <= RX_PAUSE_US; i++)
			if (gain[i] > all[i])
				all[i] = gain[i];
	}
}

static void compare_device(struct top_dev *device, const struct top_dev *before)
{
	for (size_t i = 0; i < device->nr_qps; i++) {
		struct qp *qp = &device->qp[i];

		qp->device = device;
		compare_qp(qp, before);
		join_group(&device->all, &qp->figures);
		if (qp->prio != NO_PRIO)
			join_group(&device->prio[qp->prio], &qp->figures);
	}
	if (!before)
		return;

	/* The port's own counters replace the sum: they include QPs that came or went. */
	subtract(device->all.figures.gain, device->total, before->total, NR_COUNTERS);
	device->all.figures.measured = true;
	if (device->has_pauses && before->has_pauses)
		compare_pauses(device, before);
}

static uint64_t traffic(const struct qp *qp)
{
	return qp->figures.gain[TX_BYTES] + qp->figures.gain[RX_BYTES];
}

/* Equals keep an order, so that idle QPs stay in their places. */
static int busiest_first(const void *a, const void *b)
{
	const struct qp *first = *(const struct qp **)a, *second = *(const struct qp **)b;

	if (traffic(first) != traffic(second))
		return traffic(first) > traffic(second) ? -1 : 1;
	if (first->device != second->device)
		return first->device < second->device ? -1 : 1;
	return qp_order(first, second);
}

static void rank_qps(struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_devices; i++) {
		for (size_t j = 0; j < sample->device[i].nr_qps; j++) {
			sample->ranking = array_grow(sample->ranking, sample->nr_qps,
						     sizeof(*sample->ranking));
			sample->ranking[sample->nr_qps++] = &sample->device[i].qp[j];
		}
	}
	if (sample->nr_qps)
		qsort(sample->ranking, sample->nr_qps, sizeof(*sample->ranking), busiest_first);
}

void sample_compare(struct sample *sample, const struct sample *before)
{
	sample->interval_us = sample->clock_us - before->clock_us;
	for (size_t i = 0; i < sample->nr_devices; i++)
		compare_device(&sample->device[i],
			       find_device(before, sample->device[i].link.index));
	rank_qps(sample);
}

bool group_is_in_use(const struct group *group)
{
	for (int i = 0; i < NR_PAUSE_COUNTERS; i++)
		if (group->pause_gain[i])
			return true;
	return group->qps;
}
