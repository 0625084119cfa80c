/* SPDX-License-Identifier: GPL-2.0 */
/* A work item is only a flag. The test runs it when it chooses. */
#ifndef MOCK_LINUX_WORKQUEUE_H
#define MOCK_LINUX_WORKQUEUE_H

#include <linux/compiler.h>

struct work_struct {
	bool pending;
};

#define work_pending(work)		((work)->pending)
#define INIT_WORK(work, ...)		((work)->pending = false)
#define cancel_work_sync(work)		((work)->pending = false)

#endif
