/* SPDX-License-Identifier: GPL-2.0 */
/* The workers that fault pages in, and each user's share of them. */
#ifndef WEIR_MEM_CREW_H
#define WEIR_MEM_CREW_H

#include <linux/workqueue.h>

enum weir_job_kind {
	WEIR_JOB_FAULT,
	WEIR_JOB_ADVICE,
	WEIR_NR_JOB_KINDS
};

struct weir_crew;

struct weir_job {
	/* May sleep, and may free the job or have it submitted again. */
	void (*run)(struct weir_job *job);
	enum weir_job_kind kind;
	struct weir_crew *crew;
	struct list_head node;
	struct work_struct work;
};

int weir_crew_init(void);
void weir_crew_exit(void);
struct weir_crew *weir_crew_get(void);
void weir_crew_put(struct weir_crew *crew);

void weir_job_init(struct weir_job *job, enum weir_job_kind kind,
		   void (*run)(struct weir_job *job));
bool weir_job_submit(struct weir_job *job, struct weir_crew *crew);
bool weir_job_cancel(struct weir_job *job);

#endif
