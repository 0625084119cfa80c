/* SPDX-License-Identifier: GPL-2.0 */
/* The workers that fault pages in, and each user's share of them. */
#ifndef WEIR_MEM_ODP_QUOTA_H
#define WEIR_MEM_ODP_QUOTA_H

#include <linux/workqueue.h>

enum weir_odp_job_kind {
	WEIR_ODP_JOB_FAULT,
	WEIR_ODP_JOB_ADVICE,
	WEIR_NR_JOB_KINDS
};

struct weir_odp_quota;

struct weir_odp_job {
	/* May sleep, and may free the job or have it submitted again. */
	void (*run)(struct weir_odp_job *job);
	enum weir_odp_job_kind kind;
	struct weir_odp_quota *quota;
	struct list_head node;
	struct work_struct work;
};

int weir_odp_quota_init(void);
void weir_odp_quota_exit(void);
struct weir_odp_quota *weir_odp_quota_get(void);
void weir_odp_quota_put(struct weir_odp_quota *quota);

void weir_odp_job_init(struct weir_odp_job *job, enum weir_odp_job_kind kind,
		       void (*run)(struct weir_odp_job *job));
bool weir_odp_job_submit(struct weir_odp_job *job, struct weir_odp_quota *quota);
bool weir_odp_job_cancel(struct weir_odp_job *job);

#endif
